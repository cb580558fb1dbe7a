"""From the timer's sums to labels and audits, on numbers whose right answer is known."""

import math

import numpy as np
import polars as pl
import pytest

from learning import mloop, worth
from learning.audit import decision_quality, interaction, wrong_choices
from learning.costs import fork_costs
from learning.evaluation import ABSTAIN, always, choose, evaluate, measured_best
from learning.filtering import Thresholds, filter_observations, noise_between_forks_and_runs
from learning.forking import SCOPES, Hotness, choose_scopes, forks_of
from learning.heuristics import UNROLL
from learning.heuristics.peel import PEEL
from learning.heuristics.unroll import FACTORS
from learning.labels import Labelling, arrange, examples
from learning.training import FINAL, Training, assign_folds, cross_validate

NAMES = ["loop_depth", "marker"]


def raw(site, costs, scope="loop", samples=50, ticks_per_segment=1000, program="p", applied=None, rejected=0):
    """`costs` has each action's cost, or its cost in each of four runs. The controls cost 1 unless they are named."""
    rows = []
    for action, cost in ({"default": 1, "twin": 1, "shift0": 1} | costs).items():
        done = (applied or {}).get(action, "unroll2" if action in ("default", "twin", "shift0") else action)
        for run in range(4):
            row = {"program": program, "compiler": "llvm", "heuristic": "unroll", "site": site, "scope": scope}
            row |= {"action": action, "applied": done, "run": run, "samples": samples, "segments": samples}
            row |= {"rejected": rejected}
            row |= {"cost_ns": float(cost[run] if isinstance(cost, list) else cost), "executions": 10**8}
            rows.append(row | {"ticks": samples * ticks_per_segment, "probe_ticks": 60.0, "code_bytes": 100})
    return pl.DataFrame(rows)


def filtered(*frames):
    return filter_observations(pl.concat(frames), Thresholds())


def measured(observations, heuristic=UNROLL, roles=None):
    sites = observations.select("program", "site").unique().sort("program", "site")
    sites = sites.with_columns(
        role=pl.col("program").replace_strict(roles or {"p": "train"}, default="train"),
        group="program",
        program_seconds=1.0,
        actions=pl.lit(["unroll1", "unroll2", "unroll4", "unroll16", "peel1"]),
        features=pl.concat_list(pl.lit(1.0), pl.int_range(pl.len()).cast(pl.Float64)),
    )
    return arrange(heuristic, observations, sites, NAMES)


def test_a_fork_that_drew_the_long_entries_is_not_cheaper_for_it():
    columns = ["site", "fork", "bucket", "samples", "rejected", "ticks", "iterations", "segments"]
    rows = [("s", 0, 2, 90, 0, 9000, 360, 90), ("s", 0, 9, 1, 0, 1000, 1000, 1)]
    rows += [("s", 1, 2, 10, 0, 1000, 40, 10), ("s", 1, 9, 9, 0, 9000, 9000, 9), ("s", 1, 12, 1, 0, 1, 5000, 1)]
    forks = pl.DataFrame({"site": ["s", "s", "idle"], "fork": [0, 1, 0]})
    costs = fork_costs(pl.DataFrame(rows, schema=columns, orient="row"), forks).sort("site", "fork")
    assert costs["cost"].to_list() == [None, pytest.approx(20000 / 10400), pytest.approx(20000 / 10400)]
    assert costs["samples"].to_list() == [0, 91, 19]


def test_every_dropped_row_keeps_its_reason():
    result = filtered(
        raw("good", {"unroll4": 0.8}),
        raw("rare", {}, samples=2),
        raw("short", {}, ticks_per_segment=70),
        raw("noisy", {"twin": 1.1}),
        raw("swaying", {"twin": [0.8, 1.25, 0.8, 1.25]}),
        raw("uneven", {}, rejected=20),
        raw("both", {"twin": 1.02}),
        raw("both", {}, scope="function"),
    )
    assert result.select("site", "scope", "dropped").unique().sort("site", "scope").rows() == [
        ("both", "function", None),
        ("both", "loop", "the other scope measured better"),
        ("good", "loop", None),
        ("noisy", "loop", "too noisy"),
        ("rare", "loop", "too few invocations"),
        ("short", "loop", "too short"),
        ("swaying", "loop", "too noisy"),
        ("uneven", "loop", "too noisy"),
    ]
    assert result.filter(action="unroll4").select("gain", "seconds").row(0) == pytest.approx((math.log(1.25), 0.1))


