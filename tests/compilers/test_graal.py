"""The plug-in, in the real Graal."""

import os
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from compilers.errors import ToolchainError
from compilers.graal import plugin, toolchain
from compilers.graal.builds import MEASURING
from compilers.graal.features import loop_features
from compilers.graal.log import read_log
from compilers.graal.policy import SHIPPED, policy_jar
from compilers.graal.releases import RELEASES
from compilers.policy_file import POLICY_FILE, PolicyModel, read_policy, write_policy
from compilers.timer import timings
from learning.heuristics.graal import GRAAL_UNROLL
from learning.models import Examples, Settings, fit
from warehouse import locations

NAMES = list(loop_features())
# Each loop is then compiled in its own method, whatever the timing.
APART = [
    *MEASURING,
    "-XX:-UseOnStackReplacement",
    "-XX:CompileCommand=dontinline,*::fork_*",
]


@pytest.fixture(scope="module", params=RELEASES)
def graal(request):
    return toolchain.install(locations.cache(), RELEASES[request.param])


@pytest.fixture(scope="module")
def java(graal, build_cache, tmp_path_factory):
    classes = tmp_path_factory.mktemp("classes")
    compiled = plugin.javac(graal, *plugin.WARNINGS, "-d", classes, Path(__file__).with_name("Awkward.java"))
    assert compiled.ok, compiled.output
    expected = {}

    def run(part, *flags, policy=None):
        """Checks the output against the stock JVM's, and returns the plug-in's log."""
        program, folder = ["-cp", classes, "Awkward", part], tmp_path_factory.mktemp("run") / "log"
        if part not in expected:
            expected[part] = subprocess.check_output([graal.java, *program], text=True)
        jar = policy_jar(graal, build_cache, policy) if policy else plugin.plugin_jar(graal, build_cache)
        command = [graal.java, *APART, *plugin.jvm_flags(graal, build_cache, jar), *flags, *program]
        env = os.environ | timings.environment(folder, 0)
        done = subprocess.run(command, env=env, cwd=folder.parent, capture_output=True, text=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, expected[part], "")
        return read_log(folder)

    return run


@pytest.fixture(scope="module")
def forked(java, graal):
    # With Graal's own assertions, which verify the graph after every phase.
    return java("all", *plugin.forking_flags(graal, methods="fork_"), "-esa", "-ea")


def outcomes(log, method):
    return log.compilations.filter(function=f"Awkward.fork_{method}")["outcome"].to_list()


def forks_of(log, method, heuristic):
    sites = log.sites.filter(function=f"Awkward.fork_{method}", heuristic=heuristic)
    return log.forks.filter(site=sites.sort("frequency")["site"][-1])


@pytest.mark.parametrize("method", ["sum", "throwing", "catching", "locked", "surprised", "collected", "recursive"])
def test_forks_keep_the_results_and_all_get_samples(forked, method):
    assert set(outcomes(forked, method)) == {"forked"}
    forks = forks_of(forked, method, "peel")
    assert {"default", "twin"} < set(forks["action"])
    assert forks["samples"].min() > 0


def test_every_factor_is_reached_and_graals_own_is_not_forked_again(forked):
    forks = forks_of(forked, "sum", "unroll")
    changed = forks.filter(~pl.col("action").is_in(["default", "twin"]))
    assert changed["applied"].to_list() == changed["action"].to_list()
    assert sorted([*changed["action"], forks["own"][0]]) == sorted(GRAAL_UNROLL.actions)
    assert forks["own"][0] == "unroll16"


def test_a_method_that_deoptimises_is_forked_again(forked):
    assert len(outcomes(forked, "surprised")) >= 2


def test_the_stopwatch_pauses_for_calls_and_safepoints_only(forked):
    def segments(method):
        return forks_of(forked, method, "peel").select(pl.col("segments").sum() / pl.col("samples").sum()).item()

    assert segments("sum") == 1
    assert segments("catching") >= 5
    # Its only pauses are the safepoints that the collections asked for.
    assert 1 < segments("collected") < 1.01


def test_a_call_far_longer_than_the_others_is_rejected(forked):
    forks = forks_of(forked, "uneven", "peel")
    assert forks["rejected"].sum() >= 20


def test_threads_lose_no_samples(forked):
    forks = pl.concat(forks_of(forked, "sum", heuristic) for heuristic in ("peel", "unroll")).unique("fork")
    # Four threads make 200,000 calls each. A lost addition would also set these two counters apart.
    assert (forks["samples"] + forks["rejected"]).sum() >= 800_000
    assert forks["samples"].to_list() == forks["segments"].to_list()


def test_features_come_from_the_graph_and_the_profile(forked):
    def features(method, heuristic):
        site = forked.sites.filter(function=f"Awkward.fork_{method}", heuristic=heuristic).row(0, named=True)
        return dict(zip(NAMES, site["features"], strict=True)) | site

    early, late = features("sum", "peel"), features("sum", "unroll")
    assert (early["file"], early["line"]) == ("Awkward.java", 13)
    assert (early["loop_LoadIndexed"], late["loop_LoadIndexed"], late["loop_FloatingRead"]) == (1, 0, 1)
    assert (early["is_counted"], early["recurrences"], early["frequency_is_profiled"], early["own_peel"]) == (
        1,
        1,
        1,
        1,
    )
    assert dict(zip(NAMES, early["features"], strict=True))["frequency"] == pytest.approx(204, rel=0.02)
    assert features("locked", "peel")["loop_MonitorEnter"] == 1
    assert features("collected", "peel")["is_counted"] == 0


