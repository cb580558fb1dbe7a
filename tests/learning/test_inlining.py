import random

import neat
import numpy as np
import polars as pl
import pytest

from learning.inlining import fitness, gcn
from learning.inlining.calls import Calls, split_graphs
from learning.inlining.evolution import Evolution
from learning.inlining.forks import call_gains, plan_call_forks
from learning.inlining.initial_population import initial_network, taught_by_forks, taught_by_sizes
from learning.inlining.networks import KINDS, THESIS_FEATURES, agrees, constant, logits
from learning.inlining.promotion import objection

NAMES = [*THESIS_FEATURES, "advice", "frequency"]


@pytest.fixture(scope="module")
def calls():
    """A compiler that inlines small callees. The graph of a large one has mostly nodes of type 3."""
    chance = np.random.default_rng(0)
    features = chance.integers(1, 200, (400, len(NAMES))).astype(np.float32)
    small = features[:, NAMES.index("codeSize")] < 80
    features[:, NAMES.index("advice")] = np.where(small, 1, -1) * chance.uniform(0.01, 2, 400)
    graphs = [[4, 5, 1, 2, *[4 if s else 3] * 2, 1, 0, 2, 0, 3, 0, 2, 3, 3, 3] for s in small]
    return Calls(NAMES, 5, features, split_graphs(np.array(graphs, np.int32).ravel()), small)


@pytest.mark.parametrize("kind", KINDS)
def test_a_founder_imitates_the_compiler(kind, calls):
    assert ((logits(initial_network(kind, calls, 0), calls) > 0) == calls.answers).mean() > 0.97


def test_only_a_network_with_the_same_answers_may_reuse_a_build(calls):
    assert agrees(initial_network("rich", calls, 0), calls)
    assert not agrees(constant(inlines=True), calls)


def test_forks_teach_what_the_compiler_refuses(calls):
    features = calls.features[~calls.answers][:20].copy()
    features[:, NAMES.index("frequency")] = 1e6
    forked = Calls(NAMES, 5, features, [], np.ones(20, bool))
    taught = taught_by_forks(calls, forked, np.full(20, 0.02), 0)
    assert (logits(taught, forked) > 0).all()
    assert ((logits(taught, calls) > 0) == calls.answers).mean() > 0.9


def test_sizes_teach_an_exception_to_the_compilers_rule(calls):
    features, exceptions = calls.features.copy(), np.flatnonzero(~calls.answers)[:20]
    shares = np.where(calls.answers, 0.002, -0.002)
    features[exceptions, NAMES.index("frequency")], shares[exceptions] = 1e6, 0.002
    taught = taught_by_sizes(calls, forked := Calls(NAMES, 5, features, [], shares > 0), shares, 0)
    assert (logits(taught, forked)[exceptions] > 0).all()
    assert ((logits(taught, calls) > 0) == calls.answers).mean() > 0.9


def test_forks_that_only_confirm_a_compiler_that_always_refuses_teach_nothing(calls):
    refused = Calls(NAMES, 5, calls.features[~calls.answers], [], calls.answers[~calls.answers])
    assert agrees(taught_by_sizes(refused, refused, np.full(len(refused), -0.01), 0), calls)


def evolved(start, calls, seed, generations, between=lambda: None):
    """Towards inlining nothing."""
    evolution, history = Evolution([start], 12, seed), []
    for _ in range(generations):
        history.append([-logits(network, calls).mean() for network in evolution.networks()])
        between()
        evolution.advance(history[-1])
    return evolution, history


@pytest.mark.parametrize("kind", KINDS)
def test_evolution_starts_at_the_founder_climbs_and_repeats_itself(kind, calls):
    start = initial_network(kind, calls, 0)
    assert Evolution([start], 4, 0).networks()[0] == start
    _, history = evolved(start, calls, 1, 8)
    assert max(history[-1]) > max(history[0]) + 0.1
    assert evolved(start, calls, 1, 8, random.random)[1] == history != evolved(start, calls, 2, 8)[1]


def test_a_network_is_what_neat_makes_of_its_genome(calls):
    evolution, _ = evolved(initial_network("thesis", calls, 0), calls, 3, 20)
    assert len({len(network["nodes"]) for network in evolution.networks()} | {4}) > 1
    for genome, network in zip(evolution.genomes.values(), evolution.networks(), strict=True):
        genome.nodes[0].activation = "identity"
        theirs = neat.nn.FeedForwardNetwork.create(genome, evolution.config)
        means, scales = ([entry[key] for entry in network["inputs"]] for key in ("mean", "scale"))
        expected = [theirs.activate(row)[0] for row in (calls.columns(THESIS_FEATURES) - means) * scales]
        np.testing.assert_allclose(logits(network, calls), expected, atol=1e-9)


