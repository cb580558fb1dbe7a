"""The jobs behind `forkwise tune`, `forkwise check` and `forkwise knowledge`."""

from pathlib import Path
from typing import Any

from dagster import AssetMaterialization, Config, Failure, MetadataValue, OpExecutionContext, job, op
from pydantic import Field

from assets.stage import explained
from pipelines.configs import PathConfig
from resources.lab import Lab


class TuneConfig(Config):
    manifest: str
    out: str
    budget: str = Field(default="0", description="Such as 90s or 5m. With 0, one build is predicted.")
    objective: str = Field(default="time", description="time or size")
    max_size: str | None = Field(default=None, description="A cap on the machine code, such as 110% or 200k.")
    without: list[str] = []  # noqa: RUF012
    march_native: bool = False
    reorder_floats: bool = False
    adapt: bool = False
    knowledge: str = Field(default="all", description="all, others or none")
    started: float | None = Field(default=None, description="When the budget began, in seconds since 1970.")
    allow: list[str] = Field(default=[], description="Choices with a risk to opt in to, such as pie.")
    portable: bool = Field(default=False, description="Deliver only flags and a profile, for a stock clang.")


class CheckConfig(Config):
    folder: str
    manifest: str | None = Field(default=None, description="By default the one that the folder was tuned from.")
    time: bool = Field(default=False, description="Measure the speedup again.")
    min_share: float | None = Field(default=None, ge=0, le=1, description="Accept edits while this much applies.")
    fail_on_misfit: bool = True


@op
def tune_program(context: OpExecutionContext, config: TuneConfig, lab: Lab) -> dict[str, Any]:
    from resources.tuning import tuning
    from resources.tuning.request import Request

    with explained():
        paths: dict[str, Any] = {"manifest": Path(config.manifest), "out": Path(config.out).absolute()}
        result = tuning.tune(lab, Request(**config.model_dump() | paths))
    metadata = {"result": MetadataValue.json(result)}
    context.log_event(AssetMaterialization(["tunings", result["program"]], metadata=metadata))
    return result


@op
def check_folder(config: CheckConfig, lab: Lab) -> dict[str, Any]:
    from resources.tuning.checking import check

    with explained():
        folder, manifest = Path(config.folder).absolute(), Path(config.manifest) if config.manifest else None
        result = check(lab, folder, manifest, timed=config.time, min_share=config.min_share)
    if config.fail_on_misfit and not result["fits"]:
        raise Failure(f"{folder} does not fit: {'; '.join(result['problems'])}.", allow_retries=False)
    return result


@op
def export_knowledge(config: PathConfig, lab: Lab) -> dict[str, int]:
    from resources.tuning.knowledge import export_to

    with explained():
        return export_to(lab, Path(config.path))


@op
def import_knowledge(context: OpExecutionContext, config: PathConfig, lab: Lab) -> dict[str, int]:
    from resources.tuning.knowledge import import_from

    with explained():
        added = import_from(lab, Path(config.path))
    context.log_event(AssetMaterialization("knowledge", metadata=added))
    return added


@op
def evaluate_knowledge(lab: Lab) -> dict[str, Any]:
    from resources.tuning.knowledge import evaluate

    with explained():
        return evaluate(lab)


@job
def tune() -> None:
    """Finds the fastest or smallest correct build of one program."""
    tune_program()


@job
def check() -> None:
    """Fails if a tuned folder no longer fits the program's sources, flags and compiler."""
    check_folder()


@job
def knowledge_export() -> None:
    """Writes this warehouse's trials into a file."""
    export_knowledge()


@job
def knowledge_import() -> None:
    """Merges another machine's trials, or a running program's feedback."""
    import_knowledge()


@job
def knowledge_evaluate() -> None:
    """Scores what the knowledge base predicts, leaving one program out."""
    evaluate_knowledge()
