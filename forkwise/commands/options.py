"""Options that several commands share."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from compilers.registry import COMPILERS, DEFAULT
from forkwise.output import JobError

if TYPE_CHECKING:
    CompilerName = StrEnum
else:
    CompilerName = StrEnum("CompilerName", list(COMPILERS))
DEFAULT_COMPILER = CompilerName(DEFAULT)

Compiler = Annotated[CompilerName, typer.Option()]
ManifestPath = Annotated[Path, typer.Argument(metavar="MANIFEST", help="The program's TOML manifest.")]
Model = Annotated[str | None, typer.Option(help="promoted, latest or shipped. By default promoted, or else shipped.")]
Enable = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="HEURISTIC", help="Switch a heuristic's model on. May be repeated."),
]
Disable = Annotated[
    list[str] | None, typer.Option("--without", metavar="HEURISTIC", help="Switch one off. May be repeated.")
]
Layouts = Annotated[int | None, typer.Option(min=6, max=1000, help="Pairs of runs. More narrow the interval.")]
Repeats = Annotated[int | None, typer.Option(min=1, max=100, help="Runs of each layout, of which the fastest counts.")]
Seed = Annotated[int | None, typer.Option(min=0, help="Another seed measures again instead of reusing stored timings.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")]
FailOnRegression = Annotated[
    bool, typer.Option("--fail-on-regression", help="Exit with 1 if it is significantly slower.")
]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The inlining endpoint's port on loopback.")]
MxDirectory = Annotated[Path, typer.Option("--dir", help="Where mx runs.")]
MxEnv = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="For mx. May be repeated.")]
MxExecutable = Annotated[str, typer.Option("--mx", help="The mx to run.")]


def mx_settings(executable: str, directory: Path, env: list[str] | None, options: str) -> dict[str, Any]:
    if wrong := [entry for entry in env or () if "=" not in entry or entry.startswith("=")]:
        raise JobError(f"--env needs NAME=VALUE, not {wrong[0]!r}.")
    try:
        words = shlex.split(options)
    except ValueError as error:
        raise JobError(f"--options cannot be split into words: {error}.") from error
    variables = dict(entry.split("=", 1) for entry in env or ())
    return {"executable": executable, "directory": str(directory.absolute()), "env": variables, "options": words}
