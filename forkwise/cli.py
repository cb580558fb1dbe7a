"""The `forkwise` command. Each subcommand imports what it needs when it runs, so that the light ones stay quick."""

import sys
from typing import Annotated

import typer

from forkwise import __version__
from forkwise.commands import (
    audit,
    check,
    clean,
    compare,
    doctor,
    evolve,
    flags,
    image,
    init,
    knowledge,
    models,
    mx,
    report,
    run,
    serve,
    sql,
    tune,
    ui,
)

app = typer.Typer(
    help="Measure clang's and Graal's decisions by forking them, learn better ones, and prove whether they are faster.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_BUILDING = init.init, tune.tune, check.check, run.run, flags.flags, compare.compare, audit.audit, evolve.evolve
for command in (
    *_BUILDING,
    image.image,
    serve.serve,
    sql.sql,
    report.report,
    ui.ui,
    ui.daemon,
    clean.clean,
    doctor.doctor,
):
    app.command()(command)
app.add_typer(knowledge.app, name="knowledge")
app.add_typer(models.app, name="models")
app.add_typer(mx.app, name="mx")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"forkwise {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    from forkwise.output import JobError
    from warehouse import locations
    from workflows.errors import USER_ERRORS

    try:
        app(prog_name="forkwise")
    except (*USER_ERRORS, JobError) as error:
        sys.exit(f"error: {locations.explained(error)}")
