"""The builds that a validation times against the plain one."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from compilers.graal import policy as graal_policy
from compilers.inline_policy import INLINE
from compilers.llvm import branches, pgo, plugins
from compilers.llvm.builds import Variant
from compilers.llvm.policy import policy_key
from compilers.policy_file import POLICY_FILE, PolicyModel, heuristics_of, narrowed, policy_with, write_policy
from corpus.errors import ProgramError
from learning.branches.labels import counted_chance
from learning.evaluation import best_constant
from learning.heuristics import BRANCH, UNROLL
from learning.training import FINAL
from learning.validation import BRANCH_ALONE, CHAMPION, CLANG_PGO, HELD_OUT, TRUE_WEIGHTS, WITHOUT_BRANCH, alone
from resources import policies, toolchains
from resources.backends import BACKENDS, GRAAL, LLVM, Backend
from resources.lab import Lab
from resources.programs import Program
from resources.steps.builds import INSTRUMENTED_SLOWDOWN, new_build
from timing.workload import runner
from warehouse.files import key_of

NO_HEURISTIC = "none"


@dataclass(frozen=True)
class Candidate:
    """`variant` gets an empty folder for what the build needs, and may find that there can be no such build.

    `key` covers all that decides its result. `variant` may run on a worker, so it holds no path.
    """

    heuristic: str
    key: object
    variant: Callable[[Lab, Program, Path], Variant | None]
    policy_file: Path | None = None


def with_policy(lab: Lab, backend: Backend, policy: Path, networks: policies.Networks | None = None) -> Candidate:
    """`networks` are those that decide inlining, by level."""
    heuristics = heuristics_of(toolchains.workshop(), policy, backend.name)
    variant = functools.partial(_with_models, policy.read_bytes(), networks)
    key = graal_policy.policy_key(policy) if backend is GRAAL else policy_key(policy)
    if networks:
        heuristics, key = [*heuristics, INLINE], key_of(key, networks, plugins.code_key("inline"))
    return Candidate("+".join(heuristics) or NO_HEURISTIC, key, variant, policy.resolve())


def _with_models(data: bytes, networks: policies.Networks | None, lab: Lab, program: Program, _: Path) -> Variant:
    policy = policy_with(toolchains.workshop(), data)
    if program.compiler == GRAAL.name:
        return Variant("model", policies.java_flags(lab.graal.toolchain, policy, networks))
    return Variant("model", policies.clang_flags(lab.llvm.toolchain, policy, networks))


def held_out(lab: Lab, program: Program) -> dict[str, Candidate]:
    """The models that never saw the program. In LLVM also without branch weights, and a test set's best action."""
    if not program.validated:
        return {}
    backend = BACKENDS[program.compiler]
    found = {HELD_OUT: with_policy(lab, backend, _unseen_policy(lab, program))}
    if backend is LLVM:
        found[WITHOUT_BRANCH] = _only(lab, program, [heuristic.name for heuristic in LLVM.heuristics])
    if backend is LLVM and program.role == "test":
        own = lab.read_whole("evaluations", LLVM).filter(program=program.name, heuristic=UNROLL.name)
        if action := best_constant(own):
            found[f"always {action}"] = with_policy(lab, LLVM, _constant_policy(lab, action))
    return found


def broken_down(lab: Lab, program: Program) -> dict[str, Candidate]:
    """Also each of Graal's models alone. In LLVM the branch model alone, and what real counts give in its place."""
    found = held_out(lab, program)
    if found and program.compiler == GRAAL.name:
        found |= {alone(heuristic.name): _only(lab, program, [heuristic.name]) for heuristic in GRAAL.heuristics}
    elif program.role == "train":
        found[BRANCH_ALONE] = _only(lab, program, [BRANCH.name])
        counts = lab.store.tables.key("branches", program.name)
        found[TRUE_WEIGHTS] = Candidate(BRANCH.name, counts, _true_weights)
        if pgo.is_available(lab.llvm.toolchain):
            found[CLANG_PGO] = Candidate(BRANCH.name, None, _profiled)
    return found


def with_champion(lab: Lab, program: Program) -> dict[str, Candidate]:
    """Also the models in use, from the fold that never saw the program if they were trained on it."""
    champion = policies.unseen_by_champion(program.compiler, program.manifest.learning.group)
    return held_out(lab, program) | {CHAMPION: with_policy(lab, BACKENDS[program.compiler], champion)}


def _only(lab: Lab, program: Program, heuristics: list[str]) -> Candidate:
    policy = narrowed(toolchains.workshop(), _unseen_policy(lab, program), heuristics, program.compiler)
    return with_policy(lab, BACKENDS[program.compiler], policy)


def _unseen_policy(lab: Lab, program: Program) -> Path:
    backend = BACKENDS[program.compiler]
    plugins = lab.read_whole("plugins", backend)
    if plugins.is_empty():
        raise ProgramError("there are no plugins yet. Materialise that stage first.")
    group = program.manifest.learning.group
    unseen = plugins.filter(pl.col("held_out").list.contains(group))
    # Only a test set, or a program that came after training, may meet the final model.
    if (
        unseen.is_empty()
        and program.name in lab.read_whole("evaluations", backend).filter(pl.col("role") != "test")["program"]
    ):
        raise ProgramError(f"{program.manifest.path}: no model held out its group {group!r}. Train again first.")
    return Path((unseen if len(unseen) else plugins.filter(fold=FINAL))["policy"][0])


def _constant_policy(lab: Lab, action: str) -> Path:
    def write(folder: Path) -> None:
        write_policy(folder / POLICY_FILE, [PolicyModel(UNROLL.name, [action], 0.0)])

    return lab.store.artefacts.ensure("policies", key_of("always", action), write) / POLICY_FILE


def _true_weights(lab: Lab, program: Program, folder: Path) -> Variant:
    """The chances that the training workload counted, and nothing else of a profile."""
    counted = lab.read("branches", program).filter(pl.col("kind") != "entry").with_columns(chance=counted_chance())
    flags = [f"-fpass-plugin={lab.llvm.profiling_plugin()}"]
    return Variant(TRUE_WEIGHTS, flags, env=branches.chances_environment(counted, folder / "chances"))


def _profiled(lab: Lab, program: Program, folder: Path) -> Variant | None:
    build = new_build(lab, program, pgo.GENERATING, folder / "build")
    build.folder.mkdir()
    build.make()
    with lab.timer.cores.one(), runner(program.manifest, build.tree) as workload:
        outcome = workload.run(build.exe, "train", pgo.environment(folder), INSTRUMENTED_SLOWDOWN)
    if not outcome.ok:
        where, finished = f"{program.manifest.path}: [run] train", outcome.finished
        raise ProgramError(f"{where} {finished.ending()} in the {build.variant.label} build.{finished.excerpt()}")
    profile = pgo.merged(lab.llvm.toolchain, toolchains.workshop(), folder)
    return Variant("PGO", pgo.using_flags(profile)) if profile else None
