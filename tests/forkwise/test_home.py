"""Homes and caches with awkward names, or that cannot be written."""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import suppress

import pytest
import requests
from dagster import DagsterInstance

from forkwise.instance import dagster_environment
from warehouse.files import WarehouseError


@pytest.mark.parametrize("name", ["plain", "a [b]", "a*", "a?b", "a%20b #é"])
def test_dagster_finds_its_settings_and_keeps_its_runs_under_any_home(tmp_path, monkeypatch, name):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setenv("FORKWISE_HOME", str(tmp_path / name))
    with DagsterInstance.from_config(dagster_environment()["DAGSTER_HOME"]) as instance:
        assert not instance.telemetry_enabled
    assert (tmp_path / name / "dagster" / "history" / "runs.db").exists()


def test_links_that_others_could_change_are_not_followed(tmp_path, monkeypatch):
    (links := tmp_path / f"forkwise-links-{os.getuid()}").mkdir()
    links.chmod(0o777)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("FORKWISE_HOME", str(tmp_path / "[a]"))
    with pytest.raises(WarehouseError, match="is not yours alone"):
        dagster_environment()


def test_the_ui_and_a_job_use_the_settings_of_a_home_with_brackets(session):
    shared = session.folder / "[a] b?"
    shared.mkdir()
    session.corpus.rename(shared / "corpus")
    session.folder = shared
    session.forkwise("knowledge", "export", shared / "known.json")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with session.started("ui", "--port", port) as ui:
        answer, deadline = None, time.monotonic() + 600
        while answer is None:
            assert ui.poll() is None
            assert time.monotonic() < deadline
            time.sleep(1)
            with suppress(requests.ConnectionError):
                query = {"query": "{instance {info} runsOrError {... on Runs {count}}}"}
                answer = requests.post(f"http://127.0.0.1:{port}/graphql", json=query).json()["data"]
    assert "telemetry:\n  enabled: false" in answer["instance"]["info"]
    assert answer["runsOrError"] == {"count": 1}


def unprivileged(session, words, env):
    """Root writes where it may not, unless it gives up this capability."""
    dropping = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    command = [*dropping, *session.command(*words)]
    return subprocess.run(command, env=session.env | env, capture_output=True, text=True, timeout=600)


@pytest.fixture
def read_only():
    folders = []

    def read_only(folder):
        folder.mkdir(exist_ok=True)
        subprocess.run(["chmod", "-R", "a-w", folder], check=True)
        folders.append(folder)
        return str(folder)

    yield read_only
    for folder in folders:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


def assert_names(variable, done):
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    assert done.stderr.startswith("error: cannot ") and variable in done.stderr, done.stderr


def test_a_read_only_home_can_be_read_and_what_must_write_says_so(session, read_only):
    session.forkwise("knowledge", "export", session.folder / "known.json")
    session.promote("unroll2")
    read_only(session.home)
    for words in (["sql", "FROM promotions"], ["models"], ["flags"], ["clean", "--dry-run"]):
        assert (done := unprivileged(session, words, {})).returncode == 0, done.stderr
    for words in (["run"], ["daemon"], ["models", "rollback"], ["clean"], ["doctor"]):
        assert_names("FORKWISE_HOME", unprivileged(session, words, {}))


def test_a_home_that_cannot_be_made_is_named(session, read_only):
    env = {"FORKWISE_HOME": f"{read_only(session.home)}/new"}
    assert_names("FORKWISE_HOME", unprivileged(session, ["sql", "SELECT 1"], env))


def test_a_read_only_cache_is_named(session, read_only, toolchain):
    env = {"FORKWISE_CACHE": read_only(session.folder / "cache"), "FORKWISE_LLVM": str(toolchain.prefix)}
    for words in (["run"], ["flags"], ["flags", "--compiler", "graal", "--settle", "5"], ["doctor"]):
        assert_names("FORKWISE_CACHE", unprivileged(session, words, env))
