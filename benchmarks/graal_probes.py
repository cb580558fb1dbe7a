"""What timing and forking cost a method in Graal, as in Figure 8 of the compilation forking paper."""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from compilers.graal import plugin
from compilers.graal.compiler import COMPILER as GRAAL
from compilers.graal.log import read_log
from compilers.native import shared_cache
from compilers.timer import timings
from forkwise.output import print_table

_SOURCE = Path(__file__).with_name("ProbeCost.java")
_RUNS = 3
_BUILDS = {
    "plain": [],
    "timestamps": ["-Dforkwise.copies=1", "-Dforkwise.clockOnly=true"],
    "+ outliers and counts": ["-Dforkwise.copies=1"],
    **{f"{count} forks": [f"-Dforkwise.copies={count}"] for count in (2, 10, 50)},
}


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        compiled = plugin.javac(GRAAL.toolchain, *plugin.WARNINGS, "-d", scratch, _SOURCE)
        assert compiled.ok, compiled.output
        rows = []
        for method in ("fib", "sum"):
            found = {name: _measure(method, flags, Path(scratch)) for name, flags in _BUILDS.items()}
            time, size = found["plain"]
            rows += [[method, name, f"{t:.0f}", f"{t / time:.2f}", f"{s / size:.1f}"] for name, (t, s) in found.items()]
    print_table(["method", "build", "ns a call", "time", "code size"], rows)


def _measure(method: str, flags: list[str], classes: Path) -> tuple[float, int]:
    toolchain, build_cache = GRAAL.toolchain, shared_cache()
    loading = plugin.jvm_flags(toolchain, build_cache, plugin.plugin_jar(toolchain, build_cache))
    forking = [*plugin.forking_flags(toolchain, methods=method), *flags] if flags else []
    # Otherwise main would inline the method, and its forks would not run.
    command = [str(toolchain.java), "-Xbatch", "-XX:-UseOnStackReplacement", *loading, *forking, "-cp", str(classes)]
    times = []
    with build_cache.cores.all(use="one"):
        for seed in range(_RUNS):
            env = timings.environment(folder := Path(tempfile.mkdtemp(dir=classes), "log"), seed)
            times.append(float(subprocess.check_output([*command, _SOURCE.stem, method], env=os.environ | env)))
    sizes = read_log(folder).compilations.filter(function=f"{_SOURCE.stem}.{method}")["code_bytes"]
    return statistics.median(times), sizes[-1]
