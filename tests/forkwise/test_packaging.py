import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
USERS = """
import assets, resources.warehouse
from forkwise.definitions import defs
import checks.mine, forkwise.cli
print(assets.OWNER, resources.warehouse.OWNER, checks.mine.OWNER, defs.resolve_job_def("tune").name)
"""


@pytest.mark.parametrize("start", ["", "import forkwise"])
def test_a_users_folders_and_forkwises_of_the_same_names_live_in_one_process(session, start):
    """As a module, as a package, and as a folder without __init__.py."""
    for name in ("assets.py", "resources/__init__.py", "resources/warehouse.py", "checks/mine.py", "pipelines.py"):
        (path := session.folder / name).parent.mkdir(exist_ok=True)
        path.write_text("OWNER = 'user'")
    for command, wanted in (
        (["-c", start + USERS], "user user user tune"),
        (["-m", "forkwise", "sql", "SELECT 7"], "7"),
    ):
        done = subprocess.run(
            [sys.executable, *command], cwd=session.folder, env=session.env, capture_output=True, text=True
        )
        assert done.stdout.strip().endswith(wanted), done.stderr


def test_a_resource_class_is_the_same_by_its_short_name_and_in_the_definitions(session):
    script = "from resources.llvm import Llvm; from pipelines.definitions import defs\n"
    script += "assert type(defs.resources['llvm']) is Llvm"
    subprocess.run([sys.executable, "-c", script], cwd=session.folder, env=session.env, check=True)


def test_the_wheel_claims_one_name_and_runs_the_chain_outside_the_checkout(session):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", session.folder], cwd=ROOT, check=True
    )
    installed = session.folder / "site"
    with zipfile.ZipFile(next(session.folder.glob("*.whl"))) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"forkwise"}
        wheel.extractall(installed)
    for name in ("checksum", "sums"):
        shutil.rmtree(session.corpus / name)
    # The editable install would stand in for whatever the wheel lacks.
    script = f"import sys; sys.path = [p for p in sys.path if p != {str(ROOT)!r}]; import forkwise.__main__"
    command = [sys.executable, "-c", script, "run", "--layouts", "6", "--repeats", "1", "--json"]
    done = subprocess.run(command, cwd=installed, env=session.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(json.loads(done.stdout)["programs"]) == 1
    assert (installed / "forkwise/_app/compilers/llvm/shipped/policy.json.xz").exists()
