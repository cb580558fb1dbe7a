"""Audits and comparisons of single programs."""

from dataclasses import replace
from typing import Any

import polars as pl
from dagster import AssetExecutionContext, Config, Failure
from pydantic import Field

from assets.recording import Done, done, explained, observed_in_this_run, record, record_as_released, recorded_asset
from assets.scope import AUDIT_OP, AUDITS, COMPARE_OP, each_program, op_settings, programs_of, subjects_of
from assets.stages import CHANGED_OUTPUT, MEASURED
from learning.filtering import Thresholds
from learning.verdict import SLOWER, shown
from resources.lab import Lab
from warehouse.files import code_of, key_of
from warehouse.revisions import revision
from workflows import own_program, reporting
from workflows.catalogue import own_name

MANIFEST = "The path of the program's manifest. Without one, the run takes the program of its partition."
_FINDING = ("file", "line", "own", "action", "speedup", "seconds_lost", "pragma")
_SPEEDUP = ("policy", "heuristic", "speedup", "ci_low", "ci_high", "control", "verdict", "code_size", "outputs_match")


class AuditConfig(Config):
    manifest: str | None = Field(default=None, description=MANIFEST)


class CompareConfig(Config):
    manifest: str | None = Field(default=None, description=MANIFEST)
    model: str | None = Field(
        default=None, description="Which models to time: promoted, latest or shipped. By default, those in use."
    )
    enable: list[str] = Field(default=[], description="Heuristics whose models to switch on, such as unroll.")
    disable: list[str] = Field(default=[], description="Heuristics whose models to switch off, such as inline.")
    fail_on_regression: bool = Field(
        default=False, description="Fail the run if the models change the output or make it significantly slower."
    )


@recorded_asset("own_programs", MEASURED["features"], code=code_of("learning/audit.py"), by_program=True, op=AUDIT_OP)
def audits(context: AssetExecutionContext, config: AuditConfig, lab: Lab) -> Done:
    """The loops of a program at which another action was faster than the compiler's own, with a pragma for each."""
    thresholds = Thresholds(**op_settings(context, "filtered_observations"))

    def audit(name: str) -> dict[str, Any]:
        # Running the forks again might give the right output, and hide what went wrong.
        if cause := observed_in_this_run(context, name, CHANGED_OUTPUT):
            result = own_program.wrong_output(name, cause)
        else:
            result = own_program.audit(subjects.named(name), thresholds)
        found = pl.DataFrame(
            [{key: site[key] for key in _FINDING} for site in result["sites"]], infer_schema_length=None
        )
        figures = {key: result[key] for key in ("outputs_match", "error", "measured") if key in result}
        record(context, AUDITS, key_of(result), figures | {"wrong choices": len(found), "findings": found}, name)
        record_as_released(context, [AUDITS, name], {"result": result})
        return result

    with explained():
        subjects = subjects_of(context, lab)
        return done(each_program(context, programs_of(context, subjects), audit)[-1])


@recorded_asset(
    "own_programs", MEASURED["baseline_builds"], code=revision("validation"), by_program=True, op=COMPARE_OP
)
def comparisons(context: AssetExecutionContext, config: CompareConfig, lab: Lab) -> Done:
    """A program's speedup with the models over the plain compiler, with its 95% interval and a verdict."""

    def compare(name: str) -> dict[str, Any]:
        program = subjects.named(name).program
        if name in subjects.catalogue.entries:
            program = replace(program, name=own_name(program.manifest.path))
        result = own_program.compare(subjects.of(program), config.model, config.enable, config.disable)
        figures = {key: result[key] for key in _SPEEDUP} | {"report": reporting.write_report(lab.store)}
        record(context, "comparisons", key_of(result), figures, name)
        record_as_released(context, ["comparisons", program.name], {"result": result})
        return result

    with explained():
        subjects = subjects_of(context, lab)
        results = each_program(context, programs_of(context, subjects), compare)
    for result in results if config.fail_on_regression else ():
        if result["difference"] or result["verdict"] == SLOWER:
            what = result["difference"] or f"is significantly slower: {shown(result)}"
            raise Failure(f"with the {result['policy']}, {result['program']} {what}.", allow_retries=False)
    return done(results[-1])
