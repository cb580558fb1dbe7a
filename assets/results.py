from dagster import AssetExecutionContext, MaterializeResult, MetadataValue, asset

from assets.stage import Result, explained, plot
from assets.validations import validations
from resources.backends import backend_of
from resources.job_names import FULL_JOBS, JOBS
from resources.lab import Lab
from resources.steps import results


@asset(group_name="validate", deps=[validations])
def promoted_model(context: AssetExecutionContext, lab: Lab) -> Result:
    """The final model with its card. `forkwise flags` takes it up only if it is surely better than the one in use."""
    with explained():
        backend = backend_of(context.run.tags)
        job = context.job_name if context.job_name in FULL_JOBS else JOBS[backend.name][0]
        return MaterializeResult(metadata=results.promote(lab, backend, job))


@asset(group_name="validate", deps=[promoted_model])
def report(context: AssetExecutionContext, lab: Lab) -> Result:
    """One HTML page with the speedups, the noise and the quality of the models."""
    from reports import plots

    with explained():
        backend = backend_of(context.run.tags)
        found = results.summary(lab, backend)
        path = MetadataValue.path(results.write_report(lab, backend))
    return MaterializeResult(
        metadata={"path": path, "summary": MetadataValue.json(found), "plot": plot(plots.speedups(found["programs"]))}
    )
