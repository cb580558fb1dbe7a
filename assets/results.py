"""From the plugins to the model in use, and the report."""

from pathlib import Path

from dagster import AssetExecutionContext, Config
from pydantic import Field

from assets.models import plugins
from assets.recording import Done, done, explained, plot, record, recorded_asset
from assets.scope import command_of, compiler_of, night_of, night_problems, programs_of, subjects_of
from assets.stages import MEASURED, materialise, stage_asset
from resources.lab import Lab
from warehouse.files import code_of, key_of
from workflows import reporting
from workflows.chain import candidates, cards
from workflows.chain.results import results_of, update_report
from workflows.chain.stage import Stage
from workflows.chain.stages import VALIDATION_RUNS, VALIDATIONS, validating
from workflows.job_names import FULL_JOBS
from workflows.nightly import challenge
from workflows.nightly.settings import read_settings

_EARLIER = MEASURED | {"plugins": plugins}


class ValidationConfig(Config):
    breakdown: bool | None = Field(
        default=None,
        description="Also time single models, the branch weights that were counted, and clang's PGO. The full jobs do"
        " so by default.",
    )


def _validate(context: AssetExecutionContext, lab: Lab, stage: Stage) -> Done:
    """A night validates all real programs, also those that it did not measure."""
    with explained():
        subjects = subjects_of(context, lab)
        if not night_of(context):
            return materialise(context, subjects, [stage], programs_of(context, subjects))
        names = [] if night_problems(context) else challenge.real_programs(subjects, compiler_of(context, lab))
        return materialise(context, subjects, [stage], names)


@stage_asset(VALIDATION_RUNS.asset, _EARLIER)
def validation_runs(context: AssetExecutionContext, config: ValidationConfig, lab: Lab) -> Done:
    breakdown = context.job_name in FULL_JOBS if config.breakdown is None else config.breakdown
    usual = candidates.broken_down if breakdown else candidates.held_out
    return _validate(context, lab, validating(candidates.with_champion if night_of(context) else usual))


@stage_asset(VALIDATIONS.asset, _EARLIER | {VALIDATION_RUNS.asset: validation_runs})
def validations(context: AssetExecutionContext, lab: Lab) -> Done:
    return _validate(context, lab, VALIDATIONS)


@recorded_asset("validate", validations, code=code_of("learning/promotion.py"))
def promoted_model(context: AssetExecutionContext, lab: Lab) -> Done:
    """The newest model with its card. It comes into use only if it is significantly better than the model in use."""
    if night_problems(context):
        return done()
    with explained():
        subjects, compiler = subjects_of(context, lab), compiler_of(context, lab)
        if night := night_of(context):
            found = challenge.decide(subjects, compiler, read_settings(), night.waiting)
            figures = {"promoted": found["promoted"], "reason": found["reason"], "challenge": found}
            record(context, "promoted_model", found["release"], figures)
        else:
            command = command_of(context, compiler)
            found = cards.promote(lab.store, compiler, lab.timer, results_of(subjects, compiler), command)
            record(context, "promoted_model", Path(found["folder"]).name, found)
    return done()


@recorded_asset("validate", promoted_model, code=code_of("reports"))
def report(context: AssetExecutionContext, lab: Lab) -> Done:
    """One HTML page with all that was measured here, the models in use, and what to do next."""
    from reports import plots

    with explained():
        figures = {}
        # A night has added its part already, before its promotion changed which validations are current.
        if not night_of(context):
            compiler = compiler_of(context, lab)
            results = results_of(subjects_of(context, lab), compiler)
            update_report(lab.store, compiler, results, command_of(context, compiler), lab.timer.seed)
            figures = {"summary": results.summary, "plot": plot(plots.speedups(results.summary["programs"]))}
        path = reporting.write_report(lab.store)
    record(context, "report", key_of(path.read_text()), {"path": path, **figures})
    return done()
