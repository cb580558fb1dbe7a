"""The real Native Image builder, with a network deciding its inlining before analysis."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from compilers.inline_policy import InlinePolicy
from learning.inlining.initial_population import ADVICE, initial_network, small_callees
from learning.inlining.networks import constant, logits
from learning.validation import BASELINE
from workflows.catalogue import load_own
from workflows.inlining.evaluator import Candidate
from workflows.inlining.in_builder import BuilderEvaluator
from workflows.inlining.studies import of_job
from workflows.subjects import plain_subjects

TALLY = Path(__file__).parents[1] / "tiny_java" / "tally" / "program.toml"
NEVER = constant(inlines=False)


def test_an_image_that_a_network_decided_stands_alone_and_gives_the_jvms_output(session):
    policy = InlinePolicy(compiler="native-image", networks={"never": NEVER}, levels={"image": "never"})
    (file := session.folder / "policy.json").write_text(policy.model_dump_json())
    image = session.json("image", TALLY, "--out", session.folder / "my image", "--model", file)["image"]
    assert subprocess.check_output([image, "400"], env={}, text=True) == f"{800 * 400 * 5}\n"


def test_a_network_that_refuses_every_call_leaves_more_methods_reachable(session, monkeypatch):
    monkeypatch.setenv("FORKWISE_HOME", str(session.home))
    evaluator = BuilderEvaluator(plain_subjects().of(load_own(TALLY)), "image", ExitStack())
    runs = evaluator.evaluate({"never": Candidate(NEVER, is_counted_only=True)}, "train", 1)
    own, never = sorted(runs, key=lambda run: run["policy"] != BASELINE)
    assert own["asked"] > own["refused"] == 0
    # The other calls may carry a name or a class to reflection.
    assert never["asked"] > never["refused"] > never["asked"] / 2
    assert never["functions"] > 1.02 * own["functions"] > 5000

    calls = evaluator.calls()
    assert 0.1 < calls.answers.mean() < 0.9
    assert len(calls.graphs) == len(calls)
    assert ((logits(initial_network("thesis", calls, 0), calls) > 0) == calls.answers).mean() > 0.75
    nodes, advice = (calls.features[:, calls.names.index(name)] for name in ("callee_nodes", ADVICE))
    assert ((logits(small_callees(calls)[1], calls) > 0) == ((advice > 0) | (nodes <= 14))).all()


def test_the_long_job_evolves_on_one_library_and_holds_four_out(session, monkeypatch):
    monkeypatch.setenv("FORKWISE_HOME", str(session.home))
    monkeypatch.delenv("FORKWISE_CORPUS", raising=False)
    (study,) = of_job(plain_subjects(), "native_image_full")
    assert (len(study.training), len({*study.held_out} - {*study.training}), study.rivals) == (1, 4, True)


@pytest.mark.parametrize(
    ("words", "env", "cause"),
    [
        ([TALLY, "--model", "promoted"], {}, "`forkwise run native_image` evolves one"),
        ([TALLY], {"FORKWISE_GRAAL": "23.0"}, "needs a JDK 25, and not GraalVM CE 23"),
        ([TALLY, "--server", "8001"], {}, "needs an address such as"),
        ([TALLY, "--graphs"], {}, "--graphs only with --server"),
        (["examples/calc/program.toml"], {}, "is not a Java program"),
    ],
)
def test_an_image_that_cannot_be_built_says_why(session, words, env, cause):
    assert cause in session.forkwise("image", *words, "--out", session.folder / "out", status=1, env=env).stderr
