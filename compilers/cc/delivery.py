"""What the compilers in a tuned folder add to a command, so that it builds the program as the tuning did."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from compilers.cc import wrappers
from compilers.cc.wrappers import Additions
from corpus.manifest import Manifest
from corpus.units import Unit, for_language


def with_own_flags(tuned: Additions, manifest: Manifest, units: Sequence[Unit]) -> Additions:
    first, last, libs = given_flags(manifest, units)
    added = replace(tuned, first=first, flags=[*last, *tuned.flags], link=[*libs, *tuned.link])
    return replace(added, unoptimised=wrappers.unoptimised(units))


def for_driver(added: Additions, manifest: Manifest, *, cxx: bool) -> Additions:
    # While it was tuned, a command had these in CFLAGS.
    usual = for_language(manifest.build.flags if manifest.build.sources else manifest.build.command_flags, cxx)
    return added if manifest.build.compile_commands else replace(added, first=usual)


def placed_by(tuned: Additions, folder: Path) -> list[Path]:
    """The files in the folder that its flags name."""
    words = (*tuned.flags, *tuned.for_linking)
    return [path for path in folder.iterdir() if any(word.endswith(str(path)) for word in words)]


def split(word: str, placed: Sequence[Path]) -> tuple[str, str]:
    """What comes before the folder's path in it, and the file's name."""
    return next(((word.removesuffix(str(p)), p.name) for p in placed if word.endswith(str(p))), (word, ""))


def for_shell(placed: Sequence[Path], word: str) -> str:
    start, name = split(word, placed)
    return (shlex.quote(start) if start else "") + f'"$here"/{shlex.quote(name)}' if name else shlex.quote(word)


def _is_standard(flag: str) -> bool:
    return flag.startswith(("-std=", "--std="))


def given_flags(manifest: Manifest, units: Sequence[Unit]) -> tuple[list[str], list[str], list[str]]:
    """Those that go before a command's own, those that go after them, and the libraries.

    A file list has no other place for its flags. The others bring their own, but the level may have been ours.
    """
    build = manifest.build
    if build.sources:
        # C and C++ files get different -std flags, and neither accepts the other's.
        shared = [flag for flag in build.flags if all(flag in unit.flags for unit in units)]
        return shared, [], [*build.libs, *["-lstdc++", "-lm"] * any(unit.cxx for unit in units)]
    levels = set(map(wrappers.level_of, units)) - {None, "-O0"}
    level = [str(levels.pop())] if len(levels) == 1 else []
    if build.command:
        # Last, since a makefile may have another default than the CFLAGS with which it was tuned.
        return [], level, []
    stated = build.flags if "flags" in build.model_fields_set else ()
    return level, [flag for flag in stated if not _is_standard(flag)], list(build.libs)
