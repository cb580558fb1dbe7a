"""All shipped models together, also those that are off, on every real program. They were trained on these programs."""

import os

from benchmarks.tuning.programs import real_programs
from forkwise.output import print_breakdown, print_validations
from learning.validation import geomeans
from warehouse import locations
from workflows.catalogue import load_own
from workflows.own_program import compare
from workflows.subjects import plain_subjects


def main() -> None:
    os.environ["FORKWISE_HOME"] = str(locations.home() / "benchmarks" / "together")
    subjects = plain_subjects(layouts=6, repeats=1)
    rows = [
        compare(subjects.of(load_own(manifest)), "shipped", ["unroll", "branch", "inline"])
        for manifest in real_programs().values()
    ]
    print_validations(rows)
    runs, validations = (subjects.store.tables.read(table) for table in ("validation_runs", "validations"))
    mean = geomeans(runs, validations, rows[0]["policy"])
    assert mean
    print_breakdown([mean])
    print(f"On: {rows[0]['heuristic']}. The A/A control: {mean['control']:.3f}. Machine: {rows[0]['machine']}")
