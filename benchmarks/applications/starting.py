"""How often `forkwise init` and one workload give a manifest that works, from an unpacked archive."""

import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.tuning.programs import kept
from corpus.catalogue import APPLICATIONS, find_manifests
from corpus.manifest import UPSTREAM, Manifest, load_manifest
from corpus.tree import lay_out
from forkwise.output import print_table
from warehouse import locations


def main() -> None:
    folder = locations.home() / "benchmarks" / "init"
    found = {
        name: kept(folder / f"{name}.json", lambda: _started(load_manifest(path)))  # noqa: B023
        for name, path in find_manifests(APPLICATIONS).items()
    }
    rows = (
        [name, one["system"], one["works"], round(one["seconds"]), one["cause"].partition("\n")[0][-90:]]
        for name, one in found.items()
    )
    print_table(["application", "system", "works", "seconds", "cause"], rows)
    working = [one["seconds"] for one in found.values() if one["works"]]
    print(f"{len(working)} of {len(found)} work, in {statistics.median(working):.0f} s at the median.")


def _started(manifest: Manifest) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        root = lay_out(manifest, Path(scratch, "files"), locations.cache() / "downloads")
        if (root / "inputs.sh").exists():
            subprocess.run(["sh", "inputs.sh", "../common"], cwd=root, check=True)
        shutil.move(root / UPSTREAM, project := root / manifest.name)
        run = manifest.run
        words = ["init", str(project), "--json", "--run", _as_typed(manifest, run.train), "--status", str(run.status)]
        words += ["--server", _as_typed(manifest, run.server)] if run.server else []
        started, env = time.monotonic(), os.environ | {"FORKWISE_HOME": str(Path(scratch, "home"))}
        done = subprocess.run([sys.executable, "-m", "forkwise", *words], env=env, capture_output=True, text=True)
        result = json.loads(done.stdout or "{}")
    cause = "".join(result.get("problems", [done.stderr])[:1])
    return {"works": bool(result.get("works")), "system": result.get("system"), "cause": cause} | {
        "seconds": time.monotonic() - started
    }


def _as_typed(manifest: Manifest, words: tuple[str, ...]) -> str:
    """The workload as a user would type it in the project's own folder."""
    words = words[2:] if words[0] == "env" else words
    command = words[2] if words[:2] == ("sh", "-c") else shlex.join(words)
    command = re.sub(r"'?\{exe\}'?", f"./{Path(manifest.build.exe or '').name}", command)
    return re.sub(r"\b(inputs|work)/", r"../\1/", command).replace(f"{UPSTREAM}/", "")
