import numpy as np
import polars as pl
import pytest

from learning.promotion import branch_objection, duel, objection
from learning.statistics import Speedup
from learning.validation import CHAMPION, over, overall, summarise
from learning.verdict import Comparison


def runs(speedup, program="p", difference=None, regions=(None,)):
    noise, rows = np.random.default_rng(0), []
    for side, factor in (("baseline", 1), ("control", 1), ("candidate", 1 / speedup)):
        for layout in range(16):
            luck = noise.lognormal(0, 0.01)
            for repeat, region in np.ndindex(2, len(regions)):
                row = {"program": program, "compiler": "llvm", "heuristic": "unroll", "policy": "m", "side": side}
                row |= {"layout": layout, "repeat": repeat, "region": regions[region], "toolchain": "t", "machine": "m"}
                # Only the first region changes, and one repeat of each layout is disturbed.
                row["seconds"] = (1000 if region else factor) * luck * (1 + repeat * noise.random())
                row["difference"] = difference if side == "candidate" else None
                rows.append(row | {"code_bytes": 110 if side == "candidate" else 100, "compile_seconds": 2.0})
    return pl.DataFrame(rows, schema_overrides={"difference": pl.String, "region": pl.String})


@pytest.mark.parametrize(("speedup", "verdict"), [(1.1, "faster"), (1, "no difference"), (0.9, "slower")])
def test_the_interval_holds_the_truth(speedup, verdict):
    row = summarise(runs(speedup))
    assert row["ci_low"] < speedup < row["ci_high"]
    assert (row["verdict"], row["pairs"], row["code_size"]) == (verdict, 16, 1.1)


def test_a_suite_counts_as_the_geomean_of_its_regions():
    assert summarise(runs(4, regions=("short", "long")))["speedup"] == pytest.approx(2, rel=0.02)


def test_a_wrong_build_can_never_win():
    wrong = runs(2, "wrong", "changed the output")
    row = summarise(wrong)
    assert (row["outputs_match"], row["speedup"], row["verdict"]) == (False, None, "no difference")
    assert overall(pl.concat([wrong, runs(1.1)])).speedup == pytest.approx(1.1, rel=0.02)


def test_two_candidates_of_one_race_are_compared_with_each_other():
    race = pl.concat([runs(speedup).with_columns(policy=pl.lit(name)) for name, speedup in (("a", 1.2), ("b", 1.1))])
    assert over(race, "a", "b").speedup == pytest.approx(1.2 / 1.1, rel=0.01)


@pytest.mark.parametrize(
    ("speedups", "fault", "reason", "regression"),
    [
        ((1.2, 1.2), {}, None, False),
        ((1.1, 1.1), {}, "not significantly faster than the champion", False),
        ((1.5, 1.0), {}, "p1 ran more than 3% slower than with the champion", True),
        ((1.2,), {}, "validated on 1 programs, and 2 are needed", False),
        ((1.2, 1.2), {"code_bytes": pl.col("code_bytes") ** 2}, "its code size is 1.10 times", False),
        ((1.2, 1.2), {"difference": pl.when(side="candidate", program="p0").then(pl.lit("x"))}, "results of p0", True),
    ],
)
def test_a_challenger_must_significantly_beat_the_champion_and_harm_nothing(speedups, fault, reason, regression):
    races = [runs(speedup, f"p{index}").with_columns(**fault) for index, speedup in enumerate(speedups)]
    races += [runs(1.1, f"p{index}").with_columns(policy=pl.lit(CHAMPION)) for index in range(len(speedups))]
    rows = pl.DataFrame([summarise(race) | {"program": race["program"][0]} for race in races])
    outcome = duel(pl.concat(races, how="vertical_relaxed"), rows, "m", 2, 1.1)
    assert outcome.regression == regression
    assert outcome.objection is None if reason is None else reason in outcome.objection


GOOD = {
    "programs": 6,
    "speedup": 1.1,
    "ci_low": 1.08,
    "ci_high": 1.2,
    "verdict": "faster",
    "code_size": 1.02,
    "compile_time": 1.02,
}


@pytest.mark.parametrize(
    ("program", "gain", "champion", "reason"),
    [
        ({}, {}, {"speedup": 1.05}, None),
        ({}, {"verdict": "no difference"}, {"speedup": 0.9}, "not significantly faster than the plain compiler"),
        ({}, {}, {"speedup": 1.09}, "not significantly above 1.090"),
        ({}, {}, {"speedup": 1.0, "programs": 28}, "validated on 6 programs, and the model before it on 28"),
        ({}, {"code_size": 1.5}, {"speedup": 1.0}, None),
        ({}, {"code_size": 1.54}, {"speedup": 1.0}, "code size is more than 53% up"),
        ({}, {"code_size": 1.2, "speedup": 1.01}, {"speedup": 1.0}, "code size is more than 18% up"),
        ({}, {"compile_time": 1.14, "speedup": 1.01}, {"speedup": 1.0}, "compile time is more than 13% up"),
        ({"ci_high": 0.96}, {}, {"speedup": 1.0}, "made p more than 3% slower"),
        ({"outputs_match": False}, {}, {"speedup": 1.0}, "changed the results of p"),
    ],
)
def test_only_a_sure_and_harmless_gain_is_promoted(program, gain, champion, reason):
    validations = pl.DataFrame([{"program": "p", "outputs_match": True, "ci_high": 1.2} | program])
    found = objection(validations, GOOD | gain, GOOD | champion)
    assert found is None if reason is None else reason in found


@pytest.mark.parametrize(
    ("program", "together", "added_low", "reason"),
    [
        ({}, {}, 1.01, None),
        ({}, {}, 0.999, "not significantly faster than with the other models alone"),
        ({}, {"verdict": "no difference"}, 1.01, "not significantly faster than with plain clang"),
        ({}, {"compile_time": 1.06}, 1.01, "more than 3% to compile time"),
        ({"ci_high": 0.96}, {}, 1.01, "made p more than 3% slower"),
    ],
)
def test_the_branch_model_is_on_only_if_it_significantly_adds_to_the_others(program, together, added_low, reason):
    validations = pl.DataFrame([{"program": "p", "outputs_match": True, "ci_high": 1.2} | program])
    added = Comparison(Speedup(1.02, added_low, 1.03, 0.01, 16), Speedup(1, 0.99, 1.01, 1, 16))
    found = branch_objection(validations, GOOD | together, GOOD, added)
    assert found is None if reason is None else reason in found
