from functools import partial
from typing import Annotated

import typer

from benchmarks import decisions, fresh_run, graal_probes, settle, throughput, timer_cost
from benchmarks.applications import bolt, choices, releases, seeds, speed, starting
from benchmarks.daily import aarch64, csmith, csmith_tuned, faults, projects, scale, together, wrapper
from benchmarks.models import learning, size
from benchmarks.models import speed as models
from benchmarks.toolchains import in_link
from benchmarks.toolchains import speed as toolchain_speed
from benchmarks.toolchains import survey as toolchain_survey
from benchmarks.tuning import accuracy, adapt, figures, survey

BENCHMARKS = {
    "timer": timer_cost.main,
    "graal-timer": graal_probes.main,
    "adapt": adapt.main,
    "decisions": decisions.main,
    "wrapper": wrapper.main,
    "projects": projects.main,
    "fresh": fresh_run.main,
    "throughput": throughput.main,
}
# These are long, so they run only by name. All but the last two go on where they were stopped.
LONG = {"survey": survey.main, "tuning": figures.main, "csmith": csmith.main, "together": together.main}
LONG |= {"init": starting.main, "applications": speed.main, "settle": settle.main}
LONG |= {"cargo-plugin": in_link.main}
LONG |= {"choices": choices.main, "bolt": bolt.main, "seeds": seeds.main, "releases": releases.main}
LONG |= {name: partial(toolchain_speed.main, name) for name in toolchain_speed.SECONDS}
LONG |= {f"{name}-survey": partial(toolchain_survey.main, name) for name in toolchain_speed.SECONDS}
LONG |= {"models": models.main, "size": size.main, "curve": learning.main, "aarch64": aarch64.main}
LONG |= {"csmith-tuned": csmith_tuned.main, "accuracy": accuracy.main, "faults": faults.main, "scale": scale.main}
EVERY = BENCHMARKS | LONG


def main(names: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(EVERY)}.")] = None) -> None:
    """Run the named benchmarks, or all the short ones."""
    if unknown := set(names or ()) - set(EVERY):
        raise typer.BadParameter(f"there is no benchmark called {min(unknown)!r}")
    for name in names or BENCHMARKS:
        print(f"\n{name}", flush=True)
        EVERY[name]()


typer.run(main)
