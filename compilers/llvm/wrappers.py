"""The script that stands in for clang. It adds flags to a command, each only where it belongs.

Trials and tuned folders use the same script, so what is delivered is built as what was timed.
"""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

# GNU ld keeps the sections that __start_ and __stop_ symbols name, and allows unused names in a version script.
LLD = ("-fuse-ld=lld", "-Wl,-z,nostart-stop-gc,--undefined-version")

_LOOKING = """\
has_input= stops= shared= partial= pic= level= lto= linker= openmp= last=
look() {
  for word; do
    case $last$word in
      -x*-header | -o*.gch | -o*.pch) stops=yes ;;
    esac
    last=
    case $word in
      -c | -E | -S | -M | -MM | -fsyntax-only | --precompile | --analyze) stops=yes ;;
      -shared | --shared | -Wl,-shared | -Wl,--shared) shared=yes ;;
      -r | -Wl,-r) partial=yes ;;
      -fPIC | -fpic) pic=yes ;;
      -O*) level=$word ;;
      -flto | -flto=*) lto=yes ;;
      -fno-lto) lto= ;;
      -fuse-ld=* | --ld-path=*) linker=yes ;;
      -fopenmp | -fopenmp=libomp | -lomp) openmp=yes ;;
      -x | -o) last=$word ;;
      @*) [ -f "${word#@}" ] && look $(tr -d "\\"'\\r" < "${word#@}") ;;
      - | -Wl,* | -l* | [!-]*) has_input=yes ;;
    esac
  done
}
set -f
look "$@"
links=$has_input
[ -z "$stops" ] || links=
"""
_LINKS, _LINKS_WHOLE = '[ -n "$links" ]', '[ -n "$links" ] && [ -z "$partial" ]'
LINKS_EXECUTABLE = '[ -n "$links" ] && [ -z "$partial$shared" ]'


@dataclass(frozen=True)
class Additions:
    """`first` goes before the command's own words, and all others after them, so that they win."""

    first: Sequence[str] = ()
    flags: Sequence[str] = ()
    link: Sequence[str] = ()
    exe_flags: Sequence[str] = ()
    exe_link: Sequence[str] = ()
    openmp_link: Sequence[str] = ()
    needs_lld: bool = False

    @property
    def for_compiling(self) -> list[str]:
        """All that an executable's sources get."""
        return [*self.first, *self.flags, *self.exe_flags]

    @property
    def for_linking(self) -> list[str]:
        return [*LLD * self.needs_lld, *self.link, *self.exe_link]


def quietly(words: Sequence[str]) -> list[str]:
    """An option that a step has no use for must not fail a -Werror build."""
    return ["--start-no-unused-arguments", *words, "--end-no-unused-arguments"]


def script(driver: str, added: Additions, quote: Callable[[str], str] = shlex.quote, before: str = "") -> str:
    """`driver` is a word of the shell. The lines `before` see the command's own words, and what kind it is."""

    def adding(condition: str, words: Sequence[str]) -> str:
        line = f'set -- "$@" {" ".join(map(quote, quietly(words)))}\n'
        return "" if not words else f"{condition} && {line}" if condition else line

    levels = [flag for flag in added.flags if flag.startswith("-O")]
    # The system's linker cannot read LLVM's bitcode.
    with_lld = _LINKS if added.needs_lld else f'{_LINKS} && [ -n "$lto" ] && [ -z "$linker" ]'
    return "".join(
        (
            f'set -- {" ".join(map(quote, quietly(added.first)))} "$@"\n' * bool(added.first),
            _LOOKING,
            before,
            adding('[ "$level" != -O0 ]', levels),
            adding("", [flag for flag in added.flags if flag not in levels]),
            adding('[ -z "$pic$shared" ]', added.exe_flags),
            adding(with_lld, LLD),
            adding(_LINKS_WHOLE, added.link),
            adding(LINKS_EXECUTABLE, added.exe_link),
            adding(f'{_LINKS_WHOLE} && [ -n "$openmp" ]', added.openmp_link),
            f'exec {driver} "$@"\n',
        )
    )
