"""A program's manifest: its sources, how to build them, and its workloads."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from corpus import fields
from corpus.errors import ProgramError
from corpus.text import check_nesting, read_text

FORMAT = 1
MAX_MANIFEST_BYTES = 1_000_000
UPSTREAM = "upstream"
# Where a program with [run] calls leaves its steady-state time.
STEADY_FILE = "forkwise-steady-state"
CARGO_COMMAND = "cargo build --release"
_CARGO_KEYS = {"compiler", "setup", "command", "exe", "library"}

Workload = Literal["train", "validate"]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", serialize_by_alias=True)

    def _require_one_of(self, *keys: str) -> None:
        given = [key for key in keys if getattr(self, key)]
        if len(given) != 1:
            raise ValueError(f"needs exactly one of {', '.join(keys)}, but has {' and '.join(given) or 'none'}")


class Source(_Table):
    """What goes under `upstream/`: a pinned archive without its top folder, or jars, each with its hash."""

    pypi: fields.Pin | None = None
    debian: fields.PoolPath | None = None
    archive: fields.Text | None = None
    maven: dict[fields.Coordinates, fields.Sha256] = {}
    sha256: fields.Sha256 = ""
    nested: fields.InsidePath | None = None
    include: fields.InsidePaths = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._require_one_of("pypi", "debian", "archive", "maven")
        if not self.maven and not self.sha256:
            raise ValueError("sha256 is missing. Add it")
        if self.maven and (unused := self.model_fields_set - {"maven"}):
            raise ValueError(f"has {min(unused)}, which maven does not use; each jar has its own hash, and stays whole")
        if len(self.jars) < len(self.maven):
            raise ValueError("maven names one artifact twice; keep one version of it")
        return self

    @property
    def jars(self) -> dict[str, str]:
        """The coordinates of each file."""
        return {f"{coordinates.split(':')[1]}.jar": coordinates for coordinates in self.maven}


class Build(_Table):
    compiler: Literal["clang", "gcc", "any", "cargo", "jvm"] | None = None
    sources: fields.Globs = ()
    exclude: fields.Globs = ()
    setup: fields.Text | None = None
    command: fields.Text | None = None
    exe: fields.RelativePath | None = None
    library: fields.RelativeGlobs = ()
    compile_commands: fields.Text | None = None
    flags: fields.Words = ("-O3",)
    libs: fields.Words = ()
    class_path: fields.Globs = ()
    main: fields.ClassName | None = None
    jvm_flags: fields.Words = ()

    @property
    def is_java(self) -> bool:
        return bool(self.class_path or self.main)

    @property
    def tuner(self) -> str:
        return self.compiler or ("jvm" if self.is_java else "clang")

    @property
    def command_flags(self) -> tuple[str, ...]:
        """What a command gets in CFLAGS. That replaces the flags of a project that configures itself, or of Python."""
        is_asked = "flags" in self.model_fields_set or re.search(r"\$\{?C(XX)?FLAGS", f"{self.setup} {self.command}")
        return self.flags if is_asked or not (self.setup or self.library) else ()

    @model_validator(mode="before")
    @classmethod
    def _cargo_needs_no_command(cls, data: Any) -> Any:
        is_cargo = isinstance(data, dict) and data.get("compiler") == "cargo"
        return {"command": CARGO_COMMAND, **data} if is_cargo else data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.is_java:
            return self._check_java()
        if self.compiler == "jvm":
            raise ValueError('has compiler = "jvm", but no class_path; add one, such as class_path = ["app.jar"]')
        if self.compiler == "cargo" and (unused := self.model_fields_set - _CARGO_KEYS):
            raise ValueError(f"has {min(unused)}, which Cargo does not use; put your settings into Cargo.toml")
        if self.jvm_flags or any(pattern.endswith(".java") for pattern in self.sources):
            raise ValueError('looks like Java, but names no main class; add one, such as main = "com.example.App"')
        self._require_one_of("sources", "command", "compile_commands")
        if self.compiler == "cargo" and not (self.exe or self.library):
            raise ValueError(
                'names no exe or library; add the file that Cargo builds, as in exe = "target/release/app"'
            )
        if self.command and not (self.exe or self.library):
            raise ValueError(
                'has a command but no exe or library; name the file that it builds, such as exe = "out/app"'
            )
        if self.library and not self.command:
            raise ValueError('has a library but no command that builds it; add one, such as command = "make"')
        if self.setup and self.compile_commands:
            raise ValueError("has a setup, but the files of a compile database are read in place; run it yourself")
        if self.exe and not self.command:
            raise ValueError("has an exe but no command; remove exe, since Forkwise links the program itself")
        if self.exclude and self.command:
            raise ValueError("has exclude, which a command cannot honour; remove it")
        return self

    def _check_java(self) -> Self:
        if self.tuner != "jvm":
            raise ValueError(f'has compiler = "{self.compiler}", but is a Java program; remove that key')
        if native := self.model_fields_set & {
            "setup",
            "command",
            "exe",
            "library",
            "compile_commands",
            "flags",
            "libs",
        }:
            raise ValueError(f"has {min(native)}, which Java does not use; it has sources, class_path and jvm_flags")
        if not (self.sources or self.class_path):
            raise ValueError("has a main class, but neither sources nor a class_path that could hold it")
        return self


class Run(_Table):
    name: fields.Text | None = None
    train: fields.Words
    # BaseModel already has a `validate`.
    validation: fields.Words = Field(alias="validate")
    server: fields.Words = ()
    stdin: fields.Text | None = None
    outputs: fields.InsidePaths = ()
    timeout: float = Field(default=600.0, gt=0, le=86_400, strict=True)
    status: int = Field(default=0, ge=0, le=255, strict=True)
    # In megabytes. Without it, a workload may hold half of the machine's memory.
    memory: int | None = Field(default=None, gt=0, le=1 << 30, strict=True)
    ignore: fields.Patterns = ()
    metric: fields.Metric | None = None
    regions: fields.InsidePath | None = None
    calls: int | None = Field(default=None, ge=3, le=100_000, strict=True)

    @property
    def regions_file(self) -> str | None:
        return STEADY_FILE if self.calls else self.regions

    def command(self, workload: Workload) -> tuple[str, ...]:
        """The workload's words, with "{exe}" still to be replaced."""
        return self.train if workload == "train" else self.validation

    @model_validator(mode="after")
    def _check(self) -> Self:
        if {self.regions, self.metric} & set(self.outputs):
            raise ValueError("lists its file of times in outputs, but timings never compare equal; remove it there")
        if self.metric and (self.regions or self.calls):
            raise ValueError(f"has both metric and {'calls' if self.calls else 'regions'}; remove one")
        if self.server and not any("{port}" in word for word in self.server):
            raise ValueError('has a server that is not told its port; write it like ["{exe}", "--port", "{port}"]')
        return self


