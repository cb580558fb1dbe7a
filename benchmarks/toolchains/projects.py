"""Lays out each program as its user would have it, with a manifest."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from benchmarks.tuning.programs import in_hash_order, run_forkwise, with_role
from corpus.catalogue import APPLICATIONS
from corpus.upstream import pinned
from warehouse import locations

TESTED = 6
_HERE = Path(__file__).parent
_PROGRAMS = tomllib.loads((_HERE / "programs.toml").read_text())
_TOOLS = {"generate": APPLICATIONS / "common" / "generate.py", "png": _HERE / "pgm_to_png.py"}


def names(compiler: str, role: str) -> list[str]:
    """GCC has the applications of the corpus."""
    if compiler == "gcc":
        return list(in_hash_order(with_role(APPLICATIONS, role)))[: TESTED if role == "test" else None]
    return [name for name, stated in _PROGRAMS[compiler].items() if stated.get("role", "train") == role]


def folder_of(compiler: str, name: str) -> Path:
    return locations.home() / "benchmarks" / compiler / name


def manifest_of(compiler: str, name: str) -> Path:
    """For Rust and Java, `forkwise init` writes it."""
    project = folder_of(compiler, name) / name
    if (manifest := project / "forkwise.toml").exists():
        return manifest
    shutil.rmtree(project, ignore_errors=True)
    if compiler != "gcc":
        _start(project, _PROGRAMS[compiler][name])
        return manifest
    shutil.copytree(APPLICATIONS / "common", project.with_name("common"), dirs_exist_ok=True)
    stated = shutil.copytree(APPLICATIONS / name, project) / "program.toml"
    stated.write_text(stated.read_text().replace("[build]", '[build]\ncompiler = "gcc"'))
    return stated.rename(manifest)


def _start(project: Path, stated: dict[str, Any]) -> None:
    downloads = locations.cache() / "downloads"
    shutil.copytree(
        _crate(stated["crate"]) if "crate" in stated else pinned(_HERE, downloads, maven=stated["maven"]), project
    )
    if "release" in stated:
        with (project / "Cargo.toml").open("a") as file:
            print("\n[profile.release]", *stated["release"], sep="\n", file=file)
    tools = "".join(
        f'{name}() {{ {shlex.join([sys.executable, str(path)])} "$@"; }}\n' for name, path in _TOOLS.items()
    )
    work = shutil.copytree(_HERE / "scripts", project / "work")
    subprocess.run(["sh", "-c", tools + stated.get("inputs", "")], cwd=work, check=True)
    words = [word for train, validate in stated["runs"] for word in ("--run", train, "--validate", validate)]
    with tempfile.TemporaryDirectory(prefix="forkwise-") as home:
        if (done := run_forkwise(Path(home), "init", project, *words)).returncode:
            (project / "forkwise.toml").unlink(missing_ok=True)
            raise SystemExit(done.stderr)


def _crate(pin: str) -> Path:
    """Cargo fetches it, and checks its hash."""
    subprocess.run(["cargo", "info", "--quiet", pin], cwd=tempfile.gettempdir(), check=True, stdout=subprocess.DEVNULL)
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    return next(home.glob(f"registry/src/*/{pin.replace('@', '-')}"))