def test_a_forked_compilation_that_fails_falls_back_and_is_counted(java, graal):
    log = java("sum", *plugin.forking_flags(graal, methods="fork_"), "-XX:JVMCINMethodSizeLimit=3000")
    (row,) = log.compilations.filter(function="Awkward.fork_sum").to_dicts()
    assert (row["outcome"], row["forks"]) == ("fell back", 0)
    assert row["code_bytes"] > 0
    assert "too large" in row["cause"]


def test_a_method_with_enough_samples_is_compiled_again_without_forks(java, graal):
    log = java("settle", *plugin.forking_flags(graal, methods="fork_", settle=200))
    assert outcomes(log, "sum") == ["forked", "settled"]


def test_a_model_replaces_graals_policy_and_may_abstain(java, forked, tmp_path):
    def compiled(model):
        write_policy(tmp_path / POLICY_FILE, [model], "graal")
        log = java("sum", policy=tmp_path / POLICY_FILE)
        return log.compilations.filter(function="Awkward.fork_sum").row(0, named=True)

    def trained(best):
        """It likes one action at this very loop, and none elsewhere."""
        seen = forked.sites.filter(function="Awkward.fork_sum", heuristic="unroll")["features"][0].to_numpy()
        column = NAMES.index("frequency")
        rows = np.repeat([[seen[column]], [0]], 20, axis=0).astype(np.float32)
        targets = np.outer(rows[:, 0] > 0, [action == best for action in GRAAL_UNROLL.actions]).astype(np.float32)
        rows[:20] -= 50
        gain = fit("trees", Examples(rows, ["frequency"], targets, np.ones_like(targets), "regression"), 0, Settings())
        return PolicyModel("unroll", GRAAL_UNROLL.actions, 0.5, {"gain": gain.portable()})

    own, rolled, unrolled = compiled(trained(None)), compiled(trained("unroll1")), compiled(trained("unroll32"))
    assert [row["outcome"] for row in (own, rolled, unrolled)] == ["plain", "decided", "decided"]
    assert rolled["code_bytes"] < own["code_bytes"] < unrolled["code_bytes"]


def test_the_shipped_models_keep_the_results(java):
    assert [model.heuristic for model in read_policy(SHIPPED / POLICY_FILE, "graal")] == ["peel", "unroll"]
    assert set(java("all", policy=SHIPPED / POLICY_FILE).compilations["outcome"]) == {"plain", "decided"}


def test_a_jvm_without_the_plugin_stops(graal, build_cache):
    flags = plugin.jvm_flags(graal, build_cache, plugin.plugin_jar(graal, build_cache))
    done = subprocess.run([graal.java, *flags[3:], "-Xcomp", "-version"], capture_output=True, text=True)
    assert done.returncode != 0
    assert "'forkwise' specified by jvmci.Compiler not found" in done.stdout


@pytest.mark.parametrize(
    ("release", "cause"),
    [
        ('IMPLEMENTOR="Debian"\nJAVA_VERSION="17.0.15"', "is Java 17.0.15 from Debian, which"),
        ('IMPLEMENTOR="Debian"\nJAVA_VERSION="25"', "bin/java is missing"),
        ('IMPLEMENTOR="GraalVM Community"\nJAVA_VERSION="21"\nGRAALVM_VERSION="23.1.0"', "GraalVM 23.1.0 for Java 21"),
        ('IMPLEMENTOR="GraalVM Community"\nJAVA_VERSION="17.0.7"\nGRAALVM_VERSION="23.0.0"', "bin/java is missing"),
    ],
)
def test_another_jdk_is_refused_by_name(tmp_path, release, cause):
    (tmp_path / "release").write_text(release)
    with pytest.raises(ToolchainError, match=f"GRAALVM_HOME: .*{cause}"):
        toolchain.find(str(tmp_path), tmp_path)


def test_an_empty_home_counts_as_unset_and_a_variable_chooses_the_release(graal, monkeypatch):
    monkeypatch.setenv("FORKWISE_GRAAL", graal.release.name)
    assert toolchain.find("", locations.cache()) == graal
    monkeypatch.setenv("FORKWISE_GRAAL", "24")
    with pytest.raises(ToolchainError, match="FORKWISE_GRAAL is '24', but must be"):
        toolchain.find("", locations.cache())


@pytest.mark.parametrize(("text", "cause"), [(None, "was not active"), ("forkwise-graal 1\nunit\t0", "cut short")])
def test_a_missing_or_cut_log_is_an_error(tmp_path, text, cause):
    if text:
        (tmp_path / "graal-1.log").write_text(text)
    with pytest.raises(timings.TimingsError, match=cause):
        read_log(tmp_path)


def test_a_policy_for_clang_is_not_taken_for_graal(tmp_path):
    write_policy(tmp_path / POLICY_FILE, [PolicyModel("unroll", ["unroll2"], 0.0)])
    with pytest.raises(ToolchainError, match="it is for llvm, not for graal"):
        read_policy(tmp_path / POLICY_FILE, "graal")