def test_a_slow_run_cancels_out():
    slow = [1, 2, 1, 3]
    frame = raw("s", {"default": slow, "twin": slow, "shift0": slow, "unroll4": [cost / 2 for cost in slow]})
    assert filtered(frame).filter(action="unroll4")["gain"].item() == pytest.approx(math.log(2))
    gaps = noise_between_forks_and_runs(frame, filtered(frame))
    assert gaps["identical_forks"].max() == 0
    assert gaps["separate_runs"].to_list() == pytest.approx([None, 1, 1, 2])


def test_the_noise_figure_includes_the_sites_that_were_too_noisy():
    frame = raw("noisy", {"twin": 1.1})
    assert noise_between_forks_and_runs(frame, filtered(frame))["identical_forks"].median() == pytest.approx(0.1)


def test_only_hot_sites_are_forked():
    columns = ["site", "function", "entries", "iterations", "invocations"]
    rows = [("a", "f", 1000, 10**6, 1000), ("b", "g", 1000, 10**6, 1), ("c", "h", 200, 400, 1), ("d", "i", 1, 10**8, 1)]
    rows += [("e", "j", 10**6, 2 * 10**6, 1), ("f", "k", 10**6, 2 * 10**6, 1000), ("g", "l", 10**6, 2 * 10**6, 1000)]
    sites = pl.DataFrame(rows, schema=columns, orient="row").with_columns(
        unit=pl.lit("u"),
        instructions=10,
        function_size=50,
        wanted=True,
        function_can_fork=True,
        nest="site",
        nest_entries=pl.when(site="g").then(500).otherwise(0),
    )
    assert choose_scopes(sites, "auto", Hotness()).select("scopes", "skipped").rows() == [
        (["loop", "function"], None),
        (["loop"], None),
        ([], "cold"),
        ([], "too few invocations"),
        ([], "too short"),
        (["function"], None),
        (["nest"], None),
    ]


def test_a_sample_of_forks_keeps_the_controls_and_is_seeded():
    sampled = forks_of("site", UNROLL.forks, "function", 0.35)
    assert (
        sampled == forks_of("site", UNROLL.forks, "function", 0.35) != forks_of("other", UNROLL.forks, "function", 0.35)
    )
    assert sampled[:2] == ["default", "twin"]
    assert sampled[2].startswith("shift")
    assert [scope for scope in SCOPES if "jam2" in forks_of("site", ["jam2"], scope, 0.01)] == ["nest", "function"]


def test_a_refused_request_is_labelled_as_what_llvm_did():
    data = measured(filtered(raw("s", {"unroll16": 0.98, "unroll4": 0.5}, applied={"unroll16": "unroll2"})))
    targets = dict(zip(UNROLL.actions, examples(UNROLL, data, Labelling()).targets[0], strict=True))
    assert targets["unroll16"] == pytest.approx(0, abs=1e-6)
    assert targets["unroll4"] == pytest.approx(UNROLL.max_gain)
    assert np.isnan(targets["width8"])


def test_a_slowdown_counts_more_than_a_speedup_except_that_of_alignment():
    costs = {"default": 1.1, "twin": 1.1, "unroll4": 1.1 * 1.25, "unroll16": 1.1 / 1.25, "width4": 1.1 * 1.25}
    targets = dict(
        zip(UNROLL.actions, examples(UNROLL, measured(filtered(raw("s", costs))), Labelling()).targets[0], strict=True)
    )
    step = math.log(1.25)
    assert [targets[action] for action in ("align", "unroll16", "unroll4", "width4")] == pytest.approx(
        [-math.log(1.1), step, -3 * step, -4.5 * step], abs=1e-5
    )


def test_the_peeling_label_is_a_class_weighted_by_what_is_at_stake():
    data = measured(filtered(raw("a", {"peel1": 0.9}), raw("b", {"peel1": 1.5})), PEEL)
    taught = examples(PEEL, data, Labelling())
    assert taught.targets.tolist() == [[1], [0]]
    assert taught.weights[1] > 3 * taught.weights[0]


