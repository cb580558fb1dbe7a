"""The real Native Image builder, with a network deciding its inlining before analysis."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from compilers.errors import ToolchainError
from compilers.graal import toolchain
from compilers.graal.image import installation
from compilers.graal.releases import GRAALVM_23
from corpus.program import load_program
from learning.inlining.initial_population import initial_network
from learning.inlining.networks import constant, logits
from learning.validation import BASELINE
from warehouse import locations
from workflows.inlining.evaluator import Candidate
from workflows.inlining.in_builder import BuilderEvaluator
from workflows.subjects import plain_subjects

TALLY = Path(__file__).parents[1] / "tiny_java" / "tally" / "program.toml"


def test_a_network_that_refuses_every_call_leaves_more_methods_reachable(session, monkeypatch):
    monkeypatch.setenv("FORKWISE_HOME", str(session.home))
    evaluator = BuilderEvaluator(plain_subjects().of(load_program(TALLY)), "image", ExitStack())
    runs = evaluator.evaluate({"never": Candidate(constant(inlines=False))}, "train", 1)
    own, never = sorted(runs, key=lambda run: run["policy"] != BASELINE)
    assert own["asked"] > own["refused"] == 0
    assert never["asked"] == never["refused"] > 0
    assert never["functions"] > 1.05 * own["functions"] > 5000

    calls = evaluator.calls()
    assert 0.1 < calls.answers.mean() < 0.9
    assert len(calls.graphs) == len(calls)
    assert ((logits(initial_network("thesis", calls, 0), calls) > 0) == calls.answers).mean() > 0.8


def test_the_builder_refuses_the_older_graal(build_cache):
    with pytest.raises(ToolchainError, match="needs a JDK 25, and not GraalVM CE 23"):
        installation.install(toolchain.install(locations.cache(), GRAALVM_23), build_cache)
