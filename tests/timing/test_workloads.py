"""Workloads as users have them. Shell scripts stand for the programs."""

import os
import random
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from corpus.errors import ProgramError
from corpus.manifest import load_manifest
from timing import environment, process
from timing.paired import paired_rounds
from timing.tree import Tree
from timing.workload import runner

ROOT = Path(__file__).parents[2]
SPIN = f"{sys.executable} -c 'import time\nwhile time.process_time() < 0.3: pass'"


@contextmanager
def running(folder, script, words="{exe}", more=""):
    (top := folder / "program").mkdir(exist_ok=True)
    (exe := folder / "exe").write_text(f"#!/bin/sh\n{script}\n")
    exe.chmod(0o755)
    text = f'name = "p"\n[build]\nsources = "*.c"\n[[run]]\ntrain = "{words}"\nvalidate = "{words}"\n{more}'
    (top / "program.toml").write_text(text)
    with runner(load_manifest(top / "program.toml"), Tree(top, top, folder / "failures")) as found:
        yield found, exe


def has_ended(pid):
    for _ in range(1000):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        threading.Event().wait(0.01)
    return False


def test_every_run_starts_from_the_users_files(tmp_path):
    (tmp_path / "program" / "data" / "deep").mkdir(parents=True)
    for name in ("input", "data/deep/gone", "data/same size"):
        (tmp_path / "program" / name).write_text(name)
    script = """find . | sort; cat "$1" data/deep/gone data/same*; echo more >> "$1"; rm -r data/deep
        touch -r data/same* stamp; printf 'DATA/SAME SIZE' > 'data/same size'; touch -r stamp data/same*
        mkdir cache && touch cache/entry && chmod 500 cache"""
    with running(tmp_path, script, f"{{exe}} {tmp_path}/program/input") as (workloads, exe):
        outcomes = [workloads.run(exe, "train") for _ in range(3)]
    assert outcomes[0].ok
    assert len({outcome.digest for outcome in outcomes}) == 1
    assert (tmp_path / "program" / "input").read_text() == "input"


@pytest.mark.parametrize("script", [f"{SPIN} &", f"setsid {SPIN} &", f"({SPIN} &) | cat"])
def test_the_work_of_a_child_that_nobody_waits_for_counts(tmp_path, script):
    with running(tmp_path, script) as (workloads, exe):
        outcome = workloads.run(exe, "train")
    assert min(outcome.processor_seconds, outcome.seconds) >= 0.29


def test_the_stated_time_includes_waiting(tmp_path):
    with running(tmp_path, "sleep 0.3") as (workloads, exe):
        assert workloads.run(exe, "train").seconds >= 0.3


@pytest.mark.parametrize(("script", "is_parallel"), [(f"{SPIN} & {SPIN}; wait", True), (f"exec {SPIN}", False)])
def test_a_workload_that_could_use_more_cores_is_noticed(tmp_path, script, is_parallel):
    with running(tmp_path, script) as (workloads, exe):
        assert workloads.reference(exe, "train").finished.is_parallel == is_parallel


@pytest.mark.parametrize("ending", ["true", "sleep 600"])
def test_no_daemon_outlives_its_workload(ending):
    daemon = "(env -i setsid sh -c 'echo $$; exec sleep 600 >&- 2>&-' &) | cat"
    finished = process.run(["sh", "-c", f"{daemon}; {ending}"], timeout=3, supervised=True)
    assert finished.timed_out == (ending != "true")
    assert not psutil.pid_exists(int(finished.output))


def test_a_workload_ends_when_forkwise_is_killed(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    command = ["sh", "-c", f"setsid sleep 600 & echo $! > {pipe}; wait"]
    call = f"from timing import process; process.run({command}, supervised=True)"
    with subprocess.Popen([sys.executable, "-c", call], cwd=ROOT) as forkwise:
        daemon = int(pipe.read_text())
        forkwise.kill()
    assert has_ended(daemon)


def test_a_plain_workload_that_eats_memory_is_stopped_and_the_key_is_named(tmp_path):
    hog = f"{sys.executable} -c 'import time; held = b\"x\" * (300 << 20); time.sleep(600)'"
    with (
        running(tmp_path, hog, more="memory = 200") as (workloads, exe),
        pytest.raises(ProgramError, match=r"more memory.*\[run\] memory"),
    ):
        workloads.reference(exe, "train")


def test_a_python_without_pidfd_runs_commands(monkeypatch):
    monkeypatch.delattr(os, "pidfd_open", raising=False)
    assert process.run(["sh", "-c", "exit 3"], supervised=True).status == 3


def test_a_worker_gives_workloads_the_environment_of_home_without_its_secrets(monkeypatch):
    for name, value in {"SETTING": "home", "API_TOKEN": "secret", "DATABASE": "x://me:secret@host"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    sent = environment.shared()
    assert "secret" not in repr(sent.get("API_TOKEN")) + repr(sent.get("DATABASE"))
    for name in ("SETTING", "OMP_NUM_THREADS", "TMPDIR"):
        monkeypatch.setenv(name, "/tmp")
    monkeypatch.setattr(environment, "_adopted", None)
    environment.adopt(sent)
    assert process.run(["sh", "-c", 'echo "$SETTING,$OMP_NUM_THREADS,$TMPDIR"']).output == "home,,/tmp\n"


def test_each_round_has_every_side_in_a_new_order_until_it_fails():
    def run(order, number):
        return [side == "c" and number == 2 for side in order]

    orders = ["".join(found) for found in paired_rounds("abc", run, 12, random.Random(0), bool)]
    assert ["".join(sorted(order)) for order in orders] == ["abc"] * 3 + ["ab"] * 9
    assert {"ab", "ba"} <= set(orders)
