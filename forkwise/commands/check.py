from pathlib import Path
from typing import Annotated, Any

import typer

from forkwise.commands.options import Seed
from forkwise.output import AsJson, JobError, print_json, print_table

_MISFIT, _UNCHECKED = 1, 2


def check(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `forkwise tune` wrote.")],
    manifest: Annotated[Path | None, typer.Option(help="By default the one that it was tuned from.")] = None,
    time: Annotated[bool, typer.Option("--time", help="Measure the speedup again.")] = False,
    min_share: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Accept edits while this share of the profile and decisions applies."),
    ] = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a tuned folder still fits your program. Exits with 1 if it does not, and with 2 if it cannot tell."""
    from forkwise.jobs import execute
    from workflows.errors import USER_ERRORS

    config = {"folder": str(folder.absolute()), "manifest": manifest and str(manifest.absolute()), "time": time}
    settings = {"check_folder": config | {"min_share": min_share, "fail_on_misfit": False}}
    try:
        found = execute("check", settings, {"seed": seed}).output_for_node("check_folder")
    except (*USER_ERRORS, JobError) as error:
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(_UNCHECKED) from error
    if as_json:
        print_json(found)
    else:
        _describe(folder, found)
    if not found["fits"]:
        raise typer.Exit(_MISFIT)


def _describe(folder: Path, found: dict[str, Any]) -> None:
    same = {True: "unchanged", False: "changed", None: "not recorded"}
    sources = "edited, with the same machine code" if found["sources_fit"] and found["changed_files"] else None
    rows = [
        ["sources", sources or same[found["sources_fit"]]],
        ["flags", same[found["flags_fit"]]],
        ["compiler", same[found["compiler_fits"]]],
        ["machine", same[found["same_machine"]]],
        ["workloads", same[found["same_workloads"]]],
        ["output", {True: "as the plain build's", False: "WRONG", None: "not built"}[found["outputs_match"]]],
    ]
    for name, share in (("profile", found["profile_share"]), ("decisions", found["decision_share"])):
        rows.append([name, "none" if share is None else f"{share:.0%} can be applied"])
    if timing := found["timing"]:
        rows.append(["speedup", "{speedup:.3f} ({ci_low:.3f} to {ci_high:.3f}), A/A {control:.3f}".format(**timing)])
    print_table(["what", "found"], rows)
    print(f"\n{folder} {'fits' if found['fits'] else 'does not fit'} {found['program']}.")
    for problem in found["problems"]:
        print(f"- {problem}")
