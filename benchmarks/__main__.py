from typing import Annotated

import typer

from benchmarks import fresh_run, graal_probes, throughput, timer_cost

BENCHMARKS = {
    "timer": timer_cost.main,
    "graal-timer": graal_probes.main,
    "fresh": fresh_run.main,
    "throughput": throughput.main,
}


def main(names: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(BENCHMARKS)}.")] = None) -> None:
    """Run the named benchmarks, or all of them."""
    if unknown := set(names or ()) - set(BENCHMARKS):
        raise typer.BadParameter(f"there is no benchmark called {min(unknown)!r}")
    for name in names or BENCHMARKS:
        print(f"\n{name}", flush=True)
        BENCHMARKS[name]()


typer.run(main)
