import numpy as np
import polars as pl
import pytest

from learning.branches import labels, quality
from learning.branches.selection import pruned, rank_features
from learning.branches.training import cross_validate, held_out_quality
from learning.models import Settings
from learning.training import FINAL

NAMES = ["signal", "noise", "leaves_loop", "llvm_frequency", "llvm_probability"]


def program(name, count, *, group=None, role="train", reverse=False, leaves_loop=0):
    """Its branches go left nine times in ten if `signal` is set, and once in ten if not."""
    rng = np.random.default_rng(count)
    signal = rng.integers(2, size=count)
    features = [[bit, rng.random(), leaves_loop, 0, 0.5] for bit in signal.astype(float)]
    sites = [f"{name if group is None else group}-{index}" for index in range(count)]
    rows = {"site": sites, "choice": sites, "features": features, "taken": np.where(signal != reverse, 90, 10)}
    facts = {"program": name, "group": group or name, "role": role, "kind": "branch", "function": "f"}
    return pl.DataFrame(rows | facts | {"hinted": False, "executions": 100}, schema_overrides={"executions": pl.Int64})


def counted(*programs):
    return labels.arrange(pl.concat(programs), NAMES)


def test_no_program_dominates_the_training_set():
    data = counted(program("huge", 5000), *(program(f"small{k}", 50) for k in range(45)))
    weights = labels.chance_examples(data).weights[:, 0]
    assert weights[data.sites["program"] == "huge"].sum() / weights.sum() == pytest.approx(0.05, rel=1e-3)
    assert set(weights[data.sites["program"] != "huge"]) == {1}


def test_a_site_that_a_group_shares_is_learned_once_and_hints_never():
    suite, timed = program("a_suite", 30, group="g", role="counted"), program("timed", 20, group="g")
    data = counted(suite, timed, program("hints", 9).with_columns(hinted=True))
    assert dict(data.sites["program"].value_counts().rows()) == {"timed": 20, "a_suite": 10, "hints": 9}
    assert len(labels.chance_examples(data).targets) == 30


@pytest.mark.parametrize("leaves_loop", [1, -1])
def test_a_trip_count_is_the_odds_of_staying_whichever_side_leaves(leaves_loop):
    loop = program("p", 1, leaves_loop=leaves_loop).with_columns(executions=10_000, taken=5000 - 4900 * leaves_loop)
    assert np.exp(labels.trips_examples(counted(loop)).targets[0, 0]) == pytest.approx(99, rel=0.01)


def test_features_are_ranked_and_the_useless_ones_pruned():
    examples = labels.chance_examples(counted(program("p", 2000)))
    ranks = rank_features(examples, 0, Settings())
    assert ranks.filter("kept")["feature"].to_list() == ["signal"]
    assert ranks["information"][0] == pytest.approx(1, abs=0.01)
    assert ranks["information"][1] < 0.02
    assert not pruned(examples, ranks).features[:, 1].any()


def test_accuracy_is_of_models_that_never_saw_the_program():
    data = counted(program("a", 300), program("b", 301), program("contrary", 40, reverse=True))
    folds = {FINAL: [], 0: ["a"], 1: ["contrary"]}
    found = pl.concat(held_out_quality(data, folds, cross_validate(data, folds, seed=0)))
    right = found.group_by("predictor", "program").agg(pl.col("right").sum() / pl.col("choices").sum())
    expected = {("model", "a", 1), ("model", "contrary", 0), ("LLVM", "a", 0.5), ("LLVM", "contrary", 0.5)}
    assert set(right.rows()) == expected


def test_accuracy_confusion_and_calibration_of_known_predictions():
    rows = [("branch", "a", 1000, 900, 0.8), ("branch", "b", 10, 0, 0.8), ("branch", "c", 10, 10, 0.5)]
    rows += [("switch", "d", 10, 7, 0.1), ("switch", "d", 10, 3, 0.3)]
    sites = pl.DataFrame(rows, schema=["kind", "choice", "executions", "taken", "guess"], orient="row")
    tallied = quality.tally(sites.with_columns(program=pl.lit("p"), role=pl.lit("train")), "guess")
    tallied = tallied.with_columns(predictor=pl.lit(quality.MODEL))
    branch, switch = (
        quality.accuracy(tallied).select("choices", "per_branch", "by_executions", "best_by_executions").rows()
    )
    assert branch == pytest.approx((3, 1.5 / 3, 905 / 1020, 920 / 1020))
    assert switch == pytest.approx((1, 0, 0.3, 0.7))
    assert quality.confusion(tallied).rows() == [(0, 8, 1), (9, 8, 1), (10, 5, 1)]
    assert quality.calibration_error(tallied) == {"model": pytest.approx((2 * 0.35 + 0.5) / 3)}