class Learning(_Table):
    role: Literal["train", "test", "synthetic", "counted"] = "train"
    group: fields.Name
    quick: bool = False
    scope: Literal["auto", "loop", "function"] = "auto"
    action_share: float = Field(default=1.0, gt=0, le=1)


def _one_or_more_tables(value: object) -> object:
    if not isinstance(value, list | dict) or value == []:
        raise ValueError(f"needs a table, not {value!r:.80}")
    return [value] if isinstance(value, dict) else value


class Manifest(_Table):
    path: Path
    format: Literal[1] = 1
    name: fields.Name
    description: str = ""
    licence: str = ""
    source: Source | None = None
    build: Build
    runs: Annotated[tuple[Run, ...], BeforeValidator(_one_or_more_tables)] = Field(alias="run")
    learning: Learning

    @property
    def run(self) -> Run:
        """The first [run] table. Java's `calls` and `regions` are the same in all."""
        return self.runs[0]

    @property
    def run_names(self) -> list[str]:
        return [run.name or f"run {number}" for number, run in enumerate(self.runs, 1)]

    def where(self, index: int | None = None) -> str:
        """How a message names one [run] table, or all."""
        is_one_of_several = index is not None and len(self.runs) > 1
        return f"{self.path}: [run] {self.run_names[index or 0]!r}" if is_one_of_several else f"{self.path}: [run]"

    @property
    def compiler(self) -> str:
        """The one whose heuristics are learned from the program."""
        return "graal" if self.build.is_java else "llvm"

    def require_learned(self) -> None:
        if self.build.compiler in ("gcc", "cargo"):
            raise ProgramError(
                f'{self.path}: has compiler = "{self.build.compiler}", which only `forkwise tune` and `check` take.'
                " Audits, comparisons and training need clang or Graal."
            )

    @model_validator(mode="after")
    def _check(self) -> Self:
        for run in self.runs:
            self._check_run(run)
        if repeated := [name for name in self.run_names if self.run_names.count(name) > 1]:
            raise ValueError(f"two [[run]] tables have the name {repeated[0]!r}; rename one")
        return self

    def _check_run(self, run: Run) -> None:
        for key, words in (("train", run.train), ("validate", run.validation)):
            # What a command builds may also be reached by its path. A run shows whether it is.
            if not (words and (self.build.command or any("{exe}" in word for word in (*words, *run.server)))):
                raise ValueError(f'[run] {key} never runs the program; write it like ["{{exe}}", "200"]')
        if run.calls and not self.build.is_java:
            raise ValueError("[run] calls is only for Java programs; remove it")
        if self.build.is_java and (run.calls, run.regions) != (self.run.calls, self.run.regions):
            raise ValueError("the [[run]] tables of a Java program must have the same calls and regions")

    @model_validator(mode="before")
    @classmethod
    def _group_defaults_to_name(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(learning := data.get("learning", {}), dict):
            return {**data, "learning": {"group": data.get("name"), **learning}}
        return data


_TABLES: dict[str, type[_Table]] = {"": Manifest, "source": Source, "build": Build, "run": Run, "learning": Learning}
_EXPECTED = {"tuple_type": "a list of strings", "string_type": "a string in quotes"}
_EXPECTED |= dict.fromkeys(("model_type", "dict_type"), "a table")


def load_manifest(path: Path) -> Manifest:
    """Read and check a manifest, without looking at the files that it names."""
    path = Path(os.path.realpath(path))
    return manifest_of(path, read_document(path))


def manifest_of(path: Path, document: dict[str, Any]) -> Manifest:
    version = document.get("format", FORMAT)
    if isinstance(version, int) and version > FORMAT:
        raise ProgramError(f"{path}: has format {version}, but this Forkwise reads format {FORMAT}. Upgrade Forkwise.")
    if "path" in document:
        raise ProgramError(f"{path}: {_unknown_key('', 'path')}")
    try:
        return Manifest.model_validate({**document, "path": path})
    except ValidationError as error:
        problems = [_explain(detail, document) for detail in error.errors() if not _repeats_name(detail, document)]
        raise ProgramError(f"{path}: " + "\n  ".join(problems)) from error


def read_document(path: Path) -> dict[str, Any]:
    """A manifest's TOML, unchecked."""
    text = read_text(path, MAX_MANIFEST_BYTES)
    check_nesting(path, text)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        # Text pasted from a web page looks right, so the position alone would not help.
        pasted = any(character in text for character in "\u00a0\u201c\u201d")
        advice = "Replace its non-breaking spaces and curly quotes" if pasted else "Correct the syntax there"
        raise ProgramError(f"{path}: is not valid TOML: {error}. {advice}.") from error


def _repeats_name(detail: ErrorDetails, document: dict[str, Any]) -> bool:
    return detail["loc"] == ("learning", "group") and "group" not in document.get("learning", {})


def _keys(table: str) -> list[str]:
    return [field.alias or key for key, field in _TABLES[table].model_fields.items() if key != "path"]


def _unknown_key(table: str, key: str) -> str:
    problem = f"[{table}] has an unknown key {key!r}." if table else f"unknown key {key!r}."
    for other in _TABLES:
        if key in _keys(other):
            return f"{problem} It belongs {f'under [{other}]' if other else 'above the first table'}."
    if close := difflib.get_close_matches(key.lower(), _keys(table), n=1):
        return f"{problem} Did you mean {close[0]!r}?"
    return f"{problem} The keys are {', '.join(_keys(table))}."


def _explain(detail: ErrorDetails, document: dict[str, Any]) -> str:
    names = [part for part in detail["loc"] if isinstance(part, str) and part != "[key]"]
    if not names:
        return f"{detail['ctx']['error']}."
    if detail["type"] == "extra_forbidden":
        return _unknown_key(names[0] if len(names) > 1 else "", names[-1])
    where = " ".join([f"[{names[0]}]", *names[1:]] if names[0] in _TABLES else names)
    if names[0] == "run" and detail["loc"][1:] and isinstance(document["run"], list):
        where = " ".join([f"[[run]] number {int(detail['loc'][1]) + 1}", *names[1:]])
    if detail["type"] == "missing":
        return f"{where} is missing. Add it."
    if detail["type"] == "value_error":
        return f"{where} {detail['ctx']['error']}."
    found = repr(detail["input"])[:80]
    if detail["type"] in _EXPECTED:
        return f"{where} needs {_EXPECTED[detail['type']]}, not {found}."
    return f"{where} is {found}: {detail['msg'][0].lower()}{detail['msg'][1:]}."
