"""The two compilers by which a user's build gets a tuned program's flags."""

import functools
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from compilers.cc import wrappers
from compilers.cc.builds import Variant
from compilers.cc.delivery import for_driver, for_shell, placed_by, with_own_flags
from compilers.cc.tuner import COMPILERS
from compilers.gcc.toolchain import Gcc
from compilers.parts import named_in
from compilers.tuner import HERE, Files
from corpus.manifest import Manifest
from corpus.units import Unit

_FINDING = """\
#!/bin/sh
# Written by `forkwise tune`. FORKWISE_GCC names another GCC.
{here}gcc=$FORKWISE_GCC
for name in {places}; do
  [ -n "$gcc" ] || gcc=$(command -v "$name")
done
if [ -z "$gcc" ]; then
  echo "error: $0 needs GCC {major}. Install it, or set FORKWISE_GCC to it." >&2
  exit 127
fi
"""
_DRIVERS = ('"$gcc"', '"${gcc%gcc*}g++${gcc##*gcc}"')


def delivered(gcc: Gcc, manifest: Manifest, units: Sequence[Unit], variant: Variant, folder: Path) -> Files:
    """The variant's flags and environment name files in the `folder`."""
    tuned = variant.additions()
    added, quote = with_own_flags(tuned, manifest, units), functools.partial(for_shell, placed_by(tuned, folder))
    # Where the name with the version is the same program, it also finds that version on another machine.
    is_usual = (usual := shutil.which(f"gcc-{gcc.major}")) and gcc.cc.samefile(usual)
    places = [*[shlex.quote(str(gcc.cc))] * (not is_usual), f"gcc-{gcc.major}", "gcc"]
    start = _FINDING.format(here=HERE, places=" ".join(places), major=gcc.major)
    start += "".join(f'export {name}="$here/{Path(path).name}"\n' for name, path in variant.env.items())
    texts = {
        name: start + wrappers.script(_DRIVERS[cxx], for_driver(added, manifest, cxx=cxx), quote, is_clang=False)
        for name, cxx in zip(COMPILERS, (False, True), strict=True)
    }
    return Files(texts, named_in(texts[COMPILERS[0]], folder))
