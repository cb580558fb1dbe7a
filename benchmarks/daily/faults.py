"""Kills runs of the chain at random points. Each time the warehouse must open whole, and the last run must complete."""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from checks.schemas import violations
from forkwise import ROOT
from forkwise.output import print_table
from warehouse.store import Store, open_store
from workflows.chain.stages import STAGES

_KILLS = 50
# Counted from the end of the first stage, and about a quarter of a run, so that the kills move through the chain.
_MOST_SECONDS = 14


def main() -> None:
    chance, stages, completed = random.Random(0), Counter[str](), 0
    with tempfile.TemporaryDirectory(prefix="forkwise-") as home:
        env = os.environ | {"FORKWISE_HOME": home, "FORKWISE_CORPUS": str(ROOT / "tests" / "tiny_corpus")}
        seen: set[Path] = set()
        while stages.total() < _KILLS:
            if stage := _killed(env, completed, chance.uniform(0, _MOST_SECONDS * (1 + stages.total() % 3) / 2)):
                stages[stage] += 1
            else:
                completed += 1
            seen = require_whole(open_store(Path(home)), seen)
        last = json.loads(subprocess.check_output([*_command(completed), "--json"], env=env, stderr=subprocess.DEVNULL))
        require_whole(open_store(Path(home)), seen)
    print_table(["killed after the stage", "times"], stages.most_common())
    print(f"Runs that completed between the kills: {completed}. The last validated {len(last['programs'])} programs.")


def require_whole(store: Store, earlier: set[Path]) -> set[Path]:
    """Every view reads, no row is there twice, and no observations that were stored are lost. Returns their files."""
    for (view,) in store.database.query("SHOW TABLES")[1]:
        store.database.query(f"FROM {view}")
    problems = [problem for stage in STAGES for problem in violations(stage.table, store.tables.read(stage.table))]
    files = set(store.tables.all_files("raw_observations"))
    if problems := problems + [f"{path} is lost" for path in earlier - files]:
        raise SystemExit("\n".join(problems))
    return files


def _command(seed: int) -> list[str]:
    return [sys.executable, "-m", "forkwise", "run", "--layouts", "6", "--seed", str(seed)]


def _killed(env: Mapping[str, str], seed: int, seconds: float) -> str | None:
    """The last stage that it finished, or None if it completed."""
    with subprocess.Popen(_command(seed), env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        assert run.stderr
        first = run.stderr.readline()
        try:
            run.wait(seconds)
        except subprocess.TimeoutExpired:
            run.kill()
        lines = [first, *run.stderr]
    if run.returncode > 0:
        raise SystemExit("".join(lines))
    return [line.partition(":")[0] for line in lines if line.endswith(" s\n")][-1] if run.returncode else None
