"""Runs one mx benchmark with a Native Image builder that asks Forkwise's endpoint about each call."""

import random
import statistics
from collections.abc import Mapping
from contextlib import nullcontext

import numpy as np

from compilers.errors import ToolchainError
from compilers.graal.calls import NODE_TYPES
from corpus.errors import ProgramError
from corpus.manifest import Workload
from learning.inlining.calls import Calls
from learning.inlining.networks import THESIS_FEATURES
from learning.validation import BASELINE
from resources.mx import Mx
from timing.paired import paired_rounds
from warehouse.store import Store
from workflows.inlining.endpoint import Adviser
from workflows.inlining.evaluator import Candidate, Run, has_failed
from workflows.inlining.server import serving
from workflows.mx import run_benchmark

# Without these, mx runs the benchmark on a JVM.
_NATIVE_IMAGE_VM = ("--jvm=native-image", "--jvm-config=default-ce")
# For each figure: mx's metric, its object, and what turns its unit into ours. Despite its name, max-rss is the 99th
# percentile of polls, so it can miss the peak.
_METRICS = {
    "functions": ("analysis-stats", "reachable-methods", 1),
    "code_bytes": ("binary-size", None, 1),
    "peak_bytes": ("max-rss", None, 1 << 20),
    "seconds": ("time", None, 1e-3),
}


class NativeImageEvaluator:
    """The baseline is built with nothing listening, so the builder must then fall back to its own heuristic."""

    def __init__(self, store: Store, mx: Mx, benchmark: str, port: int, seed: int) -> None:
        self._store, self._mx, self._benchmark, self._port, self._seed = store, mx, benchmark, port, seed

    def calls(self) -> Calls:
        """The builder does not tell what it would have answered."""
        nothing = np.empty((0, len(THESIS_FEATURES)), np.float32)
        return Calls(THESIS_FEATURES, len(NODE_TYPES), nothing, [], np.empty(0, np.bool_))

    def evaluate(self, candidates: Mapping[str, Candidate], workload: Workload, rounds: int) -> list[Run]:
        every = {BASELINE: Candidate(), **candidates}
        chance = random.Random(f"{self._seed} {self._benchmark}")
        found = paired_rounds(every, lambda order, _: [self._run(every[n]) for n in order], rounds, chance, has_failed)
        return [run | {"policy": name, "round": n} for n, results in enumerate(found) for name, run in results.items()]

    def _run(self, candidate: Candidate) -> Run:
        adviser = Adviser([candidate.network]) if candidate.network else None
        with serving(adviser, self._port) if adviser else nullcontext():
            try:
                rows = run_benchmark(self._store, self._mx, self._benchmark, _NATIVE_IMAGE_VM)
            except ProgramError as error:
                if not adviser:
                    raise
                return {"difference": str(error)}
        if adviser and not adviser.asked:
            raise ToolchainError(
                f"mx benchmark {self._benchmark} had no call decided at http://127.0.0.1:{self._port}/predict."
                " Its Native Image builder must ask there, with the payload that the network takes."
            )
        run: Run = {"asked": adviser.asked, "refused": adviser.refused} if adviser else {}
        for figure, (metric, subject, unit) in _METRICS.items():
            values = [row["value"] for row in rows if row["metric"] == metric and subject in (None, row["object"])]
            run[figure] = unit * statistics.median(values) if values else None
        return run
