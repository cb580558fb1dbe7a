from pathlib import Path
from typing import Annotated, Any

import typer

from forkwise.commands.options import (
    Layouts,
    MxDirectory,
    MxEnv,
    MxExecutable,
    Port,
    Scheduler,
    Seed,
    mx_settings,
)
from forkwise.output import AsJson, print_json, print_table, warn
from workflows.job_names import PORT

_PROGRAMS = "Manifests, names in the corpus, or mx's SUITE:NAME for native-image. By default, half of the small corpus."
_FITNESS = "speed, size, reachable, or weights such as time=1,memory=0.5. By default, what suits the level."


def evolve(
    programs: Annotated[list[str] | None, typer.Argument(help=_PROGRAMS)] = None,
    held_out: Annotated[list[str] | None, typer.Option(help="A program to judge it on. May be repeated.")] = None,
    compiler: Annotated[str, typer.Option(help="llvm, graal or native-image.")] = "llvm",
    level: Annotated[str | None, typer.Option(help="For llvm: O3, which is the default, Os or Oz.")] = None,
    network: Annotated[str | None, typer.Option(help="rich, thesis or graph.")] = None,
    fitness: Annotated[str | None, typer.Option(help=_FITNESS)] = None,
    population: Annotated[int, typer.Option(min=4, max=1000)] = 10,
    generations: Annotated[int, typer.Option(min=1, max=10_000, help="More go on from those that are stored.")] = 8,
    rivals: Annotated[bool, typer.Option(help="Also judge always, never and the best constant threshold.")] = True,
    layouts: Layouts = None,
    seed: Seed = None,
    scheduler: Scheduler = None,
    port: Port = PORT,
    directory: MxDirectory = Path(),
    env: MxEnv = None,
    executable: MxExecutable = "mx",
    as_json: AsJson = False,
) -> None:
    """Evolve an inlining network. An evolution that was stopped goes on from its last generation."""
    from compilers.inline_policy import LEVELS
    from forkwise.jobs import execute

    level, is_image = level or LEVELS.get(compiler, ("",))[0], compiler == "native-image"
    usual = "reachable" if is_image else "size" if level in ("Os", "Oz") else "speed"
    config = {"programs": programs or [], "held_out": held_out or [], "compiler": compiler, "level": level}
    config |= {"network": network or ("thesis" if is_image else "rich"), "fitness": fitness or usual}
    numbers = {"population": population, "generations": generations, "rivals": rivals, "port": port}
    timer = {"layouts": layouts, "jvm_pairs": layouts, "seed": seed}
    mx = mx_settings(executable, directory, env, "--env ni-ce")
    result = execute("evolve", {"evolve_network": config | numbers}, timer, mx, scheduler=scheduler)
    print_studies(result.output_for_node("evolve_network"), as_json)


def print_studies(found: dict[str, Any], as_json: bool) -> None:
    """Exits with 1 if an evolved network broke a program that was held out."""
    for failure in found["failures"]:
        warn(f"{failure['program']} was left out: {failure['cause']}")
    if as_json:
        print_json(found)
    else:
        for study in found["studies"]:
            _print_study(study)
        for compiler, model in found["models"].items():
            print(f"Policy for {compiler}: {model['policy']}. Promoted: {', '.join(model['promoted']) or 'nothing'}.")
        print(f"Report: {found['report']}")
    rows = [(study["level"], row) for study in found["studies"] for row in study["policies"]]
    if any(row["failure"] and row["policy"].startswith(level) for level, row in rows):
        raise typer.Exit(1)


def _print_study(study: dict[str, Any]) -> None:
    binary = ["binary"] if any(row["binary"] for row in study["policies"]) else []

    def cells(row: dict[str, Any]) -> list[Any]:
        interval = row["ci_low"] and f"{row['ci_low']:.3f} to {row['ci_high']:.3f}"
        ratios = [row[name] for name in ("reachable", "size", *binary, "memory", "refused")]
        return [row["policy"], row["speedup"], interval, *ratios, row["failure"]]

    print(f"{study['compiler']} {study['level']}, evolved on {', '.join(study['training'])}:")
    for entry in study["experiments"]:
        print("  {kind} for {goal}: {genomes} genomes, fitness from {first:z.2f} to {best:z.2f}".format(**entry))
    if study["policies"]:
        columns = ["held out", "speedup", "95% interval", "functions", "size", *binary, "memory", "refused", "failure"]
        print_table(columns, map(cells, study["policies"]))
    print(f"{study['network']} is off: {study['off']}.\n" if study["off"] else f"{study['network']} is on.\n")
