from dagster import MaterializeResult, asset

from assets.models import models
from assets.stage import Result, explained, table
from resources.lab import Lab
from resources.steps.exports import build_plugins, export_models


@asset(group_name="learn", deps=[models])
def exported_models(lab: Lab) -> Result:
    """The chosen models as dependency-free C."""
    with explained():
        return MaterializeResult(metadata={"exports": table(export_models(lab))})


@asset(group_name="learn", deps=[exported_models])
def plugins(lab: Lab) -> Result:
    """The pass plugin, built with each fold's C."""
    with explained():
        return MaterializeResult(metadata={"plugins": table(build_plugins(lab).select("fold", "plugin"))})
