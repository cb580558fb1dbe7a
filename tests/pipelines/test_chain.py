"""The whole chain over the tiny corpus, with the real compiler."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import duckdb
import polars as pl

from learning.validation import CANDIDATES, HELD_OUT, WITHOUT_BRANCH
from warehouse.store import open_store
from workflows.chain.last_run import unchanged_result

PROGRAMS = ["blur", "checksum", "sums"]


def timings(session):
    kinds = ("artefacts/timings/*/seconds", "warehouse/tables/validation_runs/*/*.parquet")
    return {path: path.stat().st_mtime_ns for kind in kinds for path in session.home.glob(kind)}


def test_every_program_is_validated_with_a_model_that_never_saw_it(finished):
    rows = finished.sql(
        "SELECT DISTINCT program, outputs_match, pairs, ci_low <= ci_high AS ordered FROM validations ORDER BY 1"
    )
    assert rows == [{"program": name, "outputs_match": True, "pairs": 16, "ordered": True} for name in PROGRAMS]
    used = "SELECT DISTINCT program, held_out FROM validation_runs JOIN stored.plugins p ON policy_file = p.policy"
    assert finished.sql(f"{used} ORDER BY 1") == [{"program": name, "held_out": [name]} for name in PROGRAMS]


def test_observations_say_where_they_come_from(finished, toolchain):
    rows = finished.sql("SELECT DISTINCT compiler, heuristic, toolchain, flags FROM observations ORDER BY 2")
    common = {"compiler": "llvm", "toolchain": toolchain.name, "flags": "-O3 -Wall -Wextra -Werror"}
    assert rows == [common | {"heuristic": name} for name in ("nest", "peel", "unroll", "version")]
    query = "SELECT file, line, features['num_float_reductions'] AS sums FROM sites WHERE function = 'energy'"
    assert finished.sql(f"{query} AND heuristic = 'unroll'") == [{"file": "blur.c", "line": 19, "sums": 1}]


def test_a_second_run_measures_nothing_again(finished):
    before = timings(finished)
    found = finished.json("run")
    assert [row["program"] for row in found["programs"]] == PROGRAMS
    assert found["geomean"]["programs"] == 3
    assert "Speedups" in Path(found["report"]).read_text()
    assert before
    assert timings(finished) == before
    card = finished.json("flags", "--model", "latest")["card"]
    assert card["data"][0]["programs"] >= 2
    assert [row["policy"] for row in card["held_out"]["breakdown"]] == [WITHOUT_BRANCH, HELD_OUT]


def test_with_if_stale_no_job_runs_until_something_changes(copied):
    found, runs = copied.json("run"), len(copied.dagster_runs())
    assert copied.json("run", "--if-stale") == found
    assert len(copied.dagster_runs()) == runs
    with patch.dict(os.environ, copied.env):
        settings = dict.fromkeys(("layouts", "jvm_pairs", "repeats", "seed"))
        assert unchanged_result(open_store(copied.home), "quick", settings)
        assert not unchanged_result(open_store(copied.home), "quick", settings | {"seed": 1})
        with (copied.corpus / "blur" / "blur.c").open("a") as source:
            source.write("int added;\n")
        assert not unchanged_result(open_store(copied.home), "quick", settings)


def test_bad_programs_are_bad_rows_and_the_others_go_on(session):
    bad = {
        "crashes": ("int main(void) { __builtin_trap(); }", "", "crashed with signal"),
        "hangs": ("int pause(void); int main(void) { pause(); }", "timeout = 0.5\n", "was still running"),
        "varies": (
            '#include <stdio.h>\nint getpid(void); int main(void) { printf("%d", getpid()); }',
            "",
            "different output",
        ),
        "broken": ("int main(void) { return nope; }", "", "undeclared identifier 'nope'"),
        "unknown": ("", "timeuot = 3\n", "Did you mean 'timeout'"),
        "malformed": ("", "[[[", "is not valid TOML"),
        "forged": ("", f'[source]\narchive = "main.c"\nsha256 = "{"0" * 64}"\n', "sha256"),
        "folder": ("int main(void) { return 0; }", 'outputs = ["results"]\n', "names the folder 'results'"),
        "markup": ("#error <script>alert(1)</script> [bold]", "", "<script>alert(1)</script> [bold]"),
    }
    for name, (source, manifest, _) in bad.items():
        shutil.move(session.program(name, source, manifest).parent, session.corpus)
    shutil.move(session.program("loopless", "int main(void) { return 0; }").parent, session.corpus)
    shutil.rmtree(session.corpus / "sums")
    (session.corpus / "folder" / "results").mkdir()

    done = session.forkwise("run", "--layouts", 6, "--repeats", 1, "--json")
    found = json.loads(done.stdout)
    assert [row["program"] for row in found["programs"]] == ["blur", "checksum", "loopless"]
    errors = {row["program"]: row["error"] for row in session.sql("FROM programs WHERE status = 'failed'")}
    assert sorted(errors) == sorted(bad)
    for name, (_, _, cause) in bad.items():
        assert cause in errors[name]
        assert str(session.corpus / name / "program.toml") in errors[name]
        assert f"{name} was left out" in done.stderr
    page = Path(found["report"]).read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page

    stored = session.sql("SELECT count(*) AS n FROM observations WHERE program = 'blur'")
    for manifest in session.corpus.glob("*/program.toml"):
        manifest.write_text("name = ")
    assert "blur/program.toml: is not valid TOML" in session.forkwise("run", status=1).stderr
    assert session.sql("SELECT count(*) AS n FROM observations WHERE program = 'blur'") == stored != [{"n": 0}]


def test_a_killed_run_leaves_a_warehouse_that_opens_and_the_next_goes_on(session):
    shutil.rmtree(session.corpus / "sums")
    for stage in ("artefacts/builds/*", "artefacts/timings/*/seconds", "artefacts/models/*"):
        command = session.command("run", "--layouts", 6)
        with subprocess.Popen(command, env=session.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while not any(session.home.glob(stage)):
                assert run.poll() is None
                time.sleep(0.02)
            os.kill(run.pid, signal.SIGKILL)
        assert session.sql("SELECT count(*) AS n FROM programs") == [{"n": 2}]
    measured = timings(session)
    assert [row["program"] for row in session.json("run", "--layouts", 6, "--repeats", 1)["programs"]] == PROGRAMS[:2]
    assert measured.items() <= timings(session).items()
    # A plain client sees the run's last stage.
    with duckdb.connect(session.home / "warehouse" / "warehouse.duckdb", read_only=True) as database:
        assert database.sql("SELECT count(DISTINCT program) FROM validations").fetchall() == [(2,)]


# Of 100 calls with 0 to 99, the first branch holds in 25.
COUNTED = """
volatile int sink;
void quarter(int x) { if (x % 4 == 0) sink = x; }
int main(int argc, char **argv) { for (int i = 0; i < 100; i++) quarter(i); return STATUS; }
"""


def test_the_breakdown_times_true_weights_and_pgo_and_learns_from_counted_programs(copied):
    for name, status in (("suite", "0"), ("failing", "3")):
        manifest = copied.program(name, COUNTED.replace("STATUS", status), '[learning]\nrole = "counted"\n')
        shutil.move(manifest.parent, copied.corpus)
    command = [sys.executable, "-m", "dagster", "job", "execute", "-m", "pipelines.definitions", "-j", "quick"]
    config = {"ops": {"validation_runs": {"config": {"breakdown": True}}}}
    config["resources"] = {"timer": {"config": {"layouts": 6, "repeats": 1}}}
    (copied.folder / "config.yaml").write_text(json.dumps(config))
    done = subprocess.run(
        [*command, "-c", copied.folder / "config.yaml"], env=copied.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-4000:]

    # Both workloads of a counted program are counted, and it is neither forked nor timed.
    query = "SELECT executions, taken FROM branches WHERE function = 'quarter' AND kind = 'branch'"
    assert copied.sql(query) == [{"executions": 200, "taken": 50}]
    (failure,) = copied.sql("SELECT name, error FROM programs WHERE status = 'failed'")
    assert failure["name"] == "failing"
    assert "exited with status 3" in failure["error"]
    assert copied.sql("SELECT program FROM branch_quality WHERE role = 'counted' GROUP BY 1") == [{"program": "suite"}]
    timed = copied.sql("SELECT policy, list(program) AS names FROM validations WHERE outputs_match GROUP BY 1")
    assert {row["policy"]: sorted(row["names"]) for row in timed} == dict.fromkeys(CANDIDATES, PROGRAMS)

    found = copied.json("flags", "--model", "latest")
    card = found["card"]
    assert [row["policy"] for row in card["held_out"]["breakdown"]] == list(CANDIDATES)
    assert ("branch" in found["on"]) == ("branch" not in card["off"])
    assert card["held_out"]["real_programs"]["policy"] == (WITHOUT_BRANCH if card["off"] else HELD_OUT)
    page = (copied.home / "reports" / "report.html").read_text()
    assert all(text in page for text in ("clang PGO", "true weights", "predicted class", "mutual information"))


def corrupt(session, table, **fault):
    for path in session.tables.current_files(table):
        pl.read_parquet(path, glob=False).with_columns(**fault).write_parquet(path)


def test_a_broken_contract_stops_the_run(copied):
    corrupt(copied, "baselines", seconds=-1.0)
    done = copied.forkwise("run", status=1)
    assert "baselines_schema" in done.stderr
    assert "sites:" not in done.stderr
