"""What timing and forking cost a function, as in Figure 8 of the compilation forking paper."""

import os
import random
import statistics
import subprocess
import tempfile
from pathlib import Path

from compilers.llvm.compiler import COMPILER as LLVM
from compilers.llvm.plans import Plan, read_log
from compilers.llvm.plugins import measuring_plugin
from compilers.native import shared_cache
from compilers.timer import runtime
from forkwise.output import print_table
from learning.forking import DEFAULT

_SOURCE = Path(__file__).with_suffix(".c")
_RUNS = 21
_FORKS = {"timestamps": 1, "+ outliers and counts": 1, "2 forks": 2, "10 forks": 10, "48 forks": 48}
# The real timer, with its bookkeeping replaced by nothing.
_TIMESTAMPS_ONLY = """
#define forkwise_record unused_record
#include "forkwise_timer.c"
#undef forkwise_record
PROBE void forkwise_record(void) {}
"""


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        rows = [row for function in ("fib", "sum") for row in _measure(function, Path(scratch, function))]
    print_table(["function", "build", "ns a call", "time", "code size"], rows)


def _measure(function: str, scratch: Path) -> list[list[str]]:
    library = runtime.timer_library(LLVM.toolchain, shared_cache())
    counting = _build(scratch / "count", Plan("count"), library)
    (site,) = (record["site"] for record in read_log(counting.parent) if record["function"] == function)
    (scratch / "bare.c").write_text(_TIMESTAMPS_ONLY)
    exes = {"plain": _build(scratch / "plain", None, library)}
    for name, forks in _FORKS.items():
        timer = scratch / "bare.c" if name == "timestamps" else library
        exes[name] = _build(scratch / name, Plan("function", sites={site: [DEFAULT] * forks}), timer)

    times: dict[str, list[float]] = {name: [] for name in exes}
    chance = random.Random(0)
    with shared_cache().cores.all(use="one"):
        for _ in range(_RUNS):
            for name in chance.sample(list(exes), len(exes)):
                times[name].append(float(subprocess.check_output([exes[name], function])))
    median = {name: statistics.median(values) for name, values in times.items()}
    size = {name: _code_bytes(exe, function) for name, exe in exes.items()}
    return [
        [
            function,
            name,
            f"{median[name]:.0f}",
            f"{median[name] / median['plain']:.2f}",
            f"{size[name] / size['plain']:.1f}",
        ]
        for name in exes
    ]


def _build(folder: Path, plan: Plan | None, timer: Path) -> Path:
    toolchain = LLVM.toolchain
    folder.mkdir(parents=True)
    command: list[str | Path] = [toolchain.clang, "-O3", "-Wall", "-Werror", "-fuse-ld=lld", "-pthread", _SOURCE, timer]
    command += ["-I", runtime.SOURCE.parent, "-o", folder / "program"]
    if plan:
        command.append(f"-fpass-plugin={measuring_plugin(toolchain, shared_cache())}")
    subprocess.run(command, env=os.environ | (plan.write(folder, _SOURCE.parent) if plan else {}), check=True)
    return folder / "program"


def _code_bytes(exe: Path, function: str) -> int:
    """The function and its forks."""
    listing = subprocess.check_output([LLVM.toolchain.tool("llvm-nm"), "-S", exe], text=True)
    rows = [row for row in map(str.split, listing.splitlines()) if len(row) == 4 and row[2] in "tT"]
    return sum(int(size, 16) for _, size, _, name in rows if name == function or name.startswith("forkwise."))
