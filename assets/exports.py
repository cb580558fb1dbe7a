from dagster import AssetExecutionContext, MaterializeResult, asset

from assets.models import models
from assets.stage import Result, explained, table
from resources.backends import backend_of
from resources.lab import Lab
from resources.steps.exports import build_plugins, export_models


@asset(group_name="learn", deps=[models])
def exported_models(context: AssetExecutionContext, lab: Lab) -> Result:
    """The chosen models as dependency-free C or Java."""
    with explained():
        return MaterializeResult(metadata={"exports": table(export_models(lab, backend_of(context.run.tags)))})


@asset(group_name="learn", deps=[exported_models])
def plugins(context: AssetExecutionContext, lab: Lab) -> Result:
    """The compiler's plugin, built with each fold's models."""
    with explained():
        built = build_plugins(lab, backend_of(context.run.tags))
    return MaterializeResult(metadata={"plugins": table(built.select("fold", "plugin"))})
