"""From an unpacked archive and one workload, through `forkwise init` and `forkwise tune`, to a confirmed result."""

import json
import math
import re
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.tuning.programs import kept, run_forkwise, trials_of
from corpus.catalogue import APPLICATIONS, find_manifests
from corpus.manifest import UPSTREAM, Manifest, load_manifest
from corpus.tree import lay_out
from forkwise.output import print_table
from learning.verdict import NOT_MEASURED
from timing.machine import machine
from warehouse import locations

_SOURCES = {".c", ".h", ".cc", ".cpp", ".hh", ".hpp"}


def main() -> None:
    folder = locations.home() / "benchmarks" / "init"
    manifests = sorted(
        map(load_manifest, find_manifests(APPLICATIONS).values()), key=lambda m: m.learning.role == "test"
    )
    found = {m.name: kept(folder / f"{m.name}.json", partial(_started, m)) for m in manifests}
    report(dict(sorted(found.items(), key=lambda item: item[1]["lines"])))


def report(found: Mapping[str, Mapping[str, Any]]) -> None:
    def row(name: str, one: Mapping[str, Any]) -> list[object]:
        start, tuning = one["init"], one["tune"]
        first = [name, round(one["lines"], -2), start.get("system"), round(start.get("build_seconds") or 0)]
        if "verdict" not in tuning:
            return [*first, "", "", "", "", (tuning or start)["cause"].partition("\n")[0][-90:]]
        trials = trials_of(tuning)
        figure = f"{tuning['speedup']:.3f}" if tuning["winner"] == "tuned" else tuning["verdict"]
        return [*first, start["budget"], trials, round(60 * trials / tuning["elapsed"]), round(_seconds(one)), figure]

    heads = ["application", "lines", "system", "build, s", "budget", "trials", "a minute", "in all, s", "result"]
    print_table(heads, (row(*item) for item in found.items()))
    print(f"The manifest works for {sum(bool(one['init'].get('works')) for one in found.values())} of {len(found)}.")
    confirmed = (_seconds(one) if _is_confirmed(one["tune"]) else math.inf for one in found.values())
    print(f"A confirmed result takes {statistics.median(confirmed):.0f} s at the median of all.")
    print("Machines:", *{one["machine"] for one in found.values()})


def _seconds(one: Mapping[str, Any]) -> float:
    return float(one["init"]["elapsed"] + one["tune"]["elapsed"])


def _is_confirmed(tuning: Mapping[str, Any]) -> bool:
    return bool(tuning.get("verdict", NOT_MEASURED) != NOT_MEASURED)


def _started(manifest: Manifest) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        root = lay_out(manifest, Path(scratch, "files"), locations.cache() / "downloads")
        if (root / "inputs.sh").exists():
            subprocess.run(["sh", "inputs.sh", "../common"], cwd=root, check=True)
        shutil.move(root / UPSTREAM, project := root / manifest.name)
        lines = sum(file.read_bytes().count(b"\n") for file in project.rglob("*.*") if file.suffix in _SOURCES)
        run, home = manifest.run, Path(scratch, "home")
        words = ["--run", _as_typed(manifest, run.train), "--validate", _as_typed(manifest, run.validation)]
        words += ["--server", _as_typed(manifest, run.server)] if run.server else []
        start, tuning = _called(home, "init", project, *words, "--status", run.status), {}
        if start.get("works"):
            words = ["--budget", start["budget"], "--out", str(Path(scratch, "tuned"))]
            tuning = _called(home, "tune", start["manifest"], *words)
    return {"machine": machine(), "lines": lines, "init": start, "tune": tuning}


def _called(home: Path, *words: object) -> dict[str, Any]:
    started = time.monotonic()
    done = run_forkwise(home, *words)
    result: dict[str, Any] = json.loads(done.stdout or "{}")
    return result | {
        "elapsed": time.monotonic() - started,
        "cause": "".join(result.get("problems", done.stderr.split("error:")[1:])[:1]),
    }


def _as_typed(manifest: Manifest, words: tuple[str, ...]) -> str:
    """The workload as a user would type it in the project's own folder."""
    words = words[2:] if words[0] == "env" else words
    command = words[2] if words[:2] == ("sh", "-c") else shlex.join(words)
    command = re.sub(r"'?\{exe\}'?", f"./{Path(manifest.build.exe or '').name}", command)
    return re.sub(r"\b(inputs|work)/", r"../\1/", command).replace(f"{UPSTREAM}/", "")
