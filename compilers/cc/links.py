"""Notes the links of a user's build command, so that the program's link can be repeated."""

import filecmp
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from compilers.cc.wrappers import LINKS_WHOLE
from timing.tree import is_library

_FOLDER = "links"
# A build may delete its response files, so each is copied under the number of its word.
_NOTING = """\
if {condition}; then
  printf '%s\\0' "$(pwd)" {language} "$@" > {notes}/$$.link
  number=0
  for word; do
    case $word in @* | -Wl,@*) cp "${{word#*@}}" {notes}/$$.$number 2> /dev/null ;; esac
    number=$((number + 1))
  done
fi
"""


@dataclass(frozen=True)
class Link:
    """`words` are the build's own, and a later -o overrides the one among them."""

    directory: Path
    cxx: bool
    words: list[str]
    output: Path

    def adding(self, *words: str) -> "Link":
        return replace(self, words=[*self.words, *words])

    def path(self, word: str) -> Path:
        return Path(os.path.normpath(self.directory / word))


def noting(folder: Path, *, cxx: bool) -> str:
    """The lines for a wrapper of the build in this folder."""
    (notes := folder / _FOLDER).mkdir(exist_ok=True)
    return _NOTING.format(condition=LINKS_WHOLE, language="c++" if cxx else "c", notes=shlex.quote(str(notes)))


def link_of(folder: Path, exe: Path) -> Link | None:
    """The link that made `exe`, which the build may since have copied, moved or stripped."""

    def likelihood(link: Link) -> tuple[bool, bool, bool]:
        is_same = link.output.is_file() and filecmp.cmp(link.output, exe, shallow=False)
        return is_same, link.output.name == exe.name, is_library(link.output) == is_library(exe)

    latest_first = sorted((folder / _FOLDER).glob("*.link"), key=lambda path: path.stat().st_mtime_ns, reverse=True)
    best = max(map(_read, latest_first), key=likelihood, default=None)
    return best if best and any(likelihood(best)) else None


def _read(note: Path) -> Link:
    directory, language, *noted = map(os.fsdecode, note.read_bytes().split(b"\0")[:-1])
    words = [part for number, word in enumerate(noted) for part in _expanded(word, note.with_suffix(f".{number}"))]
    outputs = [words[index + 1] for index, word in enumerate(words[:-1]) if word == "-o"]
    return Link(Path(directory), language == "c++", words, Path(directory, outputs[-1] if outputs else "a.out"))


def _expanded(word: str, copy: Path) -> Iterator[str]:
    if not copy.exists():
        yield word
    elif word.startswith("-Wl,"):
        yield from ("-Xlinker", f"@{copy}")
    else:
        try:
            yield from shlex.split(os.fsdecode(copy.read_bytes()))
        except ValueError:
            yield f"@{copy}"
