from typing import Annotated

import typer

from forkwise.commands.evolve import print_studies
from forkwise.commands.options import Layouts, Repeats, Seed
from forkwise.output import AsJson, JobError, print_breakdown, print_json, print_validations, warn
from resources.job_names import COMPILER_OF_JOB, INLINING_JOBS

_JOB_HELP = (
    "quick: six C programs and your own. graal: two Java programs and your own. inlining: a short evolution in both"
    " compilers. full, graal_full, inlining_full: the whole corpus."
)


def run(
    job: Annotated[str, typer.Argument(help=_JOB_HELP)] = "quick",
    layouts: Layouts = None,
    repeats: Repeats = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Take the programs through the whole chain, and print each one's speedup with a model that never saw it."""
    if job not in (jobs := (*COMPILER_OF_JOB, *INLINING_JOBS)):
        raise JobError(f"there is no job called {job!r}. The jobs are {', '.join(jobs)}.")
    from forkwise.jobs import alone, execute

    with alone():
        result = execute(job, timer={"layouts": layouts, "jvm_pairs": layouts, "repeats": repeats, "seed": seed})
    if job in INLINING_JOBS:
        print_studies(result.output_for_node("evolve_corpus"), as_json)
        return
    report, promotion = (
        {key: entry.value for key, entry in result.asset_materializations_for_node(asset)[0].metadata.items()}
        for asset in ("report", "promoted_model")
    )
    found = report["summary"]
    assert isinstance(found, dict)
    for failure in found["failures"]:
        warn(f"{failure['program']} was left out: {failure['cause']}")
    if as_json:
        print_json(found | {"promoted": promotion["promoted"], "report": report["path"]})
    else:
        print_validations(found["programs"])
        if mean := found["geomean"]:
            interval = f"{mean['ci_low']:.3f} to {mean['ci_high']:.3f}"
            print(
                f"\nGeomean over {found['baseline']}, {mean['programs']} programs: {mean['speedup']:.3f} ({interval})"
            )
        if len(found["breakdown"]) > 1:
            print_breakdown(found["breakdown"])
        if found["kernels"]:
            print("\nOn kernel families that the models never saw:")
            print_breakdown(found["kernels"])
        if counts := found["compilations"]:
            print(f"Forked compilations of real code: {counts['forked']}. Fell back to plain: {counts['fell back']}.")
        print(f"Models that are on: {', '.join(found['on']) or 'none'}.")
        for heuristic, reason in found["off"].items():
            print(f"The {heuristic} model is off: {reason}.")
        print(
            "The model was promoted."
            if promotion["promoted"]
            else f"The model was not promoted: {promotion['reason']}."
        )
        print(f"Report: {report['path']}")
    if not all(row["outputs_match"] for row in found["programs"]):
        raise typer.Exit(1)
