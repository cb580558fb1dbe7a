"""A manifest in the making, and its text."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from corpus.manifest import Manifest, manifest_of

Table = Mapping[str, Any]
_ORDER = (
    *("compiler", "class_path", "main", "jvm_flags"),
    *("setup", "command", "compile_commands", "exclude", "flags", "libs", "exe", "library"),
    *("name", "server", "train", "validate", "calls", "status", "metric", "ignore", "outputs", "timeout"),
)
_COMMENTS = {
    "setup": "Runs once, in a copy of this folder.",
    "command": "Runs for each build, with the compilers that are being tried.",
    "calls": "main is called so often in one JVM, and the last third of the calls are timed.",
    "exclude": "These have another main function.",
    "library": "The workloads get these shared libraries from the build that is being timed.",
    "server": "Starts before each run of the client, and is stopped after it.",
    "train": "Choices are made on this workload. {exe} stands for the built program.",
    "validate": "The speedup is measured on this one. It should have another input.",
    "metric": "The time that the workload reports, in place of the clock.",
    "ignore": "Output that differed between two runs of the same build, and is not compared.",
    "outputs": "Files that every build must write alike.",
    "timeout": "In seconds.",
}


@dataclass(frozen=True)
class Draft:
    """`system` names the build system."""

    path: Path
    name: str
    system: str
    build: Table
    runs: Sequence[Table]

    def building(self, **keys: Any) -> "Draft":
        """A key that is None is taken out."""
        return replace(self, build={key: value for key, value in {**self.build, **keys}.items() if value is not None})

    def text(self) -> str:
        lines = [f"# Written by `forkwise init` for {self.system}.", f"name = {_value(self.name)}"]
        lines += ["", "[build]", *_lines(self.build, commented=True)]
        for number, run in enumerate(self.runs):
            lines += ["", "[[run]]", *_lines(run, commented=not number)]
        return "\n".join(lines) + "\n"

    def manifest(self) -> Manifest:
        """Read back from the text, so that what is tried is what is written."""
        return manifest_of(self.path, tomllib.loads(self.text()))


def _lines(table: Table, *, commented: bool) -> list[str]:
    lines = []
    for key in sorted(table, key=_ORDER.index):
        comment = "The build keeps its own CFLAGS." if (key, table[key]) == ("flags", []) else _COMMENTS.get(key)
        lines += [f"# {comment}"] * bool(comment and commented) + [f"{key} = {_value(table[key])}"]
    return lines


def _value(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, str) and set(value) & set('"\\') and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False)
