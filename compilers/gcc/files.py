"""The script through which GCC runs its passes. It gives each file its profile and flags, wherever the tree lies.

GCC names a profile after the object's path. It also hashes the paths of the source, its headers and the object into
the name of each static function. So the script compiles every file from the project's top, under its name from there.
"""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from compilers.native import digest
from corpus.clang_options import options_of
from corpus.units import SOURCE_SUFFIXES, Unit

VARIABLE = "FORKWISE_FILES"
# GCC splits this at commas, which the script's path may have.
FLAGS = ("-wrapper", f'/bin/sh,-c,. "${VARIABLE}",sh')
_SCRIPT = """\
# Written by `forkwise tune`. GCC runs each of its passes through this script.
case ${1##*/} in cc1 | cc1plus) ;; *) exec "$@" ;; esac
source= defines= depends= last=
for word; do
  case $last in
    -D) defines="$defines<$word>" ;;
    -MD | -MMD) depends=yes ;;
    -include | -imacros | -M[FTQ] | -dumpbase | -dumpbase-ext) ;;
    *)
      case $word in
        -E | -fpreprocessed) exec "$@" ;;
        -*) ;;
        @SUFFIXES@) [ -n "$source" ] || [ ! -f "$word" ] || source=$word ;;
      esac
      ;;
  esac
  last=$word
done
[ -n "$source" ] || exec "$@"
# Links stay in a path, as long as that still leads to the same file.
absolute() {
  path=$(realpath -s -- "$1")
  [ "$path" -ef "$1" ] || path=$(realpath -- "$(dirname -- "$1")")/${1##*/}
}
absolute "$source"
case $path\\|$defines in
@FILES@  *) exec "$@" ;;
esac
top=${path%"/$name"}

# The build expects the dependencies under the names that it gave.
depend() {
  for word; do
    shift
    [ "$last" != -o ] || word=/dev/null
    last=$word
    set -- "$@" "$word"
  done
  "$@" -E -w
}
[ -z "$depends" ] || depend "$@" || exit

shown=$source last=
for word; do
  shift
  option=$last last=$word
  case $option in
    -MD | -MMD | -M[FTQ] | -dumpdir | -dumpbase | -dumpbase-ext) continue ;;
    -I | -iquote | -isystem | -idirafter | -include | -imacros)
      if [ -e "$word" ]; then
        absolute "$word"
        word=${path#"$top"/}
        [ "$path" != "$top" ] || word=.
      fi
      ;;
    -o) case $word in /* | -) ;; *) word=$PWD/$word ;; esac ;;
    *)
      case $word in
        -MD | -MMD | -M[FTQP] | -dumpdir | -dumpbase | -dumpbase-ext) continue ;;
        "$source") word=$name ;;
        -ffile-prefix-map=* | -fmacro-prefix-map=*)
          old=${word#*=}
          case $source in "${old%=*}"*) shown=${word##*=}${source#"${old%=*}"} ;; esac
          ;;
      esac
      ;;
  esac
  set -- "$@" "$word"
done
cd "$top/" || exit
# Other flags bring other warnings, which must not fail the build.
exec "$@" "-fmacro-prefix-map=$name=$shown" "-fprofile-prefix-path=$PWD" -dumpbase "$profile" -Wno-error $flags
"""


@dataclass(frozen=True)
class File:
    """One way to compile a source. `unit` is its name in the build, and `name` its path from the project's top.

    `defines` tell it from the other ways in which the same source is compiled.
    """

    unit: str
    name: str
    defines: tuple[str, ...] = ()

    @property
    def profile(self) -> str:
        return digest(self.name, *self.defines)[:12]


def files_of(units: Mapping[str, Sequence[Unit]], folder: Path) -> list[File]:
    """From each source's compilations. Those that are read in place count from the folder, or from above it."""
    in_place = [Path(name).parent for name in units if Path(name).is_absolute()]
    top = folder if all(path.is_relative_to(folder) for path in in_place) else os.path.commonpath(in_place)
    found: list[File] = []
    for unit, compilations in units.items():
        name = os.path.relpath(unit, top) if Path(unit).is_absolute() else unit
        each = [_defines(compilation) for compilation in compilations]
        found += {File(unit, name, tuple(d for d in own if not all(d in other for other in each))) for own in each}
    # The first pattern that matches counts.
    return sorted(found, key=lambda file: (-file.name.count("/"), file.name, -len(file.defines), file.defines))


def script(files: Sequence[File], flags: Mapping[str, Sequence[str]]) -> str:
    """`flags` has those of single files, by their names."""

    def arm(file: File) -> str:
        pattern = "*".join(["", *map(shlex.quote, (f"/{file.name}|", *(f"<{d}>" for d in file.defines))), ""])
        own = shlex.quote(" ".join(flags.get(file.name, ())))
        return f"  {pattern}) name={shlex.quote(file.name)} profile={file.profile} flags={own} ;;\n"

    suffixes = " | ".join(f"*{suffix}" for suffix in sorted(SOURCE_SUFFIXES))
    return _SCRIPT.replace("@SUFFIXES@", suffixes).replace("@FILES@", "".join(map(arm, files)))


def _defines(unit: Unit) -> list[str]:
    """A path would be another in the next build."""
    stated = (option.value or option.name[2:] for option in options_of(unit.flags) if option.name.startswith("-D"))
    return [define for define in stated if "/" not in define]
