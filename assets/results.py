from dagster import AssetExecutionContext, MaterializeResult, MetadataValue, asset

from assets.stage import Result, explained, plot
from assets.validations import validations
from resources.backends import backend_of
from resources.job_names import FULL_JOBS, JOBS
from resources.lab import Lab
from resources.steps import cards, results


def _job(context: AssetExecutionContext) -> str:
    return context.job_name if context.job_name in FULL_JOBS else JOBS[backend_of(context.run.tags).name][0]


@asset(group_name="validate", deps=[validations])
def promoted_model(context: AssetExecutionContext, lab: Lab) -> Result:
    """The final model with its card. `forkwise flags` takes it up only if it beats the one in use."""
    with explained():
        return MaterializeResult(metadata=cards.promote(lab, backend_of(context.run.tags), _job(context)))


@asset(group_name="validate", deps=[promoted_model])
def report(context: AssetExecutionContext, lab: Lab) -> Result:
    """One HTML page with the speedups, the noise and the quality of the models."""
    from reports import plots

    with explained():
        backend = backend_of(context.run.tags)
        found = results.summary(lab, backend)
        path = MetadataValue.path(results.write_report(lab, backend, found, _job(context)))
    return MaterializeResult(
        metadata={"path": path, "summary": MetadataValue.json(found), "plot": plot(plots.speedups(found["programs"]))}
    )
