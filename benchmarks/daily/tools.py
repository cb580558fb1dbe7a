"""Third-party programs that the benchmarks and the tests need, fetched into the cache."""

import os
import sysconfig
from pathlib import Path

from compilers import conda
from compilers.native import digest
from corpus.upstream import pinned
from warehouse import locations


def installed(*specs: str) -> Path:
    """The prefix of these conda-forge packages."""
    prefix = locations.cache() / "toolchains" / f"tools-{digest(*specs)}"
    conda.install(prefix, specs, locations.cache())
    return prefix


def fetched(**source: object) -> Path:
    """The unpacked archive, which must not be written to. The keys are those of a manifest's [source]."""
    return pinned(Path(__file__), locations.cache() / "downloads", **source)


def emulator(architecture: str) -> Path:
    """QEMU for single programs of "x86_64" or "aarch64"."""
    folder = fetched(
        debian="main/q/qemu/qemu-user-static_7.2+dfsg-7+deb12u18+b3_amd64.deb",
        sha256="c3e3ba2bd87f8c5b9a5da5ef21b5a3b82d7c63b89dd448d9ddaa4eabc5b6e402",
        include=["bin/qemu-x86_64-static", "bin/qemu-aarch64-static"],
    )
    return folder / "bin" / f"qemu-{architecture}-static"


def build_environment() -> dict[str, str]:
    """With the wrappers as the compilers, and the build systems in reach."""
    tools = installed("autoconf=2.72", "ccache=4", "cmake=3.31", "ninja=1.13")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"], str(tools / "bin")])
    return {"PATH": path, "CC": "forkwise-cc", "CXX": "forkwise-c++", "MAKEFLAGS": "", "MAKELEVEL": ""}
