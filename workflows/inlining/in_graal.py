"""Runs one Java program with inlining networks in Graal's JIT."""

import json
import random
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from compilers.export.inlining import flat_weights
from compilers.graal.calls import CALL_FEATURES, NODE_TYPES
from compilers.graal.log import Log
from compilers.graal.subject import GraalSubject
from corpus.errors import ProgramError
from corpus.manifest import Workload
from learning.inlining.calls import Calls
from learning.inlining.initial_population import ADVICE
from learning.inlining.networks import Network
from learning.validation import BASELINE, CONTROL
from timing.outcome import Outcome
from timing.paired import paired_rounds
from timing.workload import runner
from warehouse.files import key_of
from warehouse.store import Store
from workflows.chain.running import refresh
from workflows.chain.stages import BASELINES, PROGRAMS
from workflows.inlining.evaluator import Candidate, Run, has_failed

# So many JVMs are alive together, beside the baseline's.
_TOGETHER = 8


def _weights_flag(store: Store, network: Network) -> str:
    def write(folder: Path) -> None:
        flat_weights(network, list(CALL_FEATURES)).tofile(folder / "weights")

    folder = store.artefacts.ensure("weights", key_of(network, list(CALL_FEATURES)), write)
    return f"-Dforkwise.weights={folder / 'weights'}"


class GraalEvaluator:
    """Functions and size are those of the program's own methods that Graal installed."""

    def __init__(self, subject: GraalSubject, level: str, cleanup: ExitStack) -> None:
        self._subject = subject
        self._chance = random.Random(f"{subject.timer.seed} {subject.program.key}")
        for stage in (PROGRAMS, BASELINES):
            refresh(stage, subject)

    def calls(self) -> Calls:
        ((run, log),) = self._round({BASELINE: ["-Dforkwise.calls=log"]}, "train").values()
        assert log, run
        names = list(CALL_FEATURES)
        features = np.array([json.loads(row) for row in log.calls["features"]], np.float32).reshape(-1, len(names))
        graphs = [np.array(json.loads(row), np.int32) for row in log.calls["graph"]]
        return Calls(names, len(NODE_TYPES), features, graphs, features[:, names.index(ADVICE)] > 0)

    def evaluate(self, candidates: Mapping[str, Candidate], workload: Workload, rounds: int) -> list[Run]:
        names, runs = list(candidates), []
        flags = {name: self._flags(candidate) for name, candidate in {**candidates, BASELINE: Candidate()}.items()}

        def run(order: list[str], _: int) -> list[Run]:
            found = self._round({name: flags[name] for name in order}, workload)
            return [found[name][0] for name in order]

        for batch, start in enumerate(range(0, len(names), _TOGETHER)):
            sides = [*names[start : start + _TOGETHER], BASELINE]
            for number, found in enumerate(paired_rounds(sides, run, rounds, self._chance, has_failed), batch * rounds):
                runs += [result | {"policy": name, "round": number} for name, result in found.items()]
        return runs

    def _flags(self, candidate: Candidate) -> list[str]:
        if not (network := candidate.network):
            option = self._subject.compiler.toolchain.release.option
            limit = [] if candidate.threshold is None else [option("MaximumInliningSize", candidate.threshold)]
            return ["-Dforkwise.calls=count", *limit]
        return [_weights_flag(self._subject.store, network)]

    def _round(self, flags: Mapping[str, list[str]], workload: Workload) -> dict[str, tuple[Run, Log | None]]:
        subject, manifest = self._subject, self._subject.program.manifest
        exes = {name: subject.executable([*subject.compiler.flags(), *words]) for name, words in flags.items()}
        stock = subject.reference(workload)
        found: dict[str, tuple[Run, Log | None]] = {}
        with subject.timer.cores.one(), runner(manifest, stock.tree) as checker:
            for name, (outcome, log) in subject.run_together(exes, self._chance, workload).items():
                difference = checker.difference(outcome, stock.digest, stock.exe, workload)
                if difference and name in (BASELINE, CONTROL):
                    where = f"{manifest.path}: [run] {workload}"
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
