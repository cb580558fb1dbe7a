import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from forkwise.output import AsJson, JobError, describe_baseline, print_json, warn

_SHOWN = 6


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The project's top folder.")] = Path(),
    run: Annotated[
        list[str] | None, typer.Option(metavar="COMMAND", help="A workload, as run in DIR. May be repeated.")
    ] = None,
    validate: Annotated[
        list[str] | None, typer.Option(metavar="COMMAND", help="The same workload with another input.")
    ] = None,
    server: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="A server on {port}, of which the workload is the client.")
    ] = None,
    metric: Annotated[str | None, typer.Option(metavar="PATTERN", help="The time that the workload prints.")] = None,
    status: Annotated[int, typer.Option(min=0, max=255, help="The exit status that is right.")] = 0,
    exe: Annotated[str | None, typer.Option(metavar="NAME", help="Which of the built programs to tune.")] = None,
    system: Annotated[
        str | None, typer.Option(help="cargo, autoconf, meson, cmake, make, python or compile-database.")
    ] = None,
    compiler: Annotated[
        str | None, typer.Option(help="For C and C++: clang, which is the default, gcc or any.")
    ] = None,
    calls: Annotated[
        int | None, typer.Option(min=3, help="For Java: call main so often in one JVM, and time the steady state.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the manifest if there is one.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write DIR/forkwise.toml for your C, C++, Rust or Java project, and try it. Nothing else is changed."""
    from rich.console import Console

    from reports import progress
    from workflows.starting.project import start
    from workflows.starting.request import Request
    from workflows.subjects import plain_subjects

    request = Request(folder, run or [], validate or [], server, metric, exe, system, force, status, compiler, calls)
    with progress.showing_progress(Console(stderr=True)):
        found = start(plain_subjects(), request)
    (print_json if as_json else _describe)(found)
    if found["problems"]:
        raise JobError("\n".join([*found["problems"], f"Mend {found['manifest']}, or run init again with --force."]))


def _describe(found: dict[str, Any]) -> None:
    manifest = Path(found["manifest"])
    is_built = found["system"] != "jar"
    print(f"Wrote {manifest}" + f", which builds with {found['system']}" * is_built + ".")
    if found["baseline"]:
        print(describe_baseline(found["baseline"]) + f" It takes {found['build_seconds']:.0f} s." * is_built)
    for label, names in (("Programs", found["executables"]), ("Possible workloads", found["proposals"])):
        if names:
            print(f"{label}: {', '.join(names[:_SHOWN])}" + f" and {len(names) - _SHOWN} more" * (len(names) > _SHOWN))
    for workload in found["workloads"]:
        print(f"`{workload['command']}` works, and takes {workload['seconds']:.2f} s.")
    for line in found["advice"]:
        warn(line)
    if found["works"]:
        print(f"Next: forkwise tune {shlex.quote(str(manifest))} --budget {found['budget']} --out tuned")
        print("That gives a first result. A later call with a longer budget goes on from its trials.")
    elif not found["problems"]:
        example = f"./{found['executables'][0]} INPUT" if found["executables"] else "COMMAND"
        print("No benchmark was found that runs as it is. Give a workload:")
        print(f"  forkwise init {shlex.quote(str(manifest.parent))} --force --run {shlex.quote(example)}")
