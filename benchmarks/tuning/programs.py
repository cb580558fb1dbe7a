"""Which programs are tuned, and how a benchmark gets at one."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from corpus.catalogue import SHIPPED, find_manifests
from corpus.manifest import load_manifest
from resources.graal import GraalVm
from resources.lab import Lab
from resources.llvm import Llvm
from resources.programs import load_program
from resources.timer import NativeTimer
from resources.tuning.builds import prepare
from resources.tuning.characterise import describe_machine
from resources.tuning.clock import Clock
from resources.tuning.request import Request
from resources.tuning.setup import Setup
from resources.warehouse import Warehouse

# The first so many get the figures, and the rival searches.
TUNED, RIVALLED = 15, 6


def real_programs() -> dict[str, Path]:
    """In the order of their names' hashes, which nobody chose."""
    found = {
        name: path for name, path in find_manifests(SHIPPED).items() if load_manifest(path).learning.role == "train"
    }
    return dict(sorted(found.items(), key=lambda item: hashlib.sha256(item[0].encode()).digest()))


def new_lab() -> Lab:
    return Lab(llvm=Llvm(), graal=GraalVm(), timer=NativeTimer(), warehouse=Warehouse())


@contextmanager
def set_up(manifest: Path, budget: float = 0, knowledge: str = "none") -> Iterator[Setup]:
    """The plain build and the whole-program space."""
    lab, request = new_lab(), Request(manifest, Path(), knowledge=knowledge)
    parts = prepare(lab, with_models=True)
    describe_machine(lab)
    with ExitStack() as cleanup:
        yield Setup(lab, load_program(manifest), request, parts, Clock(budget), cleanup)
