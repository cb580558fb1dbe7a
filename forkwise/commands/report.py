from forkwise.commands.options import Compiler, CompilerName
from forkwise.output import AsJson, JobError, print_json
from resources.job_names import JOBS


def report(compiler: Compiler = CompilerName.llvm, as_json: AsJson = False) -> None:
    """Print the path of the last run's HTML report."""
    from resources import locations

    path = locations.report(compiler.value)
    if not path.exists():
        raise JobError(f"there is no report in {path.parent} yet. `forkwise run {JOBS[compiler.value][0]}` makes one.")
    if as_json:
        print_json({"report": path})
    else:
        print(path)
