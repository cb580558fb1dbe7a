from pathlib import Path
from typing import Annotated, Any

import typer

from forkwise.commands.options import MxDirectory, MxEnv, MxExecutable, mx_settings
from forkwise.output import AsJson, print_json, print_table

app = typer.Typer(help="Use your own mx, the build and benchmark tool of Graal.", no_args_is_help=True)
_SHOWN = ("suite", "benchmark", "metric", "object", "iteration", "value", "unit")


@app.command()
def benchmark(
    name: Annotated[str, typer.Argument(metavar="SUITE:NAME")],
    arguments: Annotated[list[str] | None, typer.Argument(help="After --, what mx passes to the VM.")] = None,
    directory: MxDirectory = Path(),
    env: MxEnv = None,
    executable: MxExecutable = "mx",
    options: Annotated[str, typer.Option(help="What goes before mx's command, such as '--env ni-ce'.")] = "",
    as_json: AsJson = False,
) -> None:
    """Run `mx benchmark`, and store its results in the view mx_results."""
    mx = mx_settings(executable, directory, env, options)
    from forkwise.jobs import execute

    result = execute("mx_benchmark", {"run_mx": {"benchmark": name, "arguments": arguments or []}}, mx=mx)
    _print(result.output_for_node("run_mx"), as_json)


@app.command()
def load(results: Path, as_json: AsJson = False) -> None:
    """Store a results file that `mx benchmark` wrote earlier."""
    from forkwise.jobs import execute

    _print(execute("mx_load", {"load_mx": {"path": str(results.absolute())}}).output_for_node("load_mx"), as_json)


@app.command()
def suite(folder: Path, as_json: AsJson = False) -> None:
    """Build the Java corpus, and write it into a folder as the mx suite `forkwise`."""
    from forkwise.jobs import execute

    config = {"write_mx_suite": {"path": str(folder.absolute())}}
    names = execute("mx_suite", config).output_for_node("write_mx_suite")
    if as_json:
        print_json({"folder": folder.absolute(), "benchmarks": names})
    else:
        print(f"In {folder}, `mx benchmark forkwise:NAME` now runs {', '.join(names)}.")


def _print(rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json(rows)
    else:
        print_table(_SHOWN, ([row[column] for column in _SHOWN] for row in rows))
        if any(row["metric"] == "max-rss" for row in rows):
            print("max-rss is the 99th percentile of mx's polls of the resident memory, and not its peak.")
