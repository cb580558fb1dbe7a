"""`forkwise mx`. A script stands in for the user's mx, and answers with results that a real one wrote."""

import json
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from compilers.errors import ToolchainError
from compilers.graal.mx_results import read_results
from corpus.errors import ProgramError
from resources.mx import Mx

RECORDED = Path(__file__).with_name("mx-bench-results.json")
SCRIPT = f"""#!{sys.executable}
import json, os, shutil, sys
json.dump({{"words": sys.argv[1:], "env": dict(os.environ)}}, open("called.json", "w"))
if "tiny:fails" in sys.argv:
    sys.exit("error: no such benchmark")
if "tiny:silent" not in sys.argv:
    shutil.copyfile({str(RECORDED)!r}, sys.argv[sys.argv.index("--results-file") + 1])
"""


@pytest.fixture
def mx(tmp_path):
    (tmp_path / "mx").write_text(SCRIPT)
    (tmp_path / "mx").chmod(0o755)
    return tmp_path / "mx"


def test_mx_runs_where_it_is_told_and_its_results_are_stored_once(session, mx):
    (folder := session.folder / "my suite").mkdir()
    options = "--mx", mx, "--dir", folder, "--env", "JAVA_HOME=/a b=c", "--options", "--env ni-ce"
    env = {"MX_PYTHON": "python3.12", "GRAALVM_HOME": ""}
    done = session.forkwise("mx", "benchmark", "tiny:k", *options, "--json", "--", "-Dn=3; touch x", env=env)
    called = json.loads((folder / "called.json").read_text())
    assert [called["env"].get(name) for name in ("JAVA_HOME", *env)] == ["/a b=c", "python3.12", None]
    assert called["words"][:5] == ["--env", "ni-ce", "benchmark", "tiny:k", "--results-file"]
    assert called["words"][6:] == ["--", "-Dn=3; touch x"]
    assert session.json("mx", "load", RECORDED) == json.loads(done.stdout)
    assert "percentile" in session.forkwise("mx", "load", RECORDED).stdout
    stored = session.sql("SELECT suite, benchmark, metric, value, unit FROM mx_results")
    assert len(stored) == len(json.loads(RECORDED.read_text())["queries"])
    assert {"suite": "tiny", "benchmark": "k", "metric": "time", "value": 1164, "unit": "ms"} in stored


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("tiny:fails", {}, "exited with status 1.*no such benchmark"),
        ("tiny:silent", {}, "wrote no results"),
        ("tiny", {}, "Write SUITE:NAME"),
        ("tiny:k", {"executable": "no-such-mx"}, "no-such-mx was not found"),
        ("tiny:k", {"directory": "/nowhere"}, "is not a folder"),
    ],
)
def test_a_failure_of_mx_names_the_cause(mx, name, change, cause):
    resource = Mx(**{"executable": str(mx), "directory": str(mx.parent)} | change)
    with pytest.raises((ProgramError, ToolchainError), match=f"(?s){cause}"):
        resource.benchmark(name, [], mx.with_name("results.json"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (RECORDED.read_text()[:500], "is not JSON"),
        ("[]", "has no results"),
        (RECORDED.read_text().replace('"metric.value": 1164', '"metric.value": "fast"'), "result 1: metric.value"),
    ],
)
def test_damaged_results_are_refused(tmp_path, text, cause):
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(ProgramError, match=cause):
        read_results(tmp_path / "results.json")


def test_the_suite_starts_a_real_jvm_and_its_rule_reads_the_time(session, graal, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "tiny_java", session.corpus, dirs_exist_ok=True)
    assert session.json("mx", "suite", session.folder / "suite")["benchmarks"] == ["smooth", "tally"]
    suites = []
    stand_in = SimpleNamespace(
        JavaBenchmarkSuite=type("Base", (), {"vmArgs": lambda _, words: words}),
        StdOutRule=lambda pattern, _: pattern,
        add_bm_suite=suites.append,
        java_vm_registry=SimpleNamespace(get_vms=lambda: ["server"]),
    )
    monkeypatch.setitem(sys.modules, "mx_benchmark", stand_in)
    runpy.run_path(str(session.folder / "suite" / "mx.forkwise" / "mx_forkwise.py"))
    (suite,) = suites
    command = [graal.java, *suite.createCommandLineArgs(["tally"], ["-Xmx200m"])]
    done = subprocess.run(command, cwd=suite.workingDirectory(["tally"], []), capture_output=True, text=True)
    assert done.stdout == f"{800 * 400 * 5}\n"
    words = suite.createCommandLineArgs(["tally"], ["--module-path=mine.jar"])
    assert [word for word in words if word.startswith("--module-path")][-1] == "--module-path=mine.jar"
    assert int(re.search(suite.rules(done.stderr, ["tally"], [])[0], done.stderr)["time"]) > 0
