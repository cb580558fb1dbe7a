"""The speedup that `forkwise tune` states, beside what hyperfine gives for the two programs, built by hand."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.daily.tools import installed
from benchmarks.tuning.programs import TUNED, kept, real_programs, tuned_afresh
from compilers.llvm.compiler import COMPILER as LLVM
from corpus.manifest import Manifest, load_manifest
from corpus.tree import lay_out
from corpus.units import compile_units
from forkwise.output import print_table
from learning.verdict import shown
from timing.machine import machine
from warehouse import locations

_WINNERS, _BUDGET, _OWN_BUDGET = 8, 100, 45
# hyperfine runs one program many times and then the other, so it is called often, to spread a drift over both.
_CALLS, _RUNS, _HYPERFINE_SECONDS = 12, 3, 30
_OWN = {"sleeping": ("{exe} 40", "{exe} 50"), "two threads": ("{exe} 60 2", "{exe} 70 2")}


def main() -> None:
    folder, found = locations.home() / "benchmarks" / "accuracy", dict[str, Any]()
    # The tuning benchmark does not have these. Only a winner has a stated speedup.
    for name, manifest in list(real_programs().items())[TUNED:]:
        if sum("hyperfine" in result for result in found.values()) < _WINNERS:
            found[name] = _measured(manifest, folder / name, _BUDGET)
    own = {name: _measured(manifest, folder / name, _OWN_BUDGET) for name, manifest in _own_programs(folder)}
    print_table(["program", "stated", "A/A", "pairs", "hyperfine", "difference"], map(_row, (found | own).items()))
    for title, results in (("real programs", found), ("all", found | own)):
        errors = [_error(result) for result in results.values() if "hyperfine" in result]
        sizes = list(map(abs, errors))
        print(
            f"{title}: {len(errors)} with a winner. Mean difference {statistics.mean(errors):+.2%}; in size, mean"
            f" {statistics.mean(sizes):.2%}, median {statistics.median(sizes):.2%}, worst {max(sizes):.2%}."
        )
    halves = [abs(r["halves"][0] / r["halves"][1] - 1) for r in (found | own).values() if "halves" in r]
    print(f"hyperfine's first and second half differ by {statistics.mean(halves):.2%} on average. {machine()}")


def _error(result: Mapping[str, Any]) -> float:
    return float(result["speedup"] / result["hyperfine"] - 1)


def _row(item: tuple[str, Mapping[str, Any]]) -> list[Any]:
    name, result = item
    if "hyperfine" not in result:
        return [name, result["verdict"], None, None, None, None]
    return [name, shown(result), result["control"], result["pairs"], result["hyperfine"], f"{_error(result):+.1%}"]


def _own_programs(folder: Path) -> Iterator[tuple[str, Path]]:
    for name, (train, validate) in _OWN.items():
        (sources := folder / name / "sources").mkdir(parents=True, exist_ok=True)
        for source in ("waiting.c", "digits.c"):
            shutil.copy(Path(__file__).with_name(source), sources)
        build = 'sources = "*.c"\nflags = "-O3 -Wall -Wextra -Werror -pthread"'
        text = f'name = "waiting"\n[build]\n{build}\n[run]\ntrain = "{train}"\nvalidate = "{validate}"\n'
        (sources / "program.toml").write_text(text)
        yield name, sources / "program.toml"


def _measured(manifest: Path, folder: Path, budget: int) -> dict[str, Any]:
    result: dict[str, Any] = kept(folder / "tuning.json", lambda: tuned_afresh(manifest, budget, folder / "tuned")[0])
    if result["winner"] == "tuned":
        result |= kept(folder / "hyperfine.json", partial(_by_hand, load_manifest(manifest), folder / "tuned"))
    return result


def _by_hand(manifest: Manifest, tuned: Path) -> dict[str, Any]:
    """The ratio of the mean times, as hyperfine reports it."""
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        roots = [_build(manifest, Path(scratch, name), folder) for name, folder in (("plain", None), ("tuned", tuned))]
        commands = [_command(manifest, root) for root in roots]
        runs = max(_RUNS, int(_HYPERFINE_SECONDS / _CALLS / sum(map(min, _hyperfine(commands, 2)))))
        calls = [_hyperfine(commands[::step], runs)[::step] for step in (1, -1) * (_CALLS // 2)]

    def ratio(some: Sequence[list[list[float]]]) -> float:
        return sum(sum(plain) for plain, _ in some) / sum(sum(other) for _, other in some)

    return {"hyperfine": ratio(calls), "halves": [ratio(calls[: _CALLS // 2]), ratio(calls[_CALLS // 2 :])]}


def _build(manifest: Manifest, top: Path, tuned: Path | None) -> Path:
    """As a user would: with clang and the manifest's flags, or with the folder's compilers."""
    top.mkdir(exist_ok=True)
    root, build, toolchain = lay_out(manifest, top, locations.cache() / "downloads"), manifest.build, LLVM.toolchain
    cc, cxx = (tuned / "cc", tuned / "c++") if tuned else (toolchain.clang, toolchain.clangxx)
    if build.command:
        flags, libs = " ".join(build.flags), " ".join(build.libs)
        env = {"CC": str(cc), "CXX": str(cxx), "CFLAGS": flags, "CXXFLAGS": flags, "LDLIBS": libs, "LIBS": libs}
        subprocess.run(build.command, shell=True, cwd=root, env=os.environ | env, check=True, capture_output=True)
    else:
        units = compile_units(manifest, root)
        words = [unit.source for unit in units]
        # The C driver takes each file in its own language.
        runtime = ["-lstdc++", "-lm"] * any(unit.cxx for unit in units)
        command = [str(cc), *(words if tuned else [*build.flags, *words, *build.libs, *runtime])]
        subprocess.run([*command, "-o", "program"], cwd=root, check=True, capture_output=True)
    return root


def _command(manifest: Manifest, root: Path) -> str:
    words = (word.replace("{exe}", f"./{manifest.build.exe or 'program'}") for word in manifest.run.validation)
    return f"cd {shlex.quote(str(root))} && exec {shlex.join(words)}"


def _hyperfine(commands: Sequence[str], runs: int) -> list[list[float]]:
    tool = installed("hyperfine=1.20") / "bin" / "hyperfine"
    with tempfile.NamedTemporaryFile() as report:
        options = "--warmup", "1", "--runs", str(runs), "--export-json", report.name
        subprocess.run([str(tool), *options, *commands], check=True, capture_output=True)
        return [result["times"] for result in json.loads(Path(report.name).read_text())["results"]]
