import numpy as np
import polars as pl
import pytest

from learning.promotion import objection
from learning.validation import overall, summarise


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


@pytest.mark.parametrize(
    ("speedups", "difference", "champion", "reason"),
    [
        ((1.1, 1.1), None, 1.0, None),
        ((1.0, 1.0), None, 0.9, "not surely above 1.000"),
        ((1.1, 1.1), None, 1.2, "not surely above 1.200"),
        ((1.5, 0.9), None, 1.0, "made p1 more than 3% slower"),
        ((1.1, 1.1), "changed the output", 1.0, "changed the results"),
    ],
)
def test_only_a_sure_and_harmless_gain_is_promoted(speedups, difference, champion, reason):
    frames = [runs(speedup, f"p{index}", difference) for index, speedup in enumerate(speedups)]
    rows = [summarise(frame) | {"program": frame["program"][0]} for frame in frames]
    found = objection(pl.DataFrame(rows), overall(pl.concat(frames)), champion)
    assert found is None if reason is None else reason in found
