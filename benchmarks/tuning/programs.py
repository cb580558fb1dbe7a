"""Which programs are tuned, and how a benchmark gets at one."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from corpus.catalogue import SHIPPED, find_manifests
from corpus.manifest import load_manifest
from resources.lab import new_lab
from resources.programs import load_program
from resources.tuning.builds import model_files, prepare
from resources.tuning.characterise import describe_machine
from resources.tuning.clock import Clock
from resources.tuning.request import Request
from resources.tuning.setup import Setup

# The first so many get the figures, and the rival searches.
TUNED, RIVALLED = 15, 6


def real_programs() -> dict[str, Path]:
    """In the order of their names' hashes, which nobody chose."""
    found = {
        name: path for name, path in find_manifests(SHIPPED).items() if load_manifest(path).learning.role == "train"
    }
    return dict(sorted(found.items(), key=lambda item: hashlib.sha256(item[0].encode()).digest()))


@contextmanager
def set_up(manifest: Path, budget: float = 0, knowledge: str = "none") -> Iterator[Setup]:
    """The plain build and the whole-program space."""
    lab, request = new_lab(), Request(manifest, Path(), knowledge=knowledge)
    parts = prepare(lab, model_files())
    describe_machine(lab)
    with ExitStack() as cleanup:
        yield Setup(lab, load_program(manifest), request, parts, Clock(budget), cleanup)
