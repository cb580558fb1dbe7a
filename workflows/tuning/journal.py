"""The trials of one program: those of earlier calls, and this call's, which go into the warehouse as they are made."""

import json
import math
import uuid
from datetime import UTC, datetime
from typing import Any

import polars as pl

from compilers.subject import Subject
from learning.tuning.ranking import Goal, Ranking
from learning.tuning.space import PLAIN, Choices
from learning.tuning.trials import BUILD_FAILED, OVER_MEMORY, PASSED, Trial
from learning.verdict import NOT_MEASURED
from timing.machine import machine
from warehouse.files import key_of
from warehouse.revisions import revision
from workflows.tuning.knowledge import choices_of


class Journal:
    def __init__(self, subject: Subject[Any], toolchain: str, goal: Goal) -> None:
        self._store, self._goal, program = subject.store, goal, subject.program
        # No search resumes from the trials of another revision.
        self._suffix = f"-r{revision('trials')}"
        self.tuning = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}{self._suffix}"
        self._about = {"program": program.name, "source_key": program.key}
        self._about |= {"toolchain": toolchain, "machine": machine()}
        self.trials: dict[Choices, Trial] = {}
        self._own: dict[Choices, str] = {}
        self._leaders: list[Choices] = []
        self._rounds = self._resume()
        self._first_round, self.resumed = self._rounds, len(self.trials)

    def _resume(self) -> int:
        rows = self._store.tables.scan("trials").filter(pl.col("tuning").str.ends_with(self._suffix), **self._about)
        # A full disk or a stalled machine may have been the cause, and this call may allow more memory.
        rows = rows.filter(~pl.col("outcome").is_in([BUILD_FAILED, OVER_MEMORY]))
        if self._goal.needs_sizes:
            rows = rows.filter(pl.col("whole") | (pl.col("outcome") != PASSED))
        rounds: dict[tuple[str, int], int] = {}
        for row in rows.sort("tuning", "number").collect().to_dicts():
            choices = choices_of(row["choices"])
            trial = self.trials.setdefault(choices, Trial(choices, "resumed", binary=row["binary"]))
            trial.outcome, trial.cause, trial.is_whole = row["outcome"], row["cause"], row["whole"]
            trial.code_bytes, trial.build_seconds = row["code_bytes"], row["build_seconds"]
            trial.rounds += [rounds.setdefault((row["tuning"], number), len(rounds)) for number in row["rounds"]]
            trial.seconds += row["seconds"]
            trial.peaks += [round(row["peak_memory"] * self._goal.plain_peak)] if row["peak_memory"] else []
        return len(rounds)

    @property
    def own(self) -> list[Trial]:
        """Those that this call built or ran, in that order."""
        return [self.trials[choices] for choices in self._own]

    def note(self, trial: Trial) -> Trial:
        """The trial as it is known, which for a resumed one has its earlier runs."""
        known = self.trials.setdefault(trial.choices, trial)
        self._own.setdefault(trial.choices, trial.strategy or known.strategy)
        return known

    def note_leader(self, choices: Choices) -> None:
        """A batch is judged together, so the old leader stands until its last trial."""
        if (new := len(self._own) - len(self._leaders)) > 0:
            self._leaders += [*(self._leaders[-1:] or [PLAIN]) * (new - 1), choices]

    def next_round(self) -> int:
        self._rounds += 1
        return self._rounds - 1

    def save(self, ranking: Ranking) -> None:
        self.note_leader(ranking.leader.choices)
        rows = [self._row(number, trial, ranking) for number, trial in enumerate(self.own)]
        self._store.tables.write("trials", self.tuning, key_of(rows), pl.DataFrame(rows, infer_schema_length=None))

    def last_confirmation(self) -> dict[str, Any] | None:
        """The latest row of `tunings` that was measured with today's sources, compiler and machine."""
        rows = self._store.tables.read("tunings").filter(objective=self._goal.objective, **self._about)
        found = rows.filter(pl.col("tuning").str.ends_with(self._suffix), pl.col("verdict") != NOT_MEASURED)
        return found.sort("tuning").row(-1, named=True) if len(found) else None

    def close(self, row: dict[str, Any]) -> None:
        rows = pl.DataFrame([{"tuning": self.tuning, **self._about, "objective": self._goal.objective, **row}])
        self._store.tables.write("tunings", self.tuning, self.tuning, rows)
        self._store.database.publish()

    def _row(self, number: int, trial: Trial, ranking: Ranking) -> dict[str, Any]:
        runs = [run for run in zip(trial.rounds, trial.seconds, strict=True) if run[0] >= self._first_round]
        gain = ranking.speedup(trial)
        return {
            **{"tuning": self.tuning, "number": number, **self._about, "objective": self._goal.objective},
            **{"strategy": self._own[trial.choices], "choices": json.dumps(dict(trial.choices))},
            **{"outcome": trial.outcome, "cause": trial.cause, "binary": trial.binary, "whole": trial.is_whole},
            "speedup": gain and round(math.exp(gain.mean), 5),
            "speedup_error": gain and round(gain.spread, 5),
            "code_bytes": trial.code_bytes,
            "code_size": round(trial.code_bytes / ranking.plain.code_bytes, 5) if trial.passed else None,
            "build_seconds": round(trial.build_seconds, 2),
            "at_seconds": round(trial.at_seconds, 1),
            "leader": json.dumps(dict(self._leaders[number])),
            "rounds": [number for number, _ in runs],
            "seconds": [round(seconds, 6) for _, seconds in runs],
            "peak_memory": round(self._goal.memory_of(trial), 4) if self._goal.memory and trial.peaks else None,
        }
