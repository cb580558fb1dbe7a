"""Third-party programs that the benchmarks and the tests need, fetched into the cache."""

import os
import sysconfig
from pathlib import Path

from compilers import conda
from compilers.native import digest
from corpus.manifest import Manifest, Source
from corpus.upstream import unpacked_upstream
from warehouse import locations


def installed(*specs: str) -> Path:
    """The prefix of these conda-forge packages."""
    conda.install(prefix := locations.cache() / "toolchains" / f"tools-{digest(*specs)}", specs, locations.cache())
    return prefix


def fetched(**source: str) -> Path:
    """The unpacked archive, which must not be written to. The keys are those of a manifest's [source]."""
    manifest = Manifest.model_construct(path=Path(__file__))
    return unpacked_upstream(manifest, Source.model_validate(source), locations.cache() / "downloads")


def build_environment() -> dict[str, str]:
    """With the wrappers as the compilers, and the build systems in reach."""
    tools = installed("autoconf=2.72", "ccache=4", "cmake=3.31", "ninja=1.13")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"], str(tools / "bin")])
    return {"PATH": path, "CC": "forkwise-cc", "CXX": "forkwise-c++", "MAKEFLAGS": "", "MAKELEVEL": ""}
