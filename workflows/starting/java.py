"""Starts from workloads that call java. The jars are built already, so there is no build system to recognise."""

import os
import re
from dataclasses import replace
from pathlib import Path

from corpus.errors import ProgramError
from workflows.starting.draft import Table
from workflows.starting.request import Request
from workflows.starting.workloads import command_words, words_of

JAR = "jar"
_WORD = re.compile(r"""\s+((?:[^\s'"|&;<>()]|'[^']*'|"[^"]*")+)""")
_CLASS_PATH = ("-cp", "-classpath", "--class-path")
_WITH_VALUE = (
    "--add-opens",
    "--add-exports",
    "--add-modules",
    "--add-reads",
    "--module-path",
    "-p",
    "--enable-native-access",
)
_EXAMPLE = "as in --run 'java -jar target/app.jar input.txt'"


def translated(request: Request) -> tuple[Request, Table] | None:
    """The workloads with {exe} in java's place, and the [build] table. None if they do not call java."""
    builds: list[Table] = []

    def direct(command: str) -> str:
        for found in reversed([word for word in command_words(command) if Path(word[2]).name == "java"]):
            build, end = _build(command, found.end(2), request.manifest.parent)
            builds.append(build)
            command = f"{command[: found.start(2)]}{{exe}}{command[end:]}"
        return command

    own = {key: [*map(direct, getattr(request, key))] for key in ("runs", "validations")}
    server = request.server and direct(request.server)
    if not builds:
        return None
    if any(build != builds[0] for build in builds):
        raise ProgramError("the workloads call java with different flags, jars or main classes. Give them the same.")
    return replace(request, runs=own["runs"], validations=own["validations"], server=server), builds[0]


def advice(folder: Path) -> str | None:
    """For a Java project whose workloads do not say what to run."""
    is_java = any(any(folder.glob(pattern)) for pattern in ("pom.xml", "build.gradle*", "*.jar"))
    return f"{folder}: is a Java project. Build its jar, and give a workload, {_EXAMPLE}." if is_java else None


def _build(command: str, place: int, folder: Path) -> tuple[Table, int]:
    """From the words after java, and where the program's own arguments start."""
    flags, class_path, option = list[str](), ["."], ""
    while found := _WORD.match(command, place):
        word, place = words_of(found[1])[-1], found.end()
        if option == "-jar":
            return _table([word], None, flags, folder), place
        if option in _CLASS_PATH:
            class_path = word.split(os.pathsep)
        elif option in _WITH_VALUE:
            flags.append(f"{'--module-path' if option == '-p' else option}={word}")
        elif word in ("-m", "--module") or word.endswith(".java"):
            break
        elif word[0] not in "-@":
            return _table(class_path, word, flags, folder), place
        elif word not in ("-jar", *_CLASS_PATH, *_WITH_VALUE):
            flags.append(word)
        option = "" if option in (*_CLASS_PATH, *_WITH_VALUE) else word
    raise ProgramError(
        f"the workload {command!r} names no jar and no main class on a class path. Give one, {_EXAMPLE}."
    )


def _table(class_path: list[str], main: str | None, flags: list[str], folder: Path) -> Table:
    entries = (f"{entry}.jar" if Path(entry).name == "*" else entry for entry in class_path if entry)
    relative = [os.path.relpath(entry, folder) if Path(entry).is_relative_to(folder) else entry for entry in entries]
    return {key: value for key, value in {"class_path": relative, "main": main, "jvm_flags": flags}.items() if value}
