"""The whole chain over the tiny corpus, with the real compiler."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import polars as pl
import pytest

PROGRAMS = ["blur", "checksum", "sums"]


def timings(session):
    kinds = ("artefacts/timings/*/seconds", "warehouse/tables/validation_runs/*/*.parquet")
    return {path: path.stat().st_mtime_ns for kind in kinds for path in session.home.glob(kind)}


def test_every_program_is_validated_with_a_model_that_never_saw_it(finished):
    rows = finished.sql(
        "SELECT program, outputs_match, pairs, ci_low <= ci_high AS ordered FROM validations ORDER BY 1"
    )
    assert rows == [{"program": name, "outputs_match": True, "pairs": 16, "ordered": True} for name in PROGRAMS]
    used = "SELECT DISTINCT program, held_out FROM validation_runs JOIN stored.plugins p ON policy_file = p.policy"
    assert finished.sql(f"{used} ORDER BY 1") == [{"program": name, "held_out": [name]} for name in PROGRAMS]


def test_observations_say_where_they_come_from(finished, toolchain):
    rows = finished.sql("SELECT DISTINCT compiler, heuristic, toolchain, flags FROM observations ORDER BY 2")
    common = {"compiler": "llvm", "toolchain": toolchain.name, "flags": "-O3 -Wall -Wextra -Werror"}
    assert rows == [common | {"heuristic": "peel"}, common | {"heuristic": "unroll"}]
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
    assert finished.json("flags", "--model", "latest")["card"]["data"][0]["programs"] >= 2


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

    done = session.forkwise("run", "--layouts", 6, "--json")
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
    (session.corpus / "blur" / "program.toml").write_text("name = ")
    assert "blur" in {row["program"] for row in session.json("run", "--layouts", 6)["failures"]}
    assert session.sql("SELECT count(*) AS n FROM observations WHERE program = 'blur'") == stored != [{"n": 0}]


def test_a_killed_run_leaves_a_warehouse_that_opens_and_the_next_goes_on(session):
    for stage in ("artefacts/builds/*", "artefacts/timings/*/seconds", "artefacts/models/*"):
        command = session.command("run", "--layouts", 6)
        with subprocess.Popen(command, env=session.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while not any(session.home.glob(stage)):
                assert run.poll() is None
                time.sleep(0.02)
            os.kill(run.pid, signal.SIGKILL)
        assert session.sql("SELECT count(*) AS n FROM programs") == [{"n": 3}]
    measured = timings(session)
    assert [row["program"] for row in session.json("run", "--layouts", 6)["programs"]] == PROGRAMS
    assert measured.items() <= timings(session).items()


@pytest.fixture
def copied(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path / "copy", symlinks=True)
    return type(finished)(tmp_path / "copy")


def corrupt(session, table, **fault):
    for path in session.tables.current_files(table):
        pl.read_parquet(path, glob=False).with_columns(**fault).write_parquet(path)


def test_a_broken_contract_stops_the_run(copied):
    corrupt(copied, "baselines", seconds=-1.0)
    done = copied.forkwise("run", status=1)
    assert "baselines_schema" in done.stderr
    assert "sites:" not in done.stderr
