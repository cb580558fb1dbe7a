"""Finds the user's own JDK, and asks it which flags it has."""

import functools
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from compilers.errors import ToolchainError
from compilers.native import with_settings
from corpus.errors import ProgramError
from timing import process

OLDEST = 17
_WAY_OUT = (
    f"Install a JDK {OLDEST} or later with HotSpot, such as the package default-jdk on Debian and Ubuntu, or point"
    " JAVA_HOME at one."
)
_SHAPING = re.compile(r"-Xm[nsx]\w+|-XX:[-+]\w+|-XX:\w+=[\d.]+\w?|--enable-(preview|native-access=.*)")
_VARIABLES = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")


@dataclass(frozen=True)
class Jdk:
    """`settings` are the flags that the user's variables give to every JVM."""

    home: Path
    version: str
    build: str
    settings: tuple[str, ...]

    @property
    def name(self) -> str:
        return with_settings(f"JDK {self.version}", self.settings)

    @property
    def identity(self) -> str:
        return f"{self.name} ({self.build})"

    @property
    def java(self) -> Path:
        return self.home / "bin" / "java"

    @property
    def javac(self) -> Path:
        if not (path := self.home / "bin" / "javac").exists():
            raise ToolchainError(f"{self.home} has no javac, which [build] sources and [run] calls need. {_WAY_OUT}")
        return path


def find() -> Jdk:
    home = os.environ.get("JAVA_HOME")
    if not (java := shutil.which(Path(home, "bin", "java") if home else "java")):
        raise ToolchainError(f"{f'JAVA_HOME: {home} has no bin/java' if home else 'java is not found'}. {_WAY_OUT}")
    return _inspected(Path(java), tuple(word for name in _VARIABLES for word in os.environ.get(name, "").split()))


@functools.cache
def _inspected(java: Path, settings: tuple[str, ...]) -> Jdk:
    finished = process.run([java, "-XshowSettings:properties", "-version"])
    facts = dict(re.findall(r"^\s+java\.([\w.]+) = (.*)", finished.output, re.MULTILINE))
    if not (finished.ok and {"home", "version", "vm.name", "runtime.version"} <= facts.keys()):
        raise ToolchainError(
            f"`{shlex.quote(str(java))} -version` does not name a JVM:{finished.excerpt()}\n  {_WAY_OUT}"
        )
    major = int(re.split(r"\D", facts["version"])[0])
    if major < OLDEST or "Server VM" not in facts["vm.name"]:
        raise ToolchainError(f"{java} is {facts['vm.name']} {facts['version']}, which cannot be tuned. {_WAY_OUT}")
    return Jdk(Path(facts["home"]), facts["version"], f"{facts.get('vendor')} {facts['runtime.version']}", settings)


def own_flags(stated: Sequence[str], root: Path) -> list[str]:
    """With the words of each argument file in its place, since one cannot name another."""

    def words(flag: str) -> list[str]:
        try:
            return shlex.split((root / flag[1:]).read_text(), comments=True) if flag.startswith("@") else [flag]
        except (OSError, ValueError) as error:
            raise ProgramError(f"[build] jvm_flags has {flag}, which cannot be read: {error}.") from error

    return [word for flag in stated for word in words(flag)]


def shaping(flags: Sequence[str]) -> list[str]:
    """Those that decide what the JVM is like. Others may read or write files, which only a workload should."""
    return [flag for flag in flags if _SHAPING.fullmatch(flag)]


def listed(jdk: Jdk, flags: Sequence[str]) -> dict[str, str]:
    """Each of its flags, with its value under these. Empty if it does not start with them."""
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        finished = process.run([jdk.java, *shaping(flags), "-XX:+PrintFlagsFinal", "-version"], cwd=Path(scratch))
    return dict(re.findall(r"^\s*\w+ (\w+)\s+:?= (\S*)", finished.output, re.MULTILINE)) if finished.ok else {}
