"""Today's code still offers every name of every release. names.py adds the snapshot of a new one."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.release import names

ROOT = Path(__file__).parents[2]
OPTIONAL = {"type": "Int | None", "default": 7}
REQUIRED = {"type": "Int", "required": True}


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    # In a process of its own, since the definitions read the environment when they are imported.
    target = tmp_path_factory.mktemp("names") / "today.json"
    subprocess.run([sys.executable, "-m", "tests.release.names", ROOT, target], cwd=ROOT, check=True, timeout=300)
    return names.read(target)


@pytest.mark.parametrize("section", ["commands", "jobs", "classes", "views", "names"])
@pytest.mark.parametrize("snapshot", names.SNAPSHOTS, ids=lambda path: path.stem)
def test_all_that_a_release_offered_is_still_offered(today, snapshot, section):
    lost = names.losses(names.read(snapshot)[section], today[section])
    assert not lost, "\n".join(lost)


@pytest.mark.parametrize(
    ("then", "now", "loss"),
    [
        ({"runs": OPTIONAL}, {"rounds": OPTIONAL}, "runs is gone"),
        ({"runs": OPTIONAL}, {"runs": OPTIONAL | {"default": 8}}, "runs had the default 7, and has 8"),
        ({"runs": OPTIONAL}, {"runs": OPTIONAL | {"type": "Int"}}, "runs had the type Int | None, and has Int"),
        ({"runs": {"type": "Int"}}, {"runs": REQUIRED}, "runs has become required"),
        ({"ops": {}}, {"ops": {}, "ops.new": REQUIRED}, "ops.new has become required"),
    ],
)
def test_a_name_that_is_dropped_changed_or_newly_required_is_a_loss(then, now, loss):
    assert names.losses({"audit": then}, {"audit": now}) == [f"audit: {loss}"]


def test_a_job_that_is_dropped_is_a_loss():
    assert names.losses({"audit": {}}, {"tune": {}}) == ["audit is gone"]


def test_more_names_and_fewer_requirements_are_no_loss():
    now = {"runs": OPTIONAL, "new": {"type": "group | None"}, "new.runs": REQUIRED}
    assert names.losses({"audit": {"runs": REQUIRED}}, {"audit": now, "check": {"folder": REQUIRED}}) == []
