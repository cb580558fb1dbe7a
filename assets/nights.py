"""What a night adds to the chain's own assets: a budget, checks of the data, and its record."""

from dagster import AssetCheckEvaluation, AssetCheckSeverity, AssetExecutionContext, AssetKey, Config, Failure
from pydantic import Field

from assets.recording import Done, done, explained, record, record_as_released, recorded_asset, recorded_in_this_run
from assets.results import report
from assets.scope import (
    NIGHT_CHECKS,
    NIGHT_MEASUREMENTS,
    compiler_of,
    night_of,
    night_problems,
    only_program,
    subjects_of,
)
from checks import judging
from resources.lab import Lab
from warehouse.files import code_of, key_of
from workflows.budgets import budget_seconds
from workflows.nightly import challenge, measuring
from workflows.nightly.settings import read_settings

_CODE = code_of("workflows/nightly")


class MeasureConfig(Config):
    programs: list[str] = Field(default=[], description="The names of programs in the corpus. By default, all of them.")
    budget: str | None = Field(
        default=None, description="The time for measuring, such as 2h, or 0 for no limit. By default, nightly.toml's."
    )


class ChallengeConfig(Config):
    fail_on_regression: bool = Field(
        default=False, description="Fail the run if the new models change an output or are significantly slower."
    )


@recorded_asset("nightly", code=_CODE, op="measure_stale", first=True)
def night_measurements(context: AssetExecutionContext, config: MeasureConfig, lab: Lab) -> Done:
    """The programs that fit into a night's budget.

    Each goes through all stages up to `features` before the next starts, so that the budget leaves whole programs.
    """
    with explained():
        seconds = budget_seconds(config.budget or read_settings().budget)
        names = config.programs or [*filter(None, [only_program(context)])]
        found = measuring.measure(subjects_of(context, lab), compiler_of(context, lab), names, seconds)
    for name in found.measured:
        record_as_released(context, ["measurements", name], {})
    for name, cause in found.failed.items():
        context.log.warning("%s is left out: %s", name, cause)
    if names and len(found.failed) == len(names):
        raise Failure("\n".join(found.failed.values()), allow_retries=False)
    record(context, NIGHT_MEASUREMENTS, context.run.run_id, vars(found))
    return done(found)


@recorded_asset("nightly", night_measurements, code=code_of("checks"), op="check_data", first=True)
def night_checks(context: AssetExecutionContext, lab: Lab) -> Done:
    """Whether the measurements are whole, steady and like those of earlier nights. If not, the night trains nothing."""
    with explained():
        compiler, lenient = compiler_of(context, lab), read_settings().warn_only
        found = judging.before_training(subjects := subjects_of(context, lab), compiler)
        problems = [f"{kind}: {problem}" for kind in found if kind not in lenient for problem in found[kind]]
        if not problems:
            judging.keep_as_reference(subjects.store, compiler)
    for kind, unmet in found.items():
        severity = AssetCheckSeverity.WARN if kind in lenient else AssetCheckSeverity.ERROR
        result = {"passed": not unmet, "severity": severity, "description": "; ".join(unmet) or None}
        context.log_event(AssetCheckEvaluation(AssetKey("nights"), kind, **result))  # type: ignore[arg-type]
    record(context, NIGHT_CHECKS, key_of(problems), {"problems": problems})
    return done(problems)


@recorded_asset("nightly", night_checks, report, code=_CODE, op="challenge_champion")
def nights(context: AssetExecutionContext, config: ChallengeConfig, lab: Lab) -> Done:
    """The record of one nightly retraining: what was measured, and whether the new models replaced those in use."""
    if not (measured := night_of(context)):
        context.log.info("Only the job `nightly` records a night.")
        return done()
    problems, decided = night_problems(context), recorded_in_this_run(context, "promoted_model")
    with explained():
        outcome = decided["challenge"] if decided else challenge.blocked(problems)
        night = challenge.record(lab.store, compiler_of(context, lab), measured, outcome)
    record(context, "nights", key_of(night), {"promoted": night["promoted"], "reason": night["reason"], "night": night})
    if night["regression"] and config.fail_on_regression:
        raise Failure(f"the challenger is a regression: {night['reason']}.", allow_retries=False)
    return done(night | {"causes": measured.failed})
