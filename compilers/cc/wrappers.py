"""The script that stands in for the compiler. It adds flags to a command, each only where it belongs.

Trials and tuned folders use the same script, so what is delivered is built as what was timed.
"""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus.units import Unit

# GNU ld keeps the sections that __start_ and __stop_ symbols name, and allows unused names in a version script.
LLD = ("-fuse-ld=lld", "-Wl,-z,nostart-stop-gc,--undefined-version")

# CMake looks for these beside the compiler. Those of an older LLVM cannot read its bitcode.
ARCHIVERS = ("llvm-ar", "llvm-ranlib")

_LOOKING = """\
has_input= stops= assembly= shared= partial= pic= level= bare= lto= linker= openmp= last=
look() {
  for word; do
    case $last$word in
      -x*-header) stops=yes ;;
      -Xlinker?*) has_input=yes ;;
    esac
    if [ -n "$last" ]; then
      last=
      continue
    fi
    case $word in
      -[xoIDULTzB] | -X* | -M[FTQJ] | -mllvm | -include | -include-pch | -isystem | -iquote | -target) last=$word ;;
      -c | -E | -M | -MM | -fsyntax-only | --precompile | --analyze) stops=yes ;;
      -S) stops=yes assembly=yes ;;
      -shared | --shared | -Wl,-shared | -Wl,--shared) shared=yes ;;
      -r | -Wl,-r) partial=yes ;;
      -fPIC | -fpic) pic=yes ;;
      -O*) level=$word ;;
      -flto | -flto=*) lto=yes ;;
      -fno-lto) lto= ;;
      -fuse-ld=* | --ld-path=*) linker=yes ;;
      -fopenmp | -fopenmp=libomp | -lomp) openmp=yes ;;
      @*) [ -f "${word#@}" ] && look $(tr -d "\\"'\\r" < "${word#@}") ;;
      -Wl,* | -l*) has_input=yes ;;
      *.h | *.hh | *.hpp | *.hxx | *.H) ;;
BARE      - | [!-]*) has_input=yes ;;
    esac
  done
}
set -f
look "$@"
links=$has_input
[ -z "$stops" ] || links=
[ -n "$level" ] || level=$bare
"""
_LINKS, LINKS_WHOLE = '[ -n "$links" ]', '[ -n "$links" ] && [ -z "$partial" ]'
_LINKS_EXECUTABLE = '[ -n "$links" ] && [ -z "$partial$shared" ]'


@dataclass(frozen=True)
class Additions:
    """`first` goes before the command's own words, and all others after them, so that they win.

    The files named in `unoptimised` are built with no level on purpose, and so count as having -O0.
    """

    first: Sequence[str] = ()
    flags: Sequence[str] = ()
    link: Sequence[str] = ()
    exe_flags: Sequence[str] = ()
    exe_link: Sequence[str] = ()
    openmp_link: Sequence[str] = ()
    needs_lld: bool = False
    unoptimised: Sequence[str] = ()

    @property
    def for_compiling(self) -> list[str]:
        """All that an executable's sources get."""
        return [*self.first, *self.flags, *self.exe_flags]

    @property
    def for_linking(self) -> list[str]:
        return [*LLD * self.needs_lld, *self.link, *self.exe_link]


def level_of(unit: Unit) -> str | None:
    return next((flag for flag in reversed(unit.flags) if flag.startswith("-O")), None)


def unoptimised(units: Sequence[Unit]) -> list[str]:
    """The names of the files that have no level, where others have one."""
    optimised = {Path(unit.source).name for unit in units if level_of(unit)}
    return sorted({Path(unit.source).name for unit in units} - optimised) if optimised else []


def quietly(words: Sequence[str]) -> list[str]:
    """An option that a step has no use for must not fail a -Werror build."""
    return ["--start-no-unused-arguments", *words, "--end-no-unused-arguments"]


def script(
    driver: str, added: Additions, quote: Callable[[str], str] = shlex.quote, before: str = "", *, is_clang: bool = True
) -> str:
    """`driver` is a word of the shell. The lines `before` see the command's own words, and what kind it is."""

    def adding(condition: str, words: Sequence[str], form: str = '"$@" {}') -> str:
        line = f"set -- {form.format(' '.join(map(quote, quietly(words) if is_clang else words)))}\n"
        return "" if not words else f"{condition} && {line}" if condition else line

    def with_levels(words: Sequence[str], form: str) -> str:
        levels = [word for word in words if word.startswith("-O")]
        others = [word for word in words if word not in levels]
        return adding('[ "$level" != -O0 ]', levels, form) + adding("", others, form)

    bare = " | ".join(f"{start}{shlex.quote(name)}" for name in added.unoptimised for start in ("", "*/"))
    # The system's linker cannot read LLVM's bitcode.
    with_lld = _LINKS if added.needs_lld else f'{_LINKS} && [ -n "$lto" ] && [ -z "$linker" ]'
    return "".join(
        (
            _LOOKING.replace("BARE", f"      {bare}) has_input=yes bare=-O0 ;;\n" * bool(bare)),
            before,
            with_levels(added.first, '{} "$@"'),
            with_levels(added.flags, '"$@" {}'),
            # With LTO, -S would write the compiler's IR in place of assembly.
            adding('[ -n "$assembly" ]', ["-fno-lto"] * any(flag.startswith("-flto") for flag in added.flags)),
            adding('[ -z "$pic$shared" ]', added.exe_flags),
            adding(with_lld, LLD * is_clang),
            adding(LINKS_WHOLE, added.link),
            adding(_LINKS_EXECUTABLE, added.exe_link),
            adding(f'{LINKS_WHOLE} && [ -n "$openmp" ]', added.openmp_link),
            f'exec {driver} "$@"\n',
        )
    )
