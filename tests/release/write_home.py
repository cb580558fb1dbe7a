"""Has a release write a small home, and packs it: `python -m tests.release.write_home CHECKOUT ARCHIVE`.

CHECKOUT is a worktree of the release, and ARCHIVE is tests/release/RELEASE.tar.xz. That also has the corpus, a tuned
folder, an exported knowledge base, and in expected.json what the release itself read from the home.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import platformdirs
import polars as pl

from tests.release import views

# Homes and tuned folders record their paths, so they are written under one that says nothing of the machine.
NEUTRAL = Path("/tmp/forkwise-release")
_PROGRAMS = ("checksum", "sums")
# Each can put a plugin or a library into the tuned folder.
_BINARY_CHOICES = ("forks", "heap", "models", "passes", "pgo", "selects", "versions")
_PACKED = ("home", "corpus", "tuned", "knowledge.json", "expected.json")


def forkwise(checkout, *words):
    env = {f"FORKWISE_{name.upper()}": str(NEUTRAL / name) for name in ("home", "corpus", "cache")}
    env |= {"PYTHONPATH": str(checkout), "DAGSTER_DISABLE_TELEMETRY": "1", "GX_ANALYTICS_ENABLED": "false"}
    command = [sys.executable, "-m", "forkwise", *map(str, words), "--json"]
    return json.loads(subprocess.check_output(command, env=os.environ | env, cwd=checkout))


def prepare(checkout):
    (NEUTRAL / "cache").mkdir(parents=True)
    cache = Path(os.environ.get("FORKWISE_CACHE") or platformdirs.user_cache_path("forkwise"))
    for name in ("toolchains", "native", "packages", "downloads"):
        (cache / name).mkdir(parents=True, exist_ok=True)
        (NEUTRAL / "cache" / name).symlink_to(cache / name)
    for name in _PROGRAMS:
        shutil.copytree(checkout / "tests" / "tiny_corpus" / name, NEUTRAL / "corpus" / name)
    (NEUTRAL / "home").mkdir()
    (NEUTRAL / "home" / "nightly.toml").write_text(
        'format = 1\nat = "30 3 * * *"\ntimezone = "Europe/Vienna"\nbudget = "20m"\ncompilers = ["llvm"]\nlayouts = 6\n'
        'networks = false\nmin_programs = 2\nmax_compile_time = 1.2\nwarn_only = ["noise"]\n'
    )


def tune(checkout, budget):
    # For size, since noise then cannot leave the tuning without a winner.
    options = ["--objective", "size", "--budget", budget, *(f"--without={name}" for name in _BINARY_CHOICES)]
    manifest = NEUTRAL / "corpus" / "sums" / "program.toml"
    return forkwise(checkout, "tune", manifest, "--out", NEUTRAL / "tuned", *options)


def write(checkout):
    forkwise(checkout, "run", "--layouts", 6)
    tune(checkout, "20s")
    evolution = ["--fitness", "size", "--level", "Oz", "--generations", 1, "--population", 4, "--no-rivals"]
    forkwise(checkout, "evolve", *evolution, "--layouts", 6)
    for model in forkwise(checkout, "models", "list"):
        forkwise(checkout, "models", "use", model["id"])
    if tune(checkout, "45s")["winner"] != "tuned":
        sys.exit("error: the tuning found no winner, so its folder would test little. Give it a longer budget.")
    forkwise(checkout, "knowledge", "export", NEUTRAL / "knowledge.json")


def prune(checkout):
    """Also replaces the two paths that are recorded resolved: the cache's, and the working directory."""
    home, native = NEUTRAL / "home", NEUTRAL / "cache" / "native"
    for kind in ("builds", "timings", "profiles"):
        shutil.rmtree(home / "artefacts" / kind, ignore_errors=True)
    for path in home.glob("warehouse/tables/validation_runs/*/*.parquet"):
        neutral = pl.col("policy_file").str.replace(str(native.resolve()), str(native), literal=True)
        pl.read_parquet(path.read_bytes()).with_columns(neutral).write_parquet(path)
    with closing(sqlite3.connect(home / "dagster" / "history" / "runs.db", isolation_level=None)) as history:
        history.execute("UPDATE runs SET run_body = replace(run_body, ?, ?)", (str(checkout), str(NEUTRAL)))
        history.execute("VACUUM")


def record(checkout):
    def sql(query):
        return forkwise(checkout, "sql", query)

    columns = {view: list(types) for view, types in views.columns(sql).items()}
    rows, latest = views.rows(sql, columns), forkwise(checkout, "flags", "--model", "latest")
    forkwise(checkout, "report")
    expected = {
        "columns": columns,
        "views": {view: views.summary(texts) for view, texts in rows.items()},
        "models": forkwise(checkout, "models", "list"),
        "latest": {name: latest[name] for name in ("on", "off", "card")},
    }
    (NEUTRAL / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


def pack(checkout, target):
    private = [f"{path}/".encode() for path in (Path.home(), sys.prefix)] + [bytes(checkout)]

    def checked(member):
        if member.name.endswith(".lock"):
            return None
        if member.isfile():
            data = (NEUTRAL / member.name).read_bytes()
            if data.startswith((b"\x7fELF", b"!<arch>")):
                sys.exit(f"error: {member.name} is a binary. Leave it out in prune().")
            if member.name.endswith(".parquet"):
                data = repr(pl.read_parquet(data).rows()).encode()
            if any(path in data for path in private):
                sys.exit(f"error: {member.name} has a path of this machine. Replace it in prune().")
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    with tarfile.open(target, "w:xz") as archive:
        for name in _PACKED:
            archive.add(NEUTRAL / name, name, filter=checked)


def main():
    checkout, target = (Path(word).resolve() for word in sys.argv[1:])
    if NEUTRAL.exists():
        sys.exit(f"error: {NEUTRAL} is there already. Remove it.")
    prepare(checkout)
    write(checkout)
    prune(checkout)
    record(checkout)
    pack(checkout, target)


if __name__ == "__main__":
    main()
