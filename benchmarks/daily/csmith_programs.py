"""Csmith programs of ten functions, its default. Each is kept with its output, which no change of the tuner affects."""

import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.daily.csmith import generate, output_at_end, plain_flags
from compilers.llvm.toolchain import Toolchain
from timing import process
from warehouse.files import key_of, replacing

FUNCTIONS = 10
# Blocks of the default depth, and printing that never runs, would double the time for a third more code.
_SHAPE = ("--max-funcs", str(FUNCTIONS), "--max-block-depth", "3", "--no-hash-value-printf")


@dataclass(frozen=True)
class RandomProgram:
    """`output` is that of the plain -O3 build."""

    source: str
    output: str


def random_program(toolchain: Toolchain, folder: Path, seed: int) -> RandomProgram | None:
    """None if Csmith stops at fewer functions, or the program does not reach its end."""
    if not (path := folder / key_of(_SHAPE, toolchain.identity) / f"{seed}.json").exists():
        made = _made(toolchain, seed)
        with replacing(path) as draft:
            draft.write_text(json.dumps(made and vars(made)))
    fields = json.loads(path.read_text())
    return RandomProgram(**fields) if fields else None


def _made(toolchain: Toolchain, seed: int) -> RandomProgram | None:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        source, exe = generate(Path(scratch), seed, _SHAPE), Path(scratch, "plain")
        text = source.read_text()
        if len(set(re.findall(r"\bfunc_\d+", text))) < FUNCTIONS:
            return None
        output = process.run([toolchain.clang, *plain_flags(), source, "-o", exe]).ok and output_at_end(exe)
        return RandomProgram(text, output) if output else None
