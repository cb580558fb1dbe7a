"""`forkwise run --if-stale`. Seeing that no asset has changed is much quicker than a run that reuses them all."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from compilers.registry import COMPILERS
from corpus.errors import ProgramError
from timing.machine import machine
from warehouse.files import code_of, key_of, replacing
from warehouse.store import Store
from workflows.catalogue import catalogue
from workflows.job_names import COMPILER_OF_JOB

_FORMAT = 1


def unchanged_result(store: Store, job: str, settings: object) -> dict[str, Any] | None:
    """What the job last found, if it would find the same again."""
    with suppress(OSError, ValueError, KeyError, ProgramError):
        last = json.loads(_file(store, job).read_text())
        if last["state"] == _state(store, job, settings) and Path(last["result"]["report"]).exists():
            return dict(last["result"])
    return None


def remember(store: Store, job: str, settings: object, result: dict[str, Any]) -> None:
    """A run in which a program failed is not remembered, since the cause may pass."""
    if not result["summary"]["failures"]:
        with suppress(ProgramError), replacing(_file(store, job)) as draft:
            draft.write_text(json.dumps({"format": _FORMAT, "state": _state(store, job, settings), "result": result}))


def _state(store: Store, job: str, settings: object) -> str:
    """The data version of everything that the job reads or makes, and of all that those versions are made from."""
    known, compiler = catalogue(), COMPILERS[COMPILER_OF_JOB[job]]
    programs = {name: known.load(name, store.artefacts).key for name in known.jobs[job]}
    stored = store.tables.current_keys([compiler.partition, *known.of(compiler.name)])
    in_use = sorted(str(link.resolve()) for link in (store.home / "models").glob("*"))
    code = code_of("assets", "checks", "workflows", "resources", "reports", "compilers", "timing", "learning")
    return key_of(_FORMAT, settings, programs, stored, in_use, code, compiler.toolchain.identity, machine())


def _file(store: Store, job: str) -> Path:
    return store.home / "reports" / "runs" / f"{job}.json"
