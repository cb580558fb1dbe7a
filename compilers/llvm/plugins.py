"""Builds the pass plugins: those that measure loops, count branches and apply tuning, and one for each policy."""

import functools
from collections.abc import Sequence
from pathlib import Path

from compilers.llvm.toolchain import Toolchain
from compilers.native import WARNINGS, Workshop, digest, files_in
from compilers.process import in_parallel
from compilers.runtime.library import HEADER as RUNTIME_HEADER
from compilers.timer.runtime import HEADER as TIMER_HEADER

SOURCES = Path(__file__).parent / "plugin"
_FLAGS = ("-std=c++17", "-O2", "-fPIC", "-fno-exceptions", "-fvisibility-inlines-hidden", *WARNINGS)
# The folders that each plugin is linked from, and those whose headers a folder includes.
_PARTS = {
    "measure": ("common", "measure"),
    "profile": ("branches", "profile"),
    "policy": ("common", "branches", "policy"),
    "tuned": ("common", "tuned"),
    "common": ("common",),
    "branches": ("branches",),
}


@functools.cache
def code_key(part: str) -> str:
    """A hash of the sources of the "measure", "profile", "tuned" or "policy" plugin."""
    return digest(*_FLAGS, *_headers(part), *_sources(part))


def measuring_plugin(toolchain: Toolchain, workshop: Workshop, part: str = "measure") -> Path:
    name = f"{part}-{digest(toolchain.identity, code_key(part))}.so"
    return workshop.made(name, lambda target: link_plugin(toolchain, workshop, part, [], target))


def link_plugin(toolchain: Toolchain, workshop: Workshop, part: str, models: Sequence[Path], target: Path) -> None:
    objects = in_parallel(lambda source: _compiled(toolchain, workshop, source), _sources(part))
    # With -Bsymbolic, two plugins in one compiler do not call each other's copies of the common code.
    command: list[str | Path] = [toolchain.clangxx, "-shared", "-fuse-ld=lld", "-Wl,-Bsymbolic-functions"]
    workshop.run([*command, *objects, *models, "-o", target], "link the plugin")


def _sources(part: str) -> list[Path]:
    return files_in(*(SOURCES / folder for folder in _PARTS[part]), suffixes=[".cpp"])


def _headers(part: str) -> list[Path]:
    return [
        TIMER_HEADER,
        *([RUNTIME_HEADER] if part == "tuned" else []),
        *files_in(*{SOURCES / folder for folder in ("common", *_PARTS[part])}, suffixes=[".h", ".def"]),
    ]


def _compiled(toolchain: Toolchain, workshop: Workshop, source: Path) -> Path:
    key = digest(toolchain.identity, *_FLAGS, source, *_headers(source.parent.name))
    command: list[str | Path] = [toolchain.clangxx, *_FLAGS, "-frtti" if toolchain.has_rtti else "-fno-rtti"]
    command += ["-isystem", toolchain.include, "-I", SOURCES, "-I", TIMER_HEADER.parents[1], "-c", source]
    return workshop.made(
        f"{source.stem}-{key}.o",
        lambda target: workshop.run([*command, "-o", target], f"build the plugin with {toolchain.name}"),
    )
