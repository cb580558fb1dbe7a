from typing import Annotated, Any

import typer

from compilers.registry import DEFAULT
from forkwise.commands.evolve import print_studies
from forkwise.commands.options import CompilerName, FailOnRegression, Layouts, Repeats, Scheduler, Seed
from forkwise.output import AsJson, JobError, print_breakdown, print_json, print_validations, warn
from workflows.job_names import COMPILER_OF_JOB, COMPILER_TAG, INLINING_JOBS, NIGHTLY

_JOB_HELP = (
    "quick: six C programs and your own. graal: two Java programs and your own. inlining: a short evolution in both"
    " compilers. native_image: one in the Native Image builder."
    " full, graal_full, inlining_full, native_image_full: their long forms."
    " nightly: retrain, and challenge the models in use."
)


def run(
    job: Annotated[str, typer.Argument(help=_JOB_HELP)] = "quick",
    layouts: Layouts = None,
    repeats: Repeats = None,
    seed: Seed = None,
    scheduler: Scheduler = None,
    budget: Annotated[str | None, typer.Option(help="For nightly: the time for measuring, such as 2h.")] = None,
    compiler: Annotated[CompilerName | None, typer.Option(help="For nightly.")] = None,
    fail_on_regression: FailOnRegression = False,
    if_stale: Annotated[
        bool, typer.Option("--if-stale", help="Only show the last results, if nothing has changed since then.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Take the programs through the whole chain, and print each one's speedup with a model that never saw it."""
    if job not in (jobs := (*COMPILER_OF_JOB, *INLINING_JOBS, NIGHTLY)):
        raise JobError(f"there is no job called {job!r}. The jobs are {', '.join(jobs)}.")
    if job != NIGHTLY and (budget or compiler or fail_on_regression):
        raise JobError("--budget, --compiler and --fail-on-regression are for `forkwise run nightly`.")
    if if_stale and job not in COMPILER_OF_JOB:
        raise JobError(f"--if-stale is for the jobs {', '.join(COMPILER_OF_JOB)}.")
    if job == NIGHTLY:
        from workflows.nightly.settings import read_settings

        layouts = layouts or read_settings().layouts
    timer = {"layouts": layouts, "jvm_pairs": layouts, "repeats": repeats, "seed": seed}
    if job in COMPILER_OF_JOB:
        _print_chain(_chain(job, timer, scheduler, if_stale), as_json)
        return
    from forkwise.jobs import execute

    if job == NIGHTLY:
        tags: dict[str, str] = {COMPILER_TAG: compiler.value if compiler else (*read_settings().compilers, DEFAULT)[0]}
        result = execute(job, {"measure_stale": {"budget": budget}}, timer, tags=tags, scheduler=scheduler)
        _print_night(result.output_for_node("challenge_champion"), fail_on_regression, as_json)
    else:
        print_studies(execute(job, timer=timer, scheduler=scheduler).output_for_node("evolve_corpus"), as_json)


def _chain(job: str, timer: dict[str, int | None], scheduler: str | None, if_stale: bool) -> dict[str, Any]:
    from warehouse import locations
    from warehouse.store import open_store
    from workflows.chain import last_run

    store = open_store(locations.home())
    if if_stale and (last := last_run.unchanged_result(store, job, timer)):
        typer.echo("Nothing has changed since the last run, so its results stand.", err=True)
        return last
    from forkwise.jobs import execute

    result = execute(job, timer=timer, scheduler=scheduler)
    report, promotion = (
        {key: entry.value for key, entry in result.asset_materializations_for_node(asset)[0].metadata.items()}
        for asset in ("report", "promoted_model")
    )
    found = {"summary": report["summary"], "report": report["path"], **promotion}
    last_run.remember(store, job, timer, found)
    return found


def _print_chain(result: dict[str, Any], as_json: bool) -> None:
    from learning.verdict import FASTER, shown

    found = result["summary"]
    for failure in found["failures"]:
        warn(f"{failure['program']} was left out: {failure['cause']}")
    if as_json:
        print_json(found | {"promoted": result["promoted"], "report": result["report"]})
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
        print(f"Models in these figures: {', '.join(found['on']) or 'none'}.")
        for heuristic, reason in found["off"].items():
            print(f"The {heuristic} model is off: {reason}.")
        print(
            "The model was promoted."
            if result["promoted"]
            else f"The model was not promoted: {result['reason']}. It is off unless you ask with --model latest."
        )
        if gains := [row for row in found["programs"] if row["policy"] == found["policy"] and row["verdict"] == FASTER]:
            best = max(gains, key=lambda row: row["speedup"])
            print(f"Largest significant gain, with models that never saw the program: {best['program']}, {shown(best)}")
        print(f"Report: {result['report']}")
    if not all(row["outputs_match"] for row in found["programs"]):
        raise typer.Exit(1)


def _print_night(night: dict[str, Any], fail_on_regression: bool, as_json: bool) -> None:
    for name, cause in night["causes"].items():
        warn(f"{name} was left out: {cause}")
    if as_json:
        print_json(night)
    else:
        print(f"Programs measured: {len(night['measured'])}. Waiting for another night: {len(night['waiting'])}.")
        if night["speedup"]:
            figures = "{speedup:.3f} ({ci_low:.3f} to {ci_high:.3f})"
            print(f"The challenger over the champion, on {{programs}} held-out programs: {figures}".format(**night))
        print("It was promoted." if night["promoted"] else f"The champion stays: {night['reason']}.")
        print(f"Report: {night['report']}")
    if fail_on_regression and night["regression"]:
        raise typer.Exit(1)
