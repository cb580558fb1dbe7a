import ast
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BELOW_RESOURCES = {"reports", "learning", "compilers", "timing", "warehouse", "corpus"}
MAY_IMPORT = {
    "pipelines": {"assets", "checks", "resources"},
    "assets": {"checks", "resources", *BELOW_RESOURCES},
    "checks": {"resources", *BELOW_RESOURCES},
    "resources": BELOW_RESOURCES,
    "reports": {"learning", "warehouse"},
    "learning": set(),
    "compilers": {"timing", "corpus"},
    "timing": {"corpus"},
    "warehouse": set(),
    "corpus": set(),
}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_those_below_it(package):
    nodes = [node for path in (ROOT / package).rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    imported = {name.split(".")[0] for name in names}
    assert imported & {*MAY_IMPORT, "forkwise"} <= MAY_IMPORT[package] | {package}
    assert package != "learning" or not imported & {"dagster", "subprocess"}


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
