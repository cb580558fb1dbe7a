"""Runs one Java program with inlining networks in Graal's JIT."""

import json
import random
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from compilers.export.inlining import flat_weights
from compilers.graal.calls import CALL_FEATURES, NODE_TYPES
from compilers.graal.log import Log
from corpus.errors import ProgramError
from corpus.manifest import Workload
from learning.inlining.calls import Calls
from learning.inlining.founders import ADVICE
from learning.validation import BASELINE, CONTROL
from resources.inlining.arena import Entrant, Run, has_failed
from resources.lab import Lab
from resources.programs import Program
from resources.steps import jvm, sources
from resources.steps.builds import expected_digest
from timing.paired import paired_rounds
from timing.workload import Outcome, runner
from warehouse.files import key_of

# The JVMs of a heat are alive together, beside the baseline's.
_HEAT = 8


class GraalArena:
    """Functions and size are those of the program's own methods that Graal installed."""

    def __init__(self, lab: Lab, program: Program) -> None:
        self._lab, self._program = lab, program
        self._chance = random.Random(f"{lab.timer.seed} {program.key}")
        for step in (sources.PROGRAMS, jvm.BASELINES):
            lab.refresh(step, program)

    def calls(self) -> Calls:
        ((run, log),) = self._heat({BASELINE: ["-Dforkwise.calls=log"]}, "train").values()
        assert log, run
        names = list(CALL_FEATURES)
        features = np.array([json.loads(row) for row in log.calls["features"]], np.float32).reshape(-1, len(names))
        graphs = [np.array(json.loads(row), np.int32) for row in log.calls["graph"]]
        return Calls(names, len(NODE_TYPES), features, graphs, features[:, names.index(ADVICE)] > 0)

    def race(self, entrants: Mapping[str, Entrant], workload: Workload, rounds: int) -> list[Run]:
        names, runs = list(entrants), []
        flags = {name: self._flags(entrant) for name, entrant in {**entrants, BASELINE: Entrant()}.items()}

        def run(order: list[str], _: int) -> list[Run]:
            found = self._heat({name: flags[name] for name in order}, workload)
            return [found[name][0] for name in order]

        for heat, start in enumerate(range(0, len(names), _HEAT)):
            sides = [*names[start : start + _HEAT], BASELINE]
            for number, found in enumerate(paired_rounds(sides, run, rounds, self._chance, has_failed), heat * rounds):
                runs += [result | {"policy": name, "round": number} for name, result in found.items()]
        return runs

    def _flags(self, entrant: Entrant) -> list[str]:
        if not (network := entrant.network):
            limit = [] if entrant.threshold is None else [f"-Dgraal.MaximumInliningSize={entrant.threshold}"]
            return ["-Dforkwise.calls=count", *limit]

        def write(folder: Path) -> None:
            flat_weights(network, list(CALL_FEATURES)).tofile(folder / "weights")

        folder = self._lab.store.artefacts.ensure("weights", key_of(network, list(CALL_FEATURES)), write)
        return [f"-Dforkwise.weights={folder / 'weights'}"]

    def _heat(self, flags: Mapping[str, list[str]], workload: Workload) -> dict[str, tuple[Run, Log | None]]:
        lab, program = self._lab, self._program
        exes = {name: jvm.executable(lab, program, [*lab.graal.flags(), *words]) for name, words in flags.items()}
        stock, expected = jvm.stock_executable(lab, program), expected_digest(lab, program, workload)
        found: dict[str, tuple[Run, Log | None]] = {}
        with lab.timer.cores.one(), runner(program.manifest, sources.source_tree(lab, program)) as checker:
            for name, (outcome, log) in jvm.run_together(lab, program, exes, self._chance, workload).items():
                difference = checker.difference(outcome, expected, stock, workload)
                if difference and name in (BASELINE, CONTROL):
                    where = f"{program.manifest.path}: [run] {workload}"
                    raise ProgramError(f"{where} {difference}\n  with Graal's own policies.")
                found[name] = (
                    (self._figures(outcome, log) if log and not difference else {"difference": difference}),
                    log,
                )
        return found

    def _figures(self, outcome: Outcome, log: Log) -> Run:
        counts, own = log.inlining, log.compilations.filter(in_jdk=0)
        return {name: counts[name] for name in ("asked", "refused", "guarded", "peak_bytes")} | {
            "seconds": outcome.seconds,
            "code_bytes": log.costs()["code_bytes"],
            "functions": own["function"].n_unique() or None,
            "decision_ns": counts["nanoseconds"] / counts["asked"] if counts["asked"] else None,
        }