def test_hotness_is_learned_only_from_the_groups_that_the_fold_may_see():
    data = measured(filtered(raw("s", {})))
    loops = pl.DataFrame({"group": ["p", "p", "held out"], "hot": [True, False, True]})
    loops = loops.with_columns(features=pl.Series([[1.0, 1.0], [1.0, 2.0], [1.0, 3.0]]))
    taught = worth.hot_examples(loops, data)
    assert (taught.features[:, 1].tolist(), taught.targets[:, 0].tolist()) == ([1, 2], [1, 0])
    assert worth.hot_examples(loops[2:], data).targets.tolist() == [[1]]


def test_an_actions_bytes_include_its_alignment_and_bar_it_if_it_was_not_learned():
    larger = pl.when(action="unroll4").then(300).otherwise("code_bytes")
    data = measured(filtered(*(raw(site, {"unroll4": 0.5}).with_columns(code_bytes=larger) for site in "abcde")))
    added = dict(zip(UNROLL.actions, worth.bytes_examples(UNROLL, data).targets[0], strict=True))
    assert (added["align"], added["unroll4"]) == (48, 248)
    assert UNROLL.price_of_byte * added["width8"] > 1


def test_mloop_looks_only_near_llvms_factor():
    data = measured(filtered(raw("s", {"unroll16": 0.5, "unroll4": 0.9, "unroll1": 1.2})))
    assert FACTORS[mloop.examples(data).targets[0].argmax()] == 4


def test_equation_1_adds_up_the_time_saved():
    data = measured(filtered(raw("a", {"unroll4": 0.5}), raw("b", {"unroll4": 1.25})))
    result = evaluate(always(UNROLL.actions.index("unroll4"), data), data).row(0, named=True)
    assert result["estimated_speedup"] == pytest.approx(1 / (1 - 0.05 + 0.025))
    assert result["loop_speedup"] == pytest.approx(math.sqrt(2 * 0.8))


def test_a_model_abstains_below_its_threshold_and_never_picks_what_is_unavailable():
    data = measured(filtered(raw("a", {}), raw("b", {})))
    scores = np.zeros(data.gain.shape, dtype=np.float32)
    scores[:, UNROLL.actions.index("width8")] = 9
    scores[:, UNROLL.actions.index("unroll4")] = [0.5, 0.005]
    assert choose(scores, data, 0.01).tolist() == [UNROLL.actions.index("unroll4"), ABSTAIN]


def test_a_lucky_fork_is_neither_the_measured_best_nor_an_audit_finding():
    observations = filtered(raw("lucky", {"unroll4": [0.5, 0.5, 1, 1]}), raw("real", {"unroll4": 0.5, "unroll16": 0.9}))
    assert measured_best(measured(observations))["loop_speedup"].item() == pytest.approx(math.sqrt(2))
    sites = pl.DataFrame({"program": "p", "site": ["lucky", "real"], "file": "a.c", "line": [3, 9], "function": "f"})
    assert wrong_choices(observations, sites).select("line", "action", "seconds_lost").rows() == [
        (9, "unroll4", pytest.approx(0.05))
    ]


def test_figure_1_sorts_llvms_decisions():
    observations = filtered(
        raw("a", {"unroll1": 2, "peel1": 0.5, "unroll4": 0.8, "peel1+unroll4": 0.2}),
        raw("b", {"unroll1": 0.5, "peel1": 2}),
    )
    assert sorted(decision_quality(observations).select("decision", "site", "outcome").rows()) == [
        ("peeling", "a", "false negative"),
        ("peeling", "b", "true negative"),
        ("unrolling", "a", "true positive"),
        ("unrolling", "b", "false positive"),
    ]
    assert interaction(observations).to_list() == pytest.approx([2])


def test_no_model_sees_the_programs_it_scores_or_a_test_set():
    names = ["a", "b", "c", "tsvc"]
    data = measured(filtered(*(raw("s", {"unroll4": 0.5}, program=name) for name in names)), roles={"tsvc": "test"})
    folds, seen = assign_folds(data.sites, Training()), []

    def label(part):
        seen.append(set(part.sites["program"]))
        return examples(UNROLL, part, Labelling())

    result = cross_validate(data, folds, "trees", Training(), label, len(UNROLL.actions))
    assert sorted(group for fold in folds.values() for group in fold) == ["a", "b", "c"]
    assert seen == [{"a", "b", "c"} - set(held_out) for held_out in folds.values()]
    assert FINAL in result.models
    assert not np.isnan(result.scores).any()