def test_a_graph_network_is_what_pytorch_geometric_makes_of_it(calls):
    network = Evolution([initial_network("graph", calls, 0)], 4, 0).networks()[-1]
    np.testing.assert_allclose(logits(network, calls), gcn.reference_logits(network, calls), atol=1e-4)


def scored(goal, **changed):
    plain = {"functions": 100, "seconds": 2.0, "code_bytes": 1000, "peak_bytes": 10, "binary_bytes": 9000}
    plain |= {
        "decision_ns": 1.0,
        "program": "a",
        "round": 0,
        "asked": 10,
        "refused": 5,
        "guarded": 0,
        "difference": None,
    }
    rows = [plain | {"policy": "baseline"}, plain | changed | {"policy": "new"}]
    runs = pl.DataFrame(rows, schema_overrides={"difference": pl.String})
    return fitness.fitness(fitness.overall(fitness.by_program(runs)).row(1, named=True), fitness.parse_goal(goal))


def test_fitness_is_the_weighted_gain_less_the_guards():
    assert scored("speed") == 0
    assert scored("reachable", functions=90, code_bytes=3000) == pytest.approx(10.5, abs=0.1)
    assert scored("time=1, size=2", seconds=1.0, code_bytes=2000) == pytest.approx(-69.3, abs=0.1)
    assert scored("size", guarded=2) == pytest.approx(-5)
    assert scored("size=1,guard=0", guarded=2) == 0
    assert scored("size", code_bytes=1, difference="crashed") == scored("memory=1", peak_bytes=None) == fitness.WORST


@pytest.mark.parametrize("text", ["fast", "time", "time=-1", "time=nan", "time=0", "guard=1", "", "speed=1"])
def test_a_bad_goal_is_refused(text):
    with pytest.raises(ValueError, match="the fitness"):
        fitness.parse_goal(text)


def test_the_pareto_front_has_what_nothing_beats():
    assert fitness.pareto_front([(1, 3), (2, 2), (2, 3), (3, 1), (3, 1)]) == [True, True, False, True, True]


def test_a_policy_is_on_only_where_it_is_significantly_better():
    mean = {"speedup": 1.03, "ci_low": 1.01, "ci_high": 1.05, "verdict": "faster", "size": 1.05, "failure": None}
    assert objection("O3", mean, [{"program": "a", "ci_high": 0.98}]) is None
    assert "significantly below" in objection("O3", mean, [{"program": "a", "ci_high": 0.96}])
    assert "not significantly faster" in objection("O3", mean | {"verdict": "no difference"}, [])
    assert "as large" in objection("O3", mean | {"size": 1.2}, [])
    same_speed = mean | {"verdict": "no difference", "binary": 0.98, "ci_low": 0.995}
    assert objection("image", same_speed, []) is None
    assert "not significantly faster" in objection("O3", same_speed, [])
    for change in ({"binary": 1.0}, {"ci_low": 0.98}, {"verdict": "slower"}):
        assert "not significantly faster" in objection("image", same_speed | change, [])
    assert "as large" in objection("Oz", mean, [])
    assert objection("Oz", mean | {"size": 0.96, "ci_low": 0.9}, []) is None
    assert "failed on" in objection("Oz", mean | {"size": 0.96, "failure": "a: crashed"}, [])


def test_a_callee_is_not_forked_beside_its_caller_and_only_sure_gains_count():
    rows = [("1", "f", "g", "call0", 9000), ("2", "g", "h", "call0", 8000), ("3", "f", "h", "call1", 7000)]
    sites = pl.DataFrame(rows, ["site", "caller", "callee", "action", "entries"], orient="row")
    sites = sites.with_columns(invocations=1000)
    assert (plan := plan_call_forks(sites)) == {"f": ["default", "twin", "call0", "call1"]}
    cells = {"site": "f", "fork": range(4), "bucket": 0, "samples": 9, "rejected": 0, "iterations": 1, "segments": 1}
    runs = [pl.DataFrame(cells | {"ticks": [99, 101, 80, last]}) for last in (90, 110, 90)]
    assert call_gains(sites, plan, runs, 1e6)["site", "share"].rows() == [("1", 0.02), ("3", 0)]
