"""Reads the results file of `mx benchmark`."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from corpus.errors import ProgramError
from corpus.text import read_text

MAX_BYTES = 200_000_000


class _Record(BaseModel):
    suite: str = Field(alias="bench-suite")
    benchmark: str
    metric: str = Field(alias="metric.name")
    value: float = Field(alias="metric.value", allow_inf_nan=False)
    object: str | None = Field(default=None, alias="metric.object")
    unit: str | None = Field(default=None, alias="metric.unit")
    better: str | None = Field(default=None, alias="metric.better")
    fork: int | None = Field(default=None, alias="metric.fork-number", ge=0, lt=2**62)
    iteration: int | None = Field(default=None, alias="metric.iteration", ge=0, lt=2**62)
    vm: str | None = Field(default=None, alias="host-vm")
    vm_flags: str | None = Field(default=None, alias="config.vm-flags")


def read_results(path: Path) -> list[dict[str, Any]]:
    """Rows of `mx_results`."""
    try:
        document = json.loads(read_text(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise ProgramError(f"{path}: is not JSON: {error}. Give the file that `mx benchmark` wrote.") from error
    records = document.get("queries") if isinstance(document, dict) else None
    if not isinstance(records, list) or not records:
        raise ProgramError(f'{path}: has no results under "queries". See whether the benchmark failed.')
    rows = []
    for number, record in enumerate(records, start=1):
        try:
            rows.append(_Record.model_validate(record).model_dump() | {"record": json.dumps(record)})
        except ValidationError as error:
            first = error.errors()[0]
            raise ProgramError(
                f"{path}: result {number}: {' '.join(map(str, first['loc']))}: {first['msg']}."
            ) from error
    return rows
