"""The argument file of a tuned folder, and the script that makes it fit another place, JDK or class path."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from compilers.parts import HASHED
from compilers.tuner import HERE

FLAGS, PREPARE, ARCHIVE = "flags", "prepare", "forkwise.jsa"
_HEAD = "# Written by `forkwise tune`. Give it to java as @flags."
# A JVM prints its own warnings among the program's output.
QUIET = ("-Xlog:all=off:stdout", "-Xlog:all=warning:stderr")
_PLACE = re.compile(rf'^"(-[\w:-]+=).*/({re.escape(ARCHIVE)}|{HASHED.pattern})"$', re.MULTILINE)
_PREPARE = """\
#!/bin/sh
# Written by `forkwise tune`. Run it when this folder has moved, and when the JDK or a jar has changed.
# Its argument is the class path, as you give it to java.
set -e
{here}place=$(printf %s "$here" | sed 's/[\\\\"]/\\\\&/g')
printf '%s\\n' \\
  {lines} > "$here/{flags}"
"""
_DUMP = """\
rm -f "$here/{archive}"
log=$("${{JAVA_HOME:+$JAVA_HOME/bin/}}java" {words} 2>&1) || {{
  printf '%s\\n' "$log" >&2
  exit 1
}}
"""


@dataclass(frozen=True)
class Beside:
    """A flag that names a file in the folder."""

    start: str
    name: str


Flag = str | Beside


def argument_file(flags: Sequence[Flag], folder: Path) -> str:
    words = (flag if isinstance(flag, str) else f"{flag.start}{folder / flag.name}" for flag in flags)
    quoted = (_quoted(word, always=isinstance(flag, Beside)) for word, flag in zip(words, flags, strict=True))
    return "".join(f"{line}\n" for line in (_HEAD, *quoted))


def without_places(text: str) -> str:
    return _PLACE.sub(r"\1\2", text)


def dumping(flags: Sequence[str], classes: str) -> list[Flag]:
    """What makes a JVM write the archive, but for the class path."""
    return [
        *flags,
        "-Xshare:dump",
        Beside("-XX:SharedClassListFile=", classes),
        Beside("-XX:SharedArchiveFile=", ARCHIVE),
    ]


def prepare_script(flags: Sequence[Flag], dump: Sequence[Flag], class_path: Sequence[str] | None) -> str:
    """`class_path` leads from the folder to the jars, if the archive has the program's classes."""

    def line(flag: Flag) -> str:
        return shlex.quote(_quoted(flag)) if isinstance(flag, str) else f'"\\"{flag.start}$place/{flag.name}\\""'

    def word(flag: Flag) -> str:
        return shlex.quote(flag) if isinstance(flag, str) else f'{flag.start}"$here"/{flag.name}'

    text = _PREPARE.format(here=HERE, lines=" \\\n  ".join([shlex.quote(_HEAD), *map(line, flags)]), flags=FLAGS)
    if not dump:
        return text
    usual = ":".join(f'"$here"/{shlex.quote(entry)}' for entry in class_path or ())
    text += f"jars={usual}\n" + "[ $# = 0 ] || jars=$1\n" * bool(class_path)
    return text + _DUMP.format(archive=ARCHIVE, words=" ".join([*map(word, dump), '-cp "$jars"']))


def _quoted(word: str, *, always: bool = False) -> str:
    if not always and re.fullmatch(r"[\w@%+=:,./*-]+", word):
        return word
    return '"' + re.sub(r'[\\"]', r"\\\g<0>", word).replace("\n", "\\n") + '"'
