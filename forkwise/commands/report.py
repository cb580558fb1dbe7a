from typing import Annotated

import typer

from forkwise.commands.options import Compiler, CompilerName
from forkwise.output import AsJson, JobError, print_json
from resources.job_names import INLINING_JOBS, JOBS


def report(
    compiler: Compiler = CompilerName.llvm,
    inlining: Annotated[bool, typer.Option("--inlining", help="That of the last evolution.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the path of the last run's HTML report."""
    from resources import locations

    path = locations.inlining_report() if inlining else locations.report(compiler.value)
    if not path.exists():
        job = (INLINING_JOBS if inlining else JOBS[compiler.value])[0]
        raise JobError(f"there is no report in {path.parent} yet. `forkwise run {job}` makes one.")
    if as_json:
        print_json({"report": path})
    else:
        print(path)
