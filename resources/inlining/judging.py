"""Measures the champions, and their rivals, on programs that evolution never saw."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from learning.inlining import fitness
from learning.inlining.networks import Network, constant
from learning.inlining.promotion import SIZE_LEVELS
from learning.statistics import MIN_PAIRS, Speedup
from learning.validation import BASELINE, CONTROL
from resources.inlining.arena import Entrant
from resources.inlining.evolving import best_threshold
from resources.inlining.field import Field
from resources.inlining.studies import THRESHOLDS
from warehouse.files import code_of, key_of

_UNTIMED = dict.fromkeys((*Speedup.__dataclass_fields__, "control", "verdict"))


def judge(field: Field, champions: Mapping[str, Network]) -> dict[str, list[dict[str, Any]]]:
    """The rows of `inlining_results` under "programs", and a row a policy with their geomeans under "policies"."""
    study, lab, tables = field.study, field.lab, field.lab.store.tables
    if not study.held_out:
        return {"programs": [], "policies": []}
    entrants = {CONTROL: Entrant()} | {name: Entrant(network) for name, network in champions.items()}
    if study.rivals:
        entrants |= {"always": Entrant(constant(inlines=True)), "never": Entrant(constant(inlines=False))}
    if study.rivals and study.level in THRESHOLDS:
        threshold = best_threshold(field, study.experiments[0])
        entrants[f"threshold {threshold}"] = Entrant(threshold=threshold)
    rounds = lab.timer.layouts if study.compiler == "llvm" else lab.timer.jvm_pairs
    if study.level in SIZE_LEVELS:
        rounds = MIN_PAIRS

    def measure(name: str) -> pl.DataFrame:
        partition, key = key_of(study.compiler, study.level, field.label(name)), field.key([name], entrants, rounds)
        if not tables.restore("inlining_runs", partition, key):
            tables.write("inlining_runs", partition, key, field.race(name, entrants, "validate", rounds))
        runs = tables.read("inlining_runs", [partition])
        tables.write("inlining_results", partition, key_of(key, code_of("learning")), _results(runs))
        return runs

    runs = pl.concat(field.each(f"{study.compiler} {study.level} held out", study.held_out, measure))
    lab.store.database.publish()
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
