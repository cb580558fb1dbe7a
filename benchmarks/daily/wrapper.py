"""What `forkwise-cc` adds to a call of clang with the same flags."""

import os
import statistics
import subprocess
import sysconfig
import time
from pathlib import Path

from forkwise.output import print_table
from workflows.wrappers import WRAPPERS

_PAIRS = 200
_EMPTY = ("-O2", "-c", "-x", "c", os.devnull, "-o", os.devnull)


def main() -> None:
    rows = []
    for name in WRAPPERS:
        wrapper = str(Path(sysconfig.get_path("scripts"), name))
        direct = subprocess.check_output([wrapper, "--forkwise-command"], text=True).splitlines()
        added = sorted(_milliseconds([wrapper]) - _milliseconds(direct) for _ in range(_PAIRS))
        rows.append([name, statistics.median(added), added[int(0.9 * _PAIRS)]])
    print_table(["wrapper", "added ms, median", "90th percentile"], rows)


def _milliseconds(compiler: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run([*compiler, *_EMPTY], check=True)
    return 1000 * (time.perf_counter() - started)
