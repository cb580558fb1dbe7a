"""Finds a JDK and a Graal that can load our plug-in, or installs them without root."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from compilers import conda
from compilers.errors import ToolchainError
from compilers.graal.releases import GRAALVM_23, NEWEST, RELEASES, Release
from corpus.errors import ProgramError
from corpus.upstream import pinned

_SUPPORTED = f"a JDK {NEWEST.java}, or at GraalVM CE {GRAALVM_23.name} for Java {GRAALVM_23.java}"
_WAY_OUT = f"Point GRAALVM_HOME at {_SUPPORTED}, or unset it to have one installed."
_PREFIXES = {NEWEST.name: "openjdk-25.0.2", GRAALVM_23.name: "graalvm-23.0.0"}


class AnyJdk(Protocol):
    @property
    def home(self) -> Path: ...

    @property
    def java(self) -> Path: ...

    @property
    def javac(self) -> Path: ...


@dataclass(frozen=True)
class GraalToolchain:
    home: Path
    release: Release
    version: str
    java_version: str
    cache: Path

    @property
    def java(self) -> Path:
        return self.home / "bin" / "java"

    @property
    def javac(self) -> Path:
        return self.home / "bin" / "javac"

    @property
    def name(self) -> str:
        return f"Graal {self.version} on JDK {self.java_version}" if self.release.jars else f"GraalVM CE {self.version}"

    @property
    def identity(self) -> str:
        return self.name if self.release.jars else f"{self.name} for Java {self.java_version}"

    @property
    def graal_flags(self) -> list[str]:
        """They let java and javac find Graal's modules, which are fetched if the JDK does not have them."""
        jars = self.release.jars
        return [f"--upgrade-module-path={fetched(self.cache, maven=jars)}"] if jars else []


def inspect(home: Path, cache: Path) -> GraalToolchain:
    """`home` is the JDK's folder, or the prefix of a conda environment that holds it."""
    home = home / "lib" / "jvm" if (home / "lib" / "jvm" / "release").is_file() else home
    try:
        facts = dict(re.findall(r'^(\w+)="(.*)"', (home / "release").read_text(errors="replace"), re.MULTILINE))
    except OSError as error:
        raise ToolchainError(f"{home} is not a JDK, since it has no file called release. {_WAY_OUT}") from error
    version, java, maker = (facts.get(key, "") for key in ("GRAALVM_VERSION", "JAVA_VERSION", "IMPLEMENTOR"))
    major = java.partition(".")[0]
    is_23 = major == GRAALVM_23.java and version.startswith(f"{GRAALVM_23.name}.") and "Community" in maker
    if not (is_23 or major == NEWEST.java):
        found = f"GraalVM {version} for Java {java}" if version else f"Java {java}"
        raise ToolchainError(
            f"{home} is {found} from {maker or 'an unknown maker'}, which Forkwise does not support: its plug-in"
            f" uses Graal's internal classes. {_WAY_OUT}"
        )
    if missing := [tool for name in ("java", "javac") if not (tool := home / "bin" / name).exists()]:
        raise ToolchainError(f"{missing[0]} is missing. {_WAY_OUT}")
    if is_23:
        return GraalToolchain(home, GRAALVM_23, version, java, cache)
    version = next(iter(NEWEST.jars)).rpartition(":")[2]
    return GraalToolchain(home, NEWEST, version, java, cache)


def fetched(cache: Path, **source: object) -> Path:
    """The folder with a part of the toolchain. The keys are those of a manifest's [source]."""
    try:
        return pinned(Path(__file__), cache / "downloads", **source)
    except ProgramError as error:
        raise ToolchainError(str(error)) from error


def find(chosen: str | None, cache: Path) -> GraalToolchain | None:
    """The chosen one; else the one installed before."""
    if platform.machine() != "x86_64":
        raise ToolchainError(f"the Graal plug-in needs an x86-64 processor, and this one is {platform.machine()}.")
    if chosen:
        try:
            return inspect(Path(chosen).expanduser().absolute(), cache)
        except ToolchainError as error:
            raise ToolchainError(f"GRAALVM_HOME: {error}") from error
    prefix = _own_prefix(cache, _wanted())
    return inspect(prefix, cache) if conda.is_installed(prefix) else None


def install(cache: Path, release: Release | None = None) -> GraalToolchain:
    """By default, the release that FORKWISE_GRAAL names."""
    prefix = _own_prefix(cache, release := release or _wanted())
    try:
        # What GraalVM's package depends on is needed only by its Python.
        conda.install(prefix, [release.package], cache, dependencies=bool(release.jars))
    except Exception as error:
        raise ToolchainError(
            f"installing a JDK from conda-forge failed: {error}"
            f"\n  Check the network, or point GRAALVM_HOME at {_SUPPORTED}."
        ) from error
    return inspect(prefix, cache)


def _wanted() -> Release:
    if (name := os.environ.get("FORKWISE_GRAAL") or NEWEST.name) not in RELEASES:
        raise ToolchainError(f"FORKWISE_GRAAL is {name!r}, but must be {' or '.join(RELEASES)}.")
    return RELEASES[name]


def _own_prefix(cache: Path, release: Release) -> Path:
    return cache / "toolchains" / _PREFIXES[release.name]
