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
# Csmith writes no switch, so the choices about jump tables would have nothing to act on.
_SWITCH = """\
#define STIR(name, how) __attribute__((noinline, how)) static unsigned name(unsigned x) { \\
  for (unsigned step = 0; step < 300; step++) switch ((x >> 9) % 7) { \\
    case 0: x += step; case 1: x *= 33; break; case 2: x = ~x; break; case 3: x ^= x >> 5; break; \\
    case 4: x -= 77777; break; case 5: x = x / 3 + 999; break; default: x += x << 7; } \\
  return x; }
STIR(stirred, used) STIR(stirred_plainly, optnone)
"""
_END = "platform_main_end("
_CHECK = "if (stirred(crc32_context) != stirred_plainly(crc32_context)) return 1;\n"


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
    return RandomProgram(_SWITCH + fields["source"].replace(_END, _CHECK + _END), fields["output"]) if fields else None


def _made(toolchain: Toolchain, seed: int) -> RandomProgram | None:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        source, exe = generate(Path(scratch), seed, _SHAPE), Path(scratch, "plain")
        text = source.read_text()
        if len(set(re.findall(r"\bfunc_\d+", text))) < FUNCTIONS:
            return None

        def output_at(level: str) -> str | None:
            built = process.run([toolchain.clang, *plain_flags(), level, "-fuse-ld=lld", source, "-o", exe])
            return output_at_end(exe) if built.ok else None

        # An endless loop without effects is undefined. -O3 may delete it, where another build keeps it.
        output = output_at("-O0") and output_at("-O3")
        return RandomProgram(text, output) if output else None
