"""Measures the champions, and their rivals, on programs that evolution never saw."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from learning.inlining import fitness
from learning.inlining.networks import Network, constant
from learning.inlining.promotion import SIZE_LEVELS
from learning.statistics import MIN_PAIRS, Speedup
from learning.validation import BASELINE, CONTROL
from warehouse.files import code_of, key_of
from workflows.inlining.evaluator import Candidate
from workflows.inlining.evolving import best_threshold
from workflows.inlining.suite import Suite

_UNTIMED = dict.fromkeys((*Speedup.__dataclass_fields__, "control", "verdict"))


def judge(suite: Suite, champions: Mapping[str, Network]) -> dict[str, list[dict[str, Any]]]:
    """The rows of `inlining_results` under "programs", and a row a policy with their geomeans under "policies"."""
    study, tables = suite.study, suite.store.tables
    if not study.held_out:
        return {"programs": [], "policies": []}
    candidates = {CONTROL: Candidate()} | {name: Candidate(network) for name, network in champions.items()}
    if study.rivals:
        candidates |= {"always": Candidate(constant(inlines=True)), "never": Candidate(constant(inlines=False))}
    if study.rivals and suite.compiler:
        threshold = best_threshold(suite, study.experiments[0])
        candidates[f"threshold {threshold}"] = Candidate(threshold=threshold)
    rounds = suite.compiler.validation_size(suite.timer)[0] if suite.compiler else suite.timer.jvm_pairs
    if study.level in SIZE_LEVELS:
        rounds = MIN_PAIRS

    def measure(name: str) -> pl.DataFrame:
        partition, key = key_of(study.compiler, study.level, suite.label(name)), suite.key([name], candidates, rounds)
        if not tables.restore("inlining_runs", partition, key):
            tables.write("inlining_runs", partition, key, suite.evaluate(name, candidates, "validate", rounds))
        runs = tables.read("inlining_runs", [partition])
        tables.write("inlining_results", partition, key_of(key, code_of("learning")), _results(runs))
        return runs

    runs = pl.concat(suite.each(f"{study.compiler} {study.level} held out", study.held_out, measure))
    suite.store.database.publish()
    means = fitness.speedups(runs)[1]
    policies = fitness.overall(fitness.by_program(runs)).to_dicts()
    policies.sort(key=lambda row: (row["policy"] not in (BASELINE, CONTROL), row["policy"]))
    return {
        "programs": _results(runs).to_dicts(),
        "policies": [row | _UNTIMED | means.get(row["policy"], {}) for row in policies],
    }


def _results(runs: pl.DataFrame) -> pl.DataFrame:
    timed = {(row["program"], row["policy"]): row for row in fitness.speedups(runs)[0]}
    facts = runs.select("compiler", "heuristic", "level", "toolchain", "machine").row(0, named=True)
    rows = fitness.by_program(runs).sort("program", "policy").to_dicts()
    every = [facts | row | _UNTIMED | timed.get((row["program"], row["policy"]), {}) for row in rows]
    return pl.DataFrame(every, infer_schema_length=None)
