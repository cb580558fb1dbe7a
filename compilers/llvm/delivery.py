"""The files by which a user's build gets a tuned program's flags: two compilers, a configuration file and a list."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from compilers.llvm import wrappers
from compilers.llvm.builds import Variant
from compilers.llvm.toolchain import Toolchain
from corpus.manifest import Manifest
from corpus.units import Unit, for_language

FLAGS, CONFIG, COMPILERS = "flags", "clang.cfg", ("cc", "c++")
_FINDING = """\
#!/bin/sh
# Written by `forkwise tune`. FORKWISE_CLANG names another clang.
here=$(dirname "$(readlink -f "$0")")
clang=$FORKWISE_CLANG
for name in "${{FORKWISE_LLVM:+$FORKWISE_LLVM/bin/clang}}" {places}; do
  [ -n "$clang" ] || [ -z "$name" ] || clang=$(command -v "$name")
done
if [ -z "$clang" ]; then
  echo "error: $0 needs {needed}. Set FORKWISE_CLANG to it, or have \\`forkwise doctor\\` install it." >&2
  exit 127
fi
"""
_CACHE = '"${FORKWISE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/forkwise}"'
# From this version on, a configuration file can keep an option for the end of a link.
_HAS_TAIL = 20


def delivered_files(
    toolchain: Toolchain,
    manifest: Manifest,
    units: Sequence[Unit],
    own_flags: Sequence[str],
    variant: Variant,
    folder: Path,
) -> dict[str, str]:
    """Each one's text. The variant's flags name files in the `folder`, where these go too."""
    tuned, (first, last, libs) = variant.additions(own_flags), _own_flags(manifest, units)
    added = replace(tuned, first=first, flags=[*last, *tuned.flags], link=[*libs, *tuned.link])
    added = replace(added, unoptimised=wrappers.unoptimised(units))
    placed = [
        path
        for path in folder.iterdir()
        if any(word.endswith(str(path)) for word in (*tuned.flags, *tuned.for_linking))
    ]

    def split(word: str) -> tuple[str, str]:
        """What comes before the folder's path in it, and the file's name."""
        return next(((word.removesuffix(str(p)), p.name) for p in placed if word.endswith(str(p))), (word, ""))

    def for_shell(word: str) -> str:
        start, name = split(word)
        return (shlex.quote(start) if start else "") + f'"$here"/{shlex.quote(name)}' if name else shlex.quote(word)

    def for_config(word: str) -> str:
        start, name = split(word)
        return f"{start}<CFGDIR>/{name}" if name else word

    # A list of flags may come before the sources, and only lld then finds what they need in an archive.
    is_ordered = any(re.search(r"\.a$|^-L|^-static|--as-needed", word) for word in (*first, *libs))
    flat, tail = replace(added, needs_lld=added.needs_lld or is_ordered), toolchain.major >= _HAS_TAIL
    if tail and all(word.startswith("-") and len(word) > 2 and word != "-Xlinker" for word in libs):
        config = [*added.for_compiling, *tuned.for_linking, *(f"${word}" for word in libs)]
    else:
        config = [*flat.for_compiling, *flat.for_linking]
    files = {
        FLAGS: _listed(wrappers.quietly([*flat.for_compiling, *flat.for_linking])),
        CONFIG: _listed(list(map(for_config, config))),
    }
    finding = _finding(toolchain, has_plugin=any(path.suffix == ".so" for path in placed))
    for name, cxx in zip(COMPILERS, (False, True), strict=True):
        # While it was tuned, a command had these in CFLAGS.
        usual = for_language(manifest.build.flags if manifest.build.sources else manifest.build.command_flags, cxx)
        own = added if manifest.build.compile_commands else replace(added, first=usual)
        files[name] = finding + wrappers.script('"$clang"' + " --driver-mode=g++" * cxx, own, for_shell)
    for name in wrappers.ARCHIVERS if added.needs_lld else ():
        files[name] = f'{finding}exec "$("$clang" -print-prog-name={name})" "$@"\n'
    return files


def _finding(toolchain: Toolchain, *, has_plugin: bool) -> str:
    """A plugin loads only into the build of clang that it was made for."""
    is_installed = toolchain.drivers != toolchain.prefix / "bin"
    cached = [f"{_CACHE}/{shlex.quote('/'.join(toolchain.clang.parts[-4:]))}"] * is_installed
    stock = [] if has_plugin and is_installed else [f"clang-{toolchain.major}", *["clang"] * (not has_plugin)]
    needed = f"the {toolchain.name} that it was tuned with" if has_plugin else f"clang {toolchain.major}"
    return _FINDING.format(places=" ".join([shlex.quote(str(toolchain.clang)), *cached, *stock]), needed=needed)


def _listed(words: Sequence[str]) -> str:
    return "".join(re.sub(r"""([\s"'\\])""", r"\\\1", word) + "\n" for word in words)


def _is_standard(flag: str) -> bool:
    return flag.startswith(("-std=", "--std="))


def _own_flags(manifest: Manifest, units: Sequence[Unit]) -> tuple[list[str], list[str], list[str]]:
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
