"""Which programs are tuned, and how a benchmark gets at one."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from compilers.registry import tuners_of
from corpus.catalogue import SHIPPED, find_manifests
from corpus.manifest import load_manifest
from corpus.program import load_program
from learning.tuning.trials import BUILD_FAILED
from warehouse.files import replacing
from warehouse.knowledge import Knowledge, stored_knowledge
from warehouse.store import open_store
from workflows.subjects import plain_subjects
from workflows.tuning.characterise import describe_machine
from workflows.tuning.clang.setup import ClangSetup
from workflows.tuning.clock import Clock
from workflows.tuning.contest import setup_of
from workflows.tuning.request import Request
from workflows.tuning.setup import Setup

# The first so many get the figures, and the rival searches.
TUNED, RIVALLED = 15, 6


def real_programs() -> dict[str, Path]:
    return in_hash_order(with_role(SHIPPED, "train"))


def in_hash_order(programs: Mapping[str, Path]) -> dict[str, Path]:
    """That of their names' hashes, which nobody chose."""
    return dict(sorted(programs.items(), key=lambda item: hashlib.sha256(item[0].encode()).digest()))


def tested(folder: Path) -> dict[str, Path]:
    return with_role(folder, "test")


def with_role(folder: Path, role: str) -> dict[str, Path]:
    return {name: path for name, path in find_manifests(folder).items() if load_manifest(path).learning.role == role}


@contextmanager
def set_up_any(
    manifest: Path, budget: float = 0, knowledge: str = "none", allow: Sequence[str] = ()
) -> Iterator[Setup]:
    """The plain build and the whole-program space."""
    subjects, request = plain_subjects(), Request(manifest, Path(), knowledge=knowledge, allow=allow)
    subject = subjects.of(load_program(manifest))
    tuner = tuners_of(subject.program.manifest, subjects.compilers, request.wishes)[0]
    tuner.prepare(forks=False)
    describe_machine(subject.store.tables, tuner.c_compiler)
    with ExitStack() as cleanup:
        yield setup_of(tuner, subject, request, Clock(budget), cleanup)


@contextmanager
def set_up(
    manifest: Path, budget: float = 0, knowledge: str = "none", allow: Sequence[str] = ()
) -> Iterator[ClangSetup]:
    with set_up_any(manifest, budget, knowledge, allow) as setup:
        assert isinstance(setup, ClangSetup)
        yield setup


def kept(path: Path, make: Callable[[], Any]) -> Any:
    """A result that is made once, so that a benchmark goes on where it was stopped."""
    if not path.exists():
        value = make()
        with replacing(path) as draft:
            draft.write_text(json.dumps(value))
        print(f"{path.parent.name}: {path.stem}", flush=True)
    return json.loads(path.read_text())


def trials_of(tuning: Mapping[str, Any]) -> int:
    """Without the plain build, and without those that could not be built."""
    return int(tuning["trials"]) - 1 - sum(one["outcome"] == BUILD_FAILED for one in tuning["rejected"])


def run_forkwise(home: Path, *words: object) -> subprocess.CompletedProcess[str]:
    """A command as a user would call it, with its result as JSON."""
    command = [sys.executable, "-m", "forkwise", *map(str, words), "--json"]
    return subprocess.run(command, env=os.environ | {"FORKWISE_HOME": str(home)}, capture_output=True, text=True)


def tuned_afresh(manifest: Path, budget: int, out: Path, *more: object) -> tuple[dict[str, Any], Knowledge]:
    """In a home of its own, so that it resumes nothing and knows only the shipped base."""
    with tempfile.TemporaryDirectory(prefix="forkwise-") as home:
        shutil.rmtree(out, ignore_errors=True)
        done = run_forkwise(
            Path(home), "tune", manifest, "--budget", budget, "--out", out, "--knowledge", "others", *more
        )
        if done.returncode:
            raise SystemExit(done.stderr)
        return json.loads(done.stdout), stored_knowledge(open_store(Path(home)).tables)
