"""The files by which a user's build gets a tuned program's flags: two compilers, a configuration file and a list."""

import functools
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from compilers.cc import wrappers
from compilers.cc.builds import Variant
from compilers.cc.delivery import for_driver, for_shell, given_flags, placed_by, split, with_own_flags
from compilers.cc.tuner import COMPILERS
from compilers.llvm.builds import additions
from compilers.llvm.toolchain import Toolchain
from compilers.tuner import HERE
from corpus.manifest import Manifest
from corpus.units import Unit

FLAGS, CONFIG = "flags", "clang.cfg"
_FINDING = """\
#!/bin/sh
# Written by `forkwise tune`. FORKWISE_CLANG names another clang.
{here}clang=$FORKWISE_CLANG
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
    tuned, (first, _, libs) = additions(variant, own_flags), given_flags(manifest, units)
    added = with_own_flags(tuned, manifest, units)
    placed = placed_by(tuned, folder)

    def for_config(word: str) -> str:
        start, name = split(word, placed)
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
        driver, own = '"$clang"' + " --driver-mode=g++" * cxx, for_driver(added, manifest, cxx=cxx)
        files[name] = finding + wrappers.script(driver, own, functools.partial(for_shell, placed))
    for name in wrappers.ARCHIVERS if added.needs_lld else ():
        files[name] = f'{finding}exec "$("$clang" -print-prog-name={name})" "$@"\n'
    return files


def _finding(toolchain: Toolchain, *, has_plugin: bool) -> str:
    """A plugin loads only into the build of clang that it was made for."""
    is_installed = toolchain.drivers != toolchain.prefix / "bin"
    cached = [f"{_CACHE}/{shlex.quote('/'.join(toolchain.clang.parts[-4:]))}"] * is_installed
    stock = [] if has_plugin and is_installed else [f"clang-{toolchain.major}", *["clang"] * (not has_plugin)]
    needed = f"the {toolchain.name} that it was tuned with" if has_plugin else f"clang {toolchain.major}"
    return _FINDING.format(
        here=HERE, places=" ".join([shlex.quote(str(toolchain.clang)), *cached, *stock]), needed=needed
    )


def _listed(words: Sequence[str]) -> str:
    return "".join(re.sub(r"""([\s"'\\])""", r"\\\1", word) + "\n" for word in words)
