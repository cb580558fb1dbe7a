"""Builds a program with the measuring plugin's counters or forks, and runs it."""

from dataclasses import dataclass, replace

from compilers.bench import Candidate
from compilers.cc.builds import Variant
from compilers.cc.linked import Linked
from compilers.llvm.bench import ClangBench
from compilers.llvm.plans import Plan
from compilers.llvm.recipes import Recipe
from compilers.subject import INSTRUMENTED_SLOWDOWN
from compilers.timer import timings


@dataclass(frozen=True)
class ForkedBuilds:
    """With a `recipe` they are trials, whose cold files stay plain. Without one they are of the whole plain program."""

    bench: ClangBench
    recipe: Recipe | None = None

    def build(self, plan: Plan, units: set[str] | None = None) -> Linked:
        """Files outside `units` may be built as usual. Raises ProgramError."""
        subject, builder, recipe = self.bench.subject, self.bench.builder, self.recipe
        folder = builder.new_folder()
        own = recipe.write(folder) if recipe else Variant()
        flags = [*own.flags, f"-fpass-plugin={subject.compiler.measuring_plugin()}"]
        flags += ["-gline-tables-only"] * (plan.mode == "count")
        env = plan.write(folder, builder.top(folder, whole=not recipe))
        variant = replace(own, label="forked", flags=flags, libraries=[subject.timer_library()], env=env)

        def key(unit: str) -> str:
            return recipe.key(unit) if recipe and units is not None and unit not in units else str(folder)

        return builder.build(folder, variant, key if recipe else None, whole=not recipe)

    def run(self, linked: Linked, number: int) -> timings.Timings:
        """Raises Rejection and TimingsError."""
        folder = linked.build.folder / f"timings{number}"
        env = timings.environment(folder, self.bench.subject.timer.seed + number)
        env |= self.recipe.env if self.recipe else {}
        self.bench.run(Candidate(linked.exe, env, patience=INSTRUMENTED_SLOWDOWN), "train")
        return timings.read_timings(folder)
