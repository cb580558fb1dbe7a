"""Brings the tuned folder up to date with what a tuning found."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from compilers.builder import Built
from compilers.subject import Subject
from compilers.tuner import Tuner
from corpus.errors import ProgramError
from learning.tuning.trials import Trial
from learning.verdict import SLOWER, Comparison
from workflows.tuning.conclusion import Conclusion
from workflows.tuning.folder import Folder, paths_in
from workflows.tuning.inputs import Inputs, inputs_of
from workflows.tuning.setup import Setup


class Delivery:
    """Making one notes the present state. If the folder's figures are of another, they are withdrawn at once."""

    def __init__(self, tuners: Sequence[Tuner], subject: Subject[Any], folder: Folder) -> None:
        self._tuners, self._subject, self._folder = tuners, subject, folder
        folder.claim(tuners)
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
            return self._write(result, setup, setup.race.built[found.winner.choices])
        if self._holds_a_winner() and (not found.is_measured or self._outweighs(setup, found.comparison)):
            return self._kept(result)
        return self._write(result, setup.own, None)

    def _inputs_now(self) -> Inputs:
        return inputs_of(self._tuners, self._folder.path, self._folder.own_names)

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
            and not (setup and setup.own.builds.code_digest() == then.code)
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
            "compiler": self._folder.tuner.name,
            **paths_in(self._folder.tuner, path),
        }
        return (
            result | kept | {"warnings": [*result["warnings"], f"{note}. `forkwise check --time` measures the folder."]}
        )

    def _write(self, result: dict[str, Any], setup: Setup | None, built: Built | None) -> dict[str, Any]:
        """Without a build, the folder gets the plain one."""
        path, tuner = self._folder.path, setup.tuner if setup else self._tuners[0]
        if setup:
            deliver = functools.partial(setup.builds.deliver, built or setup.builds.plain, path)
        else:
            deliver = functools.partial(tuner.plain_files, self._subject, path)
        inputs = self._inputs.model_copy(update={"code": setup.own.builds.code_digest() if setup else None})
        return self._folder.write(tuner, deliver, inputs, result)
