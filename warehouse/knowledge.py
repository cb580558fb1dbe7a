"""The knowledge base as one file, which other machines can merge into theirs."""

import json
import lzma
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from warehouse.files import WarehouseError, key_of, replacing
from warehouse.tables import Tables, declared_tables

FORMAT, VERSION = "forkwise-knowledge", 1
MAX_BYTES = 256 << 20
# The tables, and the columns that tell their rows apart.
IDENTITIES = {
    "machines": ["machine"],
    "characterisations": ["program", "source_key", "machine"],
    "trials": ["tuning", "number"],
    "feedback": ["event", "site"],
}
_FEEDBACK_HEADER = "forkwise-feedback 1"
_XZ = b"\xfd7zXZ"

Knowledge = Mapping[str, pl.DataFrame]
_Positive = Annotated[float, Field(gt=0, lt=1e12)]
_Amount = Annotated[float, Field(ge=0, lt=1e12)]
_Count = Annotated[int, Field(ge=0, lt=2**63)]


def _as_text(value: Mapping[str, Any]) -> str:
    return json.dumps(value, sort_keys=True)


class _Row(BaseModel):
    model_config = ConfigDict(strict=True)


class _Machine(_Row):
    machine: str
    cores: _Count
    level_bytes: Annotated[list[Annotated[int, Field(gt=0, lt=2**63)]], Field(min_length=1)]
    latency_ns: Annotated[list[_Positive], Field(min_length=1)]
    bandwidth_gb_s: Annotated[list[_Positive], Field(min_length=1)]


class _Characterisation(_Row):
    program: str
    group: str
    source_key: str
    machine: str
    counters: Literal["hardware", "instrumented", "none"]
    features: Annotated[dict[str, Annotated[float, Field(gt=-1e12, lt=1e12)]], AfterValidator(_as_text)]


class _Trial(_Row):
    tuning: str
    number: _Count
    program: str
    source_key: str
    toolchain: str
    machine: str
    objective: str
    strategy: str
    choices: Annotated[dict[str, str], AfterValidator(_as_text)]
    outcome: str
    binary: str
    whole: bool
    speedup: _Positive | None
    speedup_error: _Amount | None
    code_bytes: _Count
    code_size: _Positive | None
    build_seconds: _Amount
    at_seconds: _Amount
    rounds: list[_Count]
    seconds: list[_Positive]
    peak_memory: _Positive | None = None

    @model_validator(mode="after")
    def _check(self) -> "_Trial":
        if len(self.rounds) != len(self.seconds):
            raise ValueError("rounds and seconds differ in length")
        if (self.speedup is None) != (self.speedup_error is None):
            raise ValueError("speedup and speedup_error go together")
        if self.outcome == "passed" and not self.code_bytes:
            raise ValueError("a build that passed has code")
        return self


class _Feedback(_Row):
    event: str
    program: str
    site: str
    actions: str
    action: str
    iterations: _Count
    speedup: _Amount


_ROWS: dict[str, type[_Row]] = dict(zip(IDENTITIES, (_Machine, _Characterisation, _Trial, _Feedback), strict=True))


def stored_knowledge(tables: Tables) -> Knowledge:
    return {table: tables.read(table) for table in IDENTITIES}


def together(*parts: Knowledge) -> Knowledge:
    """A row that several have is taken from the first."""
    return {
        table: pl.concat(part[table] for part in parts).unique(identity, keep="first", maintain_order=True)
        for table, identity in IDENTITIES.items()
    }


def merge(tables: Tables, knowledge: Knowledge) -> dict[str, int]:
    """Store the rows that are new, and say how many they are."""
    added = {}
    for table, rows in together(knowledge).items():
        new = rows.join(tables.read(table), on=IDENTITIES[table], how="anti", maintain_order="left")
        if count := len(new):
            tables.write(table, key := key_of(new.rows()), key, new)
        added[table] = count
    return added


def write_knowledge(path: Path, knowledge: Knowledge) -> None:
    """A rejected trial's `cause` is left out, since it may quote the program's output and paths."""

    def entry(row: dict[str, Any]) -> dict[str, Any]:
        return row | {name: json.loads(row[name]) for name in ("choices", "features") if name in row}

    document: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    for table, rows in together(knowledge).items():
        document[table] = [entry(row) for row in rows.select(list(_ROWS[table].model_fields)).to_dicts()]
    data = json.dumps(document).encode()
    with replacing(path) as draft:
        draft.write_bytes(lzma.compress(data) if path.suffix == ".xz" else data)


def read_knowledge(path: Path) -> Knowledge:
    """An exported knowledge base, or the feedback file of a running program."""
    try:
        with path.open("rb") as file:
            is_packed = file.read(len(_XZ)) == _XZ
        with lzma.open(path) if is_packed else path.open("rb") as unpacked:
            data = unpacked.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES >> 20} MB")
        text = data.decode("utf-8-sig")
        document = _feedback(text) if text.startswith(_FEEDBACK_HEADER.split()[0]) else json.loads(text)
    except (OSError, EOFError, lzma.LZMAError, ValueError, RecursionError) as error:
        raise WarehouseError(f"{path}: cannot be read as a knowledge base or as feedback: {error}.") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise WarehouseError(f"{path}: is not a knowledge base. `forkwise knowledge export` writes one.")
    if document.get("version") != VERSION:
        raise WarehouseError(
            f"{path}: has version {document.get('version')!r}, and this Forkwise reads {VERSION}. Upgrade Forkwise."
        )
    return {table: _frame(path, table, document.get(table, [])) for table in IDENTITIES}


def _frame(path: Path, table: str, entries: object) -> pl.DataFrame:
    try:
        rows = TypeAdapter(list[_ROWS[table]]).validate_python(entries)  # type: ignore[valid-type]
        return pl.DataFrame([vars(row) for row in rows], schema=declared_tables()[table].schema)
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        raise WarehouseError(f"{path}: {table}{where}: {first['msg']}. Nothing was imported.") from error


def _feedback(text: str) -> dict[str, Any]:
    rows = []
    # What follows the last newline is still being written.
    for number, line in enumerate(text.split("\n")[:-1], start=1):
        try:
            header, program, site, actions, fork, iterations, thousandths, event = line.rstrip("\r").split("\t")
            if header != _FEEDBACK_HEADER:
                raise ValueError(f"it starts with {header[:40]!r}")
            row = {"event": event, "program": program, "site": site, "actions": actions}
            numbers = {"iterations": int(iterations), "speedup": int(thousandths) / 1000}
            rows.append({**row, "action": actions.split(",")[int(fork)], **numbers})
        except (ValueError, IndexError) as error:
            raise ValueError(f"line {number} is damaged or of a newer format: {error}") from error
    return {"format": FORMAT, "version": VERSION, "feedback": rows}
