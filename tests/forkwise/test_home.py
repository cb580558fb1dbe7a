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
