"""Nightly retraining. The programs report a time that follows from the size of their code, so no clock decides."""

import shutil
import time
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest
from dagster import DagsterInstance, DagsterRun, DagsterRunStatus

from corpus.errors import ProgramError
from forkwise.instance import dagster_environment
from pipelines.dead_runs import fail_dead_runs
from warehouse.store import open_store
from warehouse.tables import WHOLE
from workflows.nightly.settings import read_settings

# Unrolling its many cold loops by 32 more than doubles its code.
SOURCE = r"""
#include <stdio.h>
extern char etext, __executable_start;
float x[1000];
#define COLD(k) float cold##k(int n) { float s = k; for (int i = 0; i < n; i++) s += x[i]; return s; }
#define TEN(k) COLD(k##0) COLD(k##1) COLD(k##2) COLD(k##3) COLD(k##4) COLD(k##5) COLD(k##6) COLD(k##7) COLD(k##8)
TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) TEN(6)
__attribute__((noinline)) void scale(int *v, int n) { for (int i = 0; i < n; i++) v[i] = v[i] * 3 + 1; }
int v[600];
int main(int argc, char **argv) {
  for (int step = 0; step < 6000; step++) scale(v, 599 + argc);
  int is_large = (char *)&etext - &__executable_start > LIMIT;
  FILE *times = fopen("times", "w");
  fprintf(times, "all\t%d\n", is_large ? LARGE : 100000000);
  fclose(times);
  printf("%d\n", v[7]);
}
"""
SETTINGS = 'layouts = 6\nwarn_only = ["noise", "drift"]\nmin_programs = 1\nmax_compile_time = 100\n'


def add(session, name, large_nanoseconds):
    source = SOURCE.replace("LARGE", str(large_nanoseconds)).replace("LIMIT", "24000")
    shutil.rmtree(session.corpus / name, ignore_errors=True)
    shutil.move(session.program(name, source, 'regions = "times"\n').parent, session.corpus)


def wait_for(daemon, found):
    deadline = time.monotonic() + 800
    while not (result := found()):
        assert daemon.poll() is None
        assert time.monotonic() < deadline
        time.sleep(1)
    return result


def test_the_daemon_measures_new_manifests_refuses_a_worse_challenger_and_promotes_a_better_one(session):
    shutil.rmtree(session.corpus)
    session.corpus.mkdir()
    add(session, "first", 50_000_000)
    champion = session.promote("unroll32")
    (session.home / "nightly.toml").write_text(f'at = "* * * * *"\n{SETTINGS}')

    def nights():
        return session.tables.read("nights").sort("at").to_dicts()

    with session.started("daemon") as daemon:
        worse = wait_for(daemon, nights)[0]
        assert (worse["promoted"], worse["regression"], worse["speedup"]) == (False, True, pytest.approx(0.5))
        assert "first ran more than 3% slower" in worse["reason"]
        assert (session.home / "models" / "promoted").resolve().name == champion
        assert "is using this FORKWISE_HOME" in session.forkwise("daemon", status=1).stderr
        failed = session.forkwise("run", "nightly", "--fail-on-regression", status=1)
        assert "The champion stays: first ran more than 3% slower" in failed.stdout
        add(session, "first", 200_000_000)
        (better,) = wait_for(daemon, lambda: [night for night in nights() if night["promoted"]])
        assert (better["speedup"], better["regression"]) == (pytest.approx(2), False)
    runs = session.dagster_runs()
    assert {"nightly_retraining", "new_manifests"} <= {tag for run in runs for tag in run.tags.values()}

    (in_use,) = (row for row in session.json("models", "list") if row["in_use"])
    assert (in_use["release"], in_use["command"]) == (better["release"], "forkwise run nightly")
    assert session.json("flags")["card"]["command"] == "forkwise run nightly"
    assert champion.startswith(session.json("models", "rollback")["in_use"])
    again = session.json("run", "nightly")
    assert (again["promoted"], again["reason"]) == (False, "the same model was rolled back before")
    assert "first ran more than 3% slower" in Path(again["report"]).read_text().partition('id="nights"')[2]
    assert session.json("models", "rollback") == {"in_use": "shipped"}
    assert "nothing to roll back" in session.forkwise("models", "rollback", status=1).stderr
    assert session.json("models", "use", in_use["id"]) == {"in_use": in_use["id"]}


def test_noise_and_drift_block_a_night_and_a_budget_leaves_programs_for_the_next(copied):
    earlier = dict.fromkeys(["program", "source_key", "site", "scope", "action"], "blur")
    earlier |= {"gain": 0.0, "twin_gap": 0.01, "probe_ticks": 60.0, "measured_at": datetime.fromisoformat("2020-01-01")}
    copied.tables.write("reference_forks", WHOLE, "reference", pl.DataFrame([earlier]))
    for path in copied.tables.current_files("raw_observations"):
        pl.read_parquet(path, glob=False).with_columns(probe_ticks=9000.0).write_parquet(path)
    add(copied, "late", 1)
    night = copied.json("run", "nightly", "--budget", "0.001s")
    assert (night["promoted"], night["release"], "late" in night["waiting"]) == (False, None, True)
    assert "noise: not so: reading the timer takes under 500 ticks" in night["reason"]
    assert "drift: not so: reading the timer takes half to twice as long as before" in night["reason"]


def test_a_killed_run_is_marked_failed_once_nothing_uses_the_home(tmp_path, monkeypatch):
    monkeypatch.setenv("FORKWISE_HOME", str(tmp_path))
    with DagsterInstance.from_config(dagster_environment()["DAGSTER_HOME"]) as instance:
        instance.add_run(DagsterRun("nightly", status=DagsterRunStatus.STARTED))
        fail_dead_runs(instance)
        with open_store(tmp_path).in_use():
            fail_dead_runs(instance, timedelta(days=-1))
        assert not instance.get_runs()[0].is_finished
        fail_dead_runs(instance, timedelta(days=-1))
        assert instance.get_runs()[0].is_failure


def test_a_rollback_passes_over_a_promotion_that_was_cut_short(session):
    first, _ = session.promote("unroll2"), session.promote("unroll3")
    with patch.object(Path, "symlink_to", side_effect=OSError), pytest.raises(OSError):
        session.promote("unroll4")
    assert first.startswith(session.json("models", "rollback")["in_use"])


def test_the_ci_recipe_fails_on_a_regression(session):
    add(session, "app", 200_000_000)
    session.promote("unroll32")
    words = "compare", session.corpus / "app" / "program.toml", "--layouts", 6, "--without", "inline"
    assert session.json(*words)["verdict"] == "slower"
    session.forkwise(*words, "--fail-on-regression", status=1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('at = "at two"', "at is 'at two': needs the five fields of cron"),
        ('budget = "soon"', "budget is 'soon'"),
        ('timezone = "Mars"', "timezone is 'Mars'"),
        ("budjet = 1", "has no key 'budjet'"),
        ("format = 2", "format is 2"),
    ],
)
def test_bad_settings_are_named(tmp_path, monkeypatch, text, cause):
    monkeypatch.setenv("FORKWISE_HOME", str(tmp_path))
    (tmp_path / "nightly.toml").write_text(text)
    with pytest.raises(ProgramError, match=cause):
        read_settings()
