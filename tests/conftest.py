import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest

from benchmarks.daily.tools import installed
from compilers.llvm.toolchain import PACKAGES
from compilers.native import shared_cache
from compilers.policy_file import CARD_FILE, POLICY_FILE, PolicyModel, write_policy
from compilers.registry import COMPILERS
from tests import launcher
from warehouse.files import key_of
from warehouse.store import open_store
from workflows import releases

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
os.environ["GX_ANALYTICS_ENABLED"] = "false"
# PyTorch's threads otherwise spin while they wait for a core that the other worker has.
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"

ROOT = Path(__file__).parents[1]
TINY_CORPUS = ROOT / "tests" / "tiny_corpus"


def pytest_addoption(parser):
    parser.addoption("--llvm", help="Install this version, such as 19, and test with it.")


def pytest_configure(config):
    if version := config.getoption("--llvm"):
        os.environ["FORKWISE_LLVM"] = str(installed(*(f"{package}={version}" for package in PACKAGES)))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one worker, and the long runs of the chain start first."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("finished" if "finished" in item.fixturenames else item.path.name))
    items.sort(key=lambda item: item.path.parent.name != "pipelines")


@pytest.fixture(scope="session")
def toolchain():
    return COMPILERS["llvm"].toolchain


@pytest.fixture(scope="session")
def graal():
    return COMPILERS["graal"].toolchain


@pytest.fixture(scope="session")
def build_cache():
    return shared_cache()


@dataclass
class Session:
    """A user with a home and a corpus of their own."""

    folder: Path

    @property
    def home(self):
        return self.folder / "home"

    @property
    def corpus(self):
        return self.folder / "corpus"

    @property
    def env(self):
        ours = {"FORKWISE_HOME": str(self.home), "FORKWISE_CORPUS": str(self.corpus)}
        return {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"} | ours

    @property
    def tables(self):
        return open_store(self.home).tables

    def command(self, *words):
        return [sys.executable, "-m", "forkwise", *map(str, words)]

    def forkwise(self, *words, status=0, env=None):
        done = launcher.forkwise(list(map(str, words)), self.env | (env or {}), ROOT, timeout=900)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stdout + done.stderr
        return done

    @contextmanager
    def started(self, *words):
        """The command in the background. What it leaves running is ended with it."""
        with subprocess.Popen(self.command(*words), env=self.env, cwd=ROOT) as process:
            try:
                yield process
            finally:
                with suppress(psutil.Error):
                    for member in (leader := psutil.Process(process.pid), *leader.children(recursive=True)):
                        with suppress(psutil.Error):
                            member.kill()

    def promote(self, action):
        """Put a policy that always takes this action into use. Returns its release."""

        def write(folder):
            write_policy(folder / POLICY_FILE, [PolicyModel("unroll", [action], 0.0)])
            (folder / CARD_FILE).write_text("{}")

        store = open_store(self.home)
        store.artefacts.ensure(releases.KIND, release := key_of(action), write)
        with patch.dict(os.environ, self.env):
            releases.switch(store, "llvm", "trained", "promoted", release, "a test")
        return release

    def dagster_runs(self):
        from dagster import DagsterInstance

        with DagsterInstance.from_config(str(self.home / "dagster")) as instance:
            return instance.get_runs()

    def json(self, *words, **options):
        return json.loads(self.forkwise(*words, "--json", **options).stdout)

    def sql(self, query):
        return self.json("sql", query)

    def program(self, name, source, manifest=""):
        """Write a one-file program outside the corpus. `manifest` continues its [run] table."""
        folder = self.folder / name
        folder.mkdir()
        (folder / "main.c").write_text(source)
        text = f'name = "{name}"\n[build]\nsources = ["main.c"]\n[run]\ntrain = ["{{exe}}"]\nvalidate = ["{{exe}}"]\n'
        (folder / "program.toml").write_text(text + manifest)
        return folder / "program.toml"


def _session(folder):
    shutil.copytree(TINY_CORPUS, folder / "corpus")
    return Session(folder)


@pytest.fixture
def session(tmp_path, toolchain):
    return _session(tmp_path)


@pytest.fixture(scope="session")
def finished(tmp_path_factory, toolchain):
    """A session in which Dagster's own command has run the whole chain over the tiny corpus."""
    session = _session(tmp_path_factory.mktemp("finished run [é]"))
    command = [sys.executable, "-m", "dagster", "job", "execute", "-m", "pipelines.definitions", "-j", "quick"]
    done = subprocess.run(command, env=session.env, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr[-4000:]
    return session


@pytest.fixture
def copied(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path / "copy", symlinks=True)
    return Session(tmp_path / "copy")
