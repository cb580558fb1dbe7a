"""Starts from a Rust project: its build, and workloads that are typed as `cargo run` or `cargo bench`."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from corpus.cargo import read_manifest
from corpus.errors import ProgramError
from corpus.fields import CRITERION
from corpus.manifest import CARGO_COMMAND
from workflows.starting.draft import Table
from workflows.starting.request import Request

_VALUED = "--(?:bin|example|bench|features|package|profile|target|manifest-path|jobs)|-[Fpj]"
# Cargo's options, and then the program's arguments and whatever the shell does with it.
_CALL = re.compile(
    rf"""\s*cargo\s+(run|r|bench)((?:\s+(?:(?:{_VALUED})[=\s]+(?:'[^']*'|"[^"]*"|[\w,./+@-]+)|--?\w[\w-]*))*)"""
    r"(?:\s+--(?=\s|$))?((?:[\s<>|;&].*)?)",
    re.DOTALL,
)
# Criterion would take eight seconds for each benchmark, compare with its last run, and ask Cargo where that is.
_CRITERION = "env CRITERION_HOME=criterion {} --bench --noplot --discard-baseline"
_QUICKLY = {"--warm-up-time": "0.05", "--measurement-time": "0.2", "--sample-size": "10", "--nresamples": "1001"}


def build_of(folder: Path) -> Table | None:
    return {"compiler": "cargo"} if read_manifest(folder) else None


def is_mainly_rust(folder: Path) -> bool:
    """A C project may also have a Cargo.toml for its bindings."""
    return any(folder.glob("src/**/*.rs")) or "workspace" in read_manifest(folder)


def translated(request: Request) -> tuple[Request, Table]:
    """The workloads with the built programs in Cargo's place, and the keys of [build] that make those."""
    commands: list[str] = []

    def direct(workload: str) -> str:
        if not (found := _CALL.fullmatch(workload)):
            return workload
        words, rest = [word for word in found[2].split() if word not in ("-r", "--release", "-q")], found[3]
        # A benchmark's filter may come before the dashes.
        rest = re.sub(r"\s--(?=\s)", "", rest, count=1) if found[1] == "bench" else rest
        stated = dict(re.findall(r"--(bin|example|bench)[= ](\S+)", " ".join(words)))
        if found[1] != "bench":
            commands.append(" ".join(["cargo build" if "--profile" in found[2] else CARGO_COMMAND, *words]))
            name = stated.get("bin") or stated.get("example")
            return (shlex.quote(f"./{name}") if name else "{exe}") + rest
        if "bench" not in stated:
            raise ProgramError(
                f"the workload {workload!r} names no benchmark. Give one, as in `cargo bench --bench NAME`."
            )
        commands.append(" ".join(["cargo bench --no-run", *words]))
        quickly = "".join(f" {option} {value}" for option, value in _QUICKLY.items() if option not in rest)
        program = shlex.quote(f"./{stated['bench'].replace('-', '_')}")
        return (_CRITERION.format(program) + quickly if uses_criterion else f"{program} --bench") + rest

    folder = request.manifest.parent
    if not any(map(_CALL.fullmatch, request.runs)):
        return request, {}
    uses_criterion = any(CRITERION in path.read_text(errors="replace") for path in _manifests(folder))
    direct_request = replace(
        request, runs=[*map(direct, request.runs)], validations=[*map(direct, request.validations)]
    )
    if uses_criterion and not request.metric and all("CRITERION_HOME" in run for run in direct_request.runs):
        direct_request = replace(direct_request, metric=CRITERION)
    command = " && ".join(dict.fromkeys(commands))
    return direct_request, {} if command == CARGO_COMMAND else {"command": command}


def _manifests(folder: Path) -> list[Path]:
    return [path for pattern in ("", "*/", "*/*/") for path in folder.glob(f"{pattern}Cargo.toml")]
