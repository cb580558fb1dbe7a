"""The `forkwise` command. Each subcommand imports what it needs when it runs, so that the light ones stay quick."""

import sys

import typer

from forkwise.commands import audit, compare, doctor, flags, report, run, sql, ui

app = typer.Typer(
    help="Measure clang's decisions by forking them, learn better ones, and prove whether they are faster.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (run.run, flags.flags, compare.compare, audit.audit, sql.sql, report.report, ui.ui, doctor.doctor):
    app.command()(command)


def main() -> None:
    from forkwise.output import JobError
    from resources.errors import USER_ERRORS

    try:
        app(prog_name="forkwise")
    except (*USER_ERRORS, JobError) as error:
        sys.exit(f"error: {error}")
