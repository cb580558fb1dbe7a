"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class CompilerName(StrEnum):
    llvm = "llvm"
    graal = "graal"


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
