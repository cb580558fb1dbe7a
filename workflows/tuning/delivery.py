"""Brings the tuned folder up to date with what a tuning found."""

from contextlib import suppress
from typing import Any

from compilers.llvm.builds import Variant
from compilers.llvm.delivery import delivered_files
from compilers.llvm.recipes import Recipe
from compilers.llvm.subject import LlvmSubject
from corpus.errors import ProgramError
from corpus.units import compile_units
from learning.tuning.trials import Trial
from learning.verdict import SLOWER, Comparison
from workflows.tuning.conclusion import Conclusion
from workflows.tuning.folder import Folder
from workflows.tuning.inputs import Inputs, inputs_of
from workflows.tuning.setup import Setup


class Delivery:
    """Making one notes the present state. If the folder's figures are of another, they are withdrawn at once."""

    def __init__(self, subject: LlvmSubject, folder: Folder) -> None:
        self._subject, self._folder = subject, folder
        folder.claim()
        self._inputs = self._inputs_now()
        self._is_same_state = bool(folder.inputs and folder.inputs.is_same_state(self._inputs))
        if not self._is_same_state:
            folder.withdraw_figures()

    def deliver_nothing(self, result: dict[str, Any]) -> dict[str, Any]:
        """For a call that did not even run the plain program."""
        self._notice_libraries(None)
        return self._kept(result) if self._holds_a_winner() else self._write(result, None, None)

    def deliver(self, setup: Setup, found: Conclusion) -> dict[str, Any]:
        self._notice_libraries(setup)
        result = found.result | {"warnings": [*found.result["warnings"], *self._changed_meanwhile()]}
        if found.winner.choices:
            return self._write(result, setup, setup.race.built[found.winner.choices].recipe)
        if self._holds_a_winner() and (not found.is_measured or self._outweighs(setup, found.comparison)):
            return self._kept(result)
        return self._write(result, setup, None)

    def _inputs_now(self) -> Inputs:
        subject, folder = self._subject, self._folder
        return inputs_of(subject.program.manifest, subject.compiler.toolchain, folder.path, folder.own_names)

    def _changed_meanwhile(self) -> list[str]:
        with suppress(ProgramError):
            if changed := self._inputs.changed_files(self._inputs_now()):
                return [
                    f"{changed[0]} changed while the program was tuned, so the figures are not of the present files."
                    " If a workload changes it, name it by a path relative to the manifest."
                ]
        return []

    def _notice_libraries(self, setup: Setup | None) -> None:
        then = self._folder.inputs
        if (
            then
            and then.changed_libraries(self._inputs)
            and not (setup and setup.bench.builder.plain.code_digest() == then.code)
        ):
            self._is_same_state = False
            self._folder.withdraw_figures()

    def _holds_a_winner(self) -> bool:
        return (self._folder.earlier or {}).get("winner") == "tuned"

    def _outweighs(self, setup: Setup, comparison: Comparison | None) -> bool:
        """An earlier winner that this call allows gives way only to evidence as strong as its own."""
        earlier, choices = self._folder.earlier or {}, tuple(sorted(self._folder.choices.items()))
        if not (
            self._is_same_state and earlier.get("objective") == setup.race.goal.objective and setup.allows(choices)
        ):
            return False
        trial = setup.race.journal.trials.get(choices) or Trial(choices, "", code_bytes=earlier["code_bytes"])
        is_weaker = comparison and comparison.verdict != SLOWER and comparison.effect.pairs < earlier["pairs"]
        return setup.race.goal.admits(trial) and bool(is_weaker)

    def _kept(self, result: dict[str, Any]) -> dict[str, Any]:
        earlier, path = self._folder.earlier or {}, self._folder.path
        note = f"nothing new was confirmed, so {path} keeps its earlier flags, whatever options this call had"
        if earlier.get("speedup") is None:
            note += (
                ". Their figures are withdrawn, since they were measured with other sources, flags, compiler or machine"
            )
        kept = {
            "format": earlier["format"],
            "kept": earlier.get("tuning"),
            "environment": earlier.get("environment", {}),
        }
        return (
            result | kept | {"warnings": [*result["warnings"], f"{note}. `forkwise check --time` measures the folder."]}
        )

    def _write(self, result: dict[str, Any], setup: Setup | None, recipe: Recipe | None) -> dict[str, Any]:
        folder, manifest, builder = self._folder, self._subject.program.manifest, setup.bench.builder if setup else None
        # Without a build the setup may not have run, and it is too late for that.
        is_listed = not (manifest.build.command or manifest.build.setup)
        units = builder.units if builder else compile_units(manifest, self._subject.tree.root) if is_listed else []

        def deliver() -> dict[str, str]:
            variant = recipe.write(folder.path, copies=True) if recipe else Variant()
            own_flags = builder.flags if builder else manifest.build.flags
            return delivered_files(self._subject.compiler.toolchain, manifest, units, own_flags, variant, folder.path)

        inputs = self._inputs.model_copy(update={"code": builder.plain.code_digest() if builder else None})
        return folder.write(deliver, recipe.env if recipe else {}, inputs, result)
