"""Finds a GraalVM that can load our plug-in, or installs one without root."""

import platform
import re
from dataclasses import dataclass
from pathlib import Path

from compilers import conda
from compilers.errors import ToolchainError

# The plug-in uses Graal's internal classes, which change with every release.
SUPPORTED = "23.0"
_JAVA = "17"
# conda-forge's only package with the JDK and the compiler. What it depends on is needed only by its Python.
_PACKAGE = "graalpy ==23.0.0 0_graalvm_native"
_WAY_OUT = f"Point GRAALVM_HOME at GraalVM CE {SUPPORTED} for Java {_JAVA}, or unset it to have one installed."


@dataclass(frozen=True)
class GraalToolchain:
    home: Path
    version: str
    java_version: str

    @property
    def java(self) -> Path:
        return self.home / "bin" / "java"

    @property
    def javac(self) -> Path:
        return self.home / "bin" / "javac"

    @property
    def name(self) -> str:
        return f"GraalVM CE {self.version}"

    @property
    def identity(self) -> str:
        return f"{self.name} for Java {self.java_version}"


def inspect(home: Path) -> GraalToolchain:
    """`home` is the JDK's folder, or the prefix of a conda environment that holds it."""
    home = home / "lib" / "jvm" if (home / "lib" / "jvm" / "release").is_file() else home
    try:
        facts = dict(re.findall(r'^(\w+)="(.*)"', (home / "release").read_text(errors="replace"), re.MULTILINE))
    except OSError as error:
        raise ToolchainError(f"{home} is not a JDK, since it has no file called release. {_WAY_OUT}") from error
    version, java, maker = (facts.get(key, "") for key in ("GRAALVM_VERSION", "JAVA_VERSION", "IMPLEMENTOR"))
    if not version:
        raise ToolchainError(f"{home} is Java {java} from {maker or 'an unknown maker'}, not a GraalVM. {_WAY_OUT}")
    if not (version.startswith(f"{SUPPORTED}.") and java.partition(".")[0] == _JAVA and "Community" in maker):
        raise ToolchainError(
            f"{home} is GraalVM {version} for Java {java} from {maker}, which Forkwise does not support: its plug-in"
            f" uses Graal's internal classes. {_WAY_OUT}"
        )
    toolchain = GraalToolchain(home, version, java)
    if missing := [tool for tool in (toolchain.java, toolchain.javac) if not tool.exists()]:
        raise ToolchainError(f"{missing[0]} is missing. {_WAY_OUT}")
    return toolchain


def find(chosen: str | None, cache: Path) -> GraalToolchain | None:
    """The chosen one; else the one installed before."""
    if platform.machine() != "x86_64":
        raise ToolchainError(f"the Graal plug-in needs an x86-64 processor, and this one is {platform.machine()}.")
    if chosen:
        try:
            return inspect(Path(chosen).expanduser().absolute())
        except ToolchainError as error:
            raise ToolchainError(f"GRAALVM_HOME: {error}") from error
    return inspect(_own_prefix(cache)) if conda.is_installed(_own_prefix(cache)) else None


def install(cache: Path) -> GraalToolchain:
    try:
        conda.install(_own_prefix(cache), [_PACKAGE], cache, dependencies=False)
    except Exception as error:
        raise ToolchainError(
            f"installing GraalVM from conda-forge failed: {error}"
            f"\n  Check the network, or point GRAALVM_HOME at GraalVM CE {SUPPORTED} for Java {_JAVA}."
        ) from error
    return inspect(_own_prefix(cache))


def _own_prefix(cache: Path) -> Path:
    return cache / "toolchains" / "graalvm-23.0.0"
