"""Builds the pass plugins: those that measure, count branches, inline and apply tuning, and one for each policy."""

import functools
from collections.abc import Sequence
from pathlib import Path

from compilers.llvm.toolchain import Toolchain
from compilers.native import WARNINGS, BuildCache, digest, files_in
from compilers.runtime.library import HEADER as RUNTIME_HEADER
from compilers.timer.runtime import HEADER as TIMER_HEADER
from timing.process import in_parallel

SOURCES = Path(__file__).parent / "plugin"
NETWORK_HEADER = Path(__file__).parents[1] / "export" / "forkwise_network.h"
_FLAGS = ("-std=c++17", "-O2", "-fPIC", "-fno-exceptions", "-fvisibility-inlines-hidden", *WARNINGS)
_COMMON_HEADERS = (
    *(f"Analysis/{name}" for name in ("BlockFrequencyInfo", "LoopInfo", "PostDominators", "ScalarEvolution")),
    *(f"IR/{name}" for name in ("IRBuilder", "InstIterator", "IntrinsicInst", "Module")),
    *("Passes/PassBuilder", "Support/JSON", "Transforms/Utils/Cloning", "Transforms/Utils/LoopUtils"),
    "Transforms/Utils/ScalarEvolutionExpander",
)
# The folders that each plugin is linked from, and those whose headers a folder includes.
_LOOPS = ("common", "nests", "versions")
_PARTS = {
    "measure": (*_LOOPS, "calls", "measure"),
    "profile": ("branches", "profile"),
    "policy": (*_LOOPS, "branches", "policy"),
    "tuned": (*_LOOPS, "calls", "tuned"),
    "inline": ("calls", "inline"),
    "calls": ("calls",),
    **dict.fromkeys(_LOOPS, _LOOPS),
    "branches": ("branches",),
}


@functools.cache
def code_key(part: str) -> str:
    """A hash of the sources of the "measure", "profile", "tuned", "inline" or "policy" plugin."""
    return digest(*_FLAGS, *_headers(part), *_sources(part))


def measuring_plugin(toolchain: Toolchain, build_cache: BuildCache, part: str = "measure") -> Path:
    name = f"{part}-{digest(toolchain.identity, code_key(part))}.so"
    return build_cache.made(name, lambda target: link_plugin(toolchain, build_cache, part, [], target))


def link_plugin(toolchain: Toolchain, build_cache: BuildCache, part: str, models: Sequence[Path], target: Path) -> None:
    objects = in_parallel(lambda source: _compiled(toolchain, build_cache, source), _sources(part))
    # With -Bsymbolic, two plugins in one compiler do not call each other's copies of the common code.
    command: list[str | Path] = [toolchain.plugin_compiler, "-shared", "-fuse-ld=lld", "-Wl,-Bsymbolic-functions"]
    build_cache.run([*command, *objects, *models, "-o", target], "link the plugin")


def _sources(part: str) -> list[Path]:
    return files_in(*(SOURCES / folder for folder in _PARTS[part]), suffixes=[".cpp"])


def _headers(part: str) -> list[Path]:
    return [
        TIMER_HEADER,
        *([NETWORK_HEADER] if "calls" in _PARTS[part] else []),
        *([RUNTIME_HEADER] if part == "tuned" else []),
        *files_in(*{SOURCES / folder for folder in ("common", *_PARTS[part])}, suffixes=[".h", ".def"]),
    ]


def _compiled(toolchain: Toolchain, build_cache: BuildCache, source: Path) -> Path:
    key = digest(toolchain.identity, *_FLAGS, source, *_headers(source.parent.name))

    def make(target: Path) -> None:
        headers = "-include-pch", _precompiled(toolchain, build_cache), "-I", SOURCES, "-I", TIMER_HEADER.parents[1]
        _compile(toolchain, build_cache, *headers, "-c", source, "-o", target)

    return build_cache.made(f"{source.stem}-{key}.o", make)


def _precompiled(toolchain: Toolchain, build_cache: BuildCache) -> Path:
    """Reading LLVM's headers is most of the time that a source takes."""
    text = "".join(f"#include <llvm/{name}.h>\n" for name in _COMMON_HEADERS)
    name = f"llvm-{digest(toolchain.identity, str(toolchain.include), *_FLAGS, text)}"

    def write(target: Path) -> None:
        target.write_text(text)

    def make(target: Path) -> None:
        words = "-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp", "-c", "-x", "c++-header"
        _compile(toolchain, build_cache, *words, build_cache.made(f"{name}.h", write), "-o", target)

    return build_cache.made(f"{name}.pch", make)


def _compile(toolchain: Toolchain, build_cache: BuildCache, *words: str | Path) -> None:
    command: list[str | Path] = [toolchain.plugin_compiler, *_FLAGS, "-frtti" if toolchain.has_rtti else "-fno-rtti"]
    build_cache.run([*command, "-isystem", toolchain.include, *words], f"build the plugin with {toolchain.name}")
