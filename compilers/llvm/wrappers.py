"""The compilers that a user's build command gets. They add our flags, and note each link so that it can be repeated."""

import filecmp
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from compilers.llvm.toolchain import Toolchain

_SCRIPT = """#!/bin/sh
case " $* " in
  *" -c "* | *" -E "* | *" -S "* | *" -M "* | *" -MM "* | *" -shared "*) ;;
  *) printf '%s\\0' "$(pwd)" {driver} "$@" {added} > {links}/$$ ;;
esac
exec {driver} "$@" {added}
"""


@dataclass(frozen=True)
class Link:
    """A later -o overrides the one in `command`."""

    directory: Path
    command: list[str]
    output: Path


def install(folder: Path, toolchain: Toolchain, flags: Sequence[str]) -> dict[str, str]:
    """Write the wrappers, and return their environment. Many makefiles overwrite CFLAGS, so our flags are not in it."""
    (folder / "links").mkdir()
    added = shlex.join(["--start-no-unused-arguments", *flags, "--end-no-unused-arguments"])
    for driver in (toolchain.clang, toolchain.clangxx):
        words = {"driver": shlex.quote(str(driver)), "links": shlex.quote(str(folder / "links"))}
        (folder / driver.name).write_text(_SCRIPT.format(added=added, **words))
        (folder / driver.name).chmod(0o755)
    return {
        # By name and not by path, because build tools split $CC at spaces.
        "CC": toolchain.clang.name,
        "CXX": toolchain.clangxx.name,
        "PATH": f"{folder}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        # A cache would skip the plugin's logging, and a make that started us must not steer the user's.
        "CCACHE_DISABLE": "1",
        "MAKEFLAGS": "",
        "MAKELEVEL": "",
    }


def link_of(folder: Path, exe: Path) -> Link | None:
    """The link that made `exe`, which the build may since have copied, moved or stripped."""

    def likelihood(link: Link) -> tuple[bool, bool]:
        return link.output.is_file() and filecmp.cmp(link.output, exe, shallow=False), link.output.name == exe.name

    latest_first = sorted((folder / "links").iterdir(), key=lambda path: path.stat().st_mtime_ns, reverse=True)
    return max(map(_read, latest_first), key=likelihood, default=None)


def _read(note: Path) -> Link:
    directory, *command = map(os.fsdecode, note.read_bytes().split(b"\0")[:-1])
    outputs = [command[index + 1] for index, word in enumerate(command) if word == "-o"]
    return Link(Path(directory), command, Path(directory, outputs[-1] if outputs else "a.out"))
