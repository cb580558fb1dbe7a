"""The jobs behind `forkwise check` and `forkwise knowledge`."""

from pathlib import Path
from typing import Any

from dagster import AssetMaterialization, Config, Failure, OpExecutionContext, job, op
from pydantic import Field

from assets.recording import explained
from assets.scope import subjects_of
from resources.lab import Lab


class CheckConfig(Config):
    folder: str = Field(description="The folder that a tuning wrote.")
    manifest: str | None = Field(
        default=None, description="The program's manifest. By default, the one that was tuned."
    )
    time: bool = Field(default=False, description="Measure the speedup again.")
    min_share: float | None = Field(
        default=None, ge=0, le=1, description="Accept edited sources while this share of the profile still applies."
    )
    fail_on_misfit: bool = Field(default=True, description="Fail the run if the folder no longer fits.")


class KnowledgeConfig(Config):
    path: str = Field(description="The file of trials, as JSON. A name that ends in .xz is compressed.")


@op
def check_folder(context: OpExecutionContext, config: CheckConfig, lab: Lab) -> dict[str, Any]:
    from workflows.tuning.checking import check

    with explained():
        folder, manifest = Path(config.folder).absolute(), Path(config.manifest) if config.manifest else None
        result = check(subjects_of(context, lab), folder, manifest, timed=config.time, min_share=config.min_share)
    if config.fail_on_misfit and not result["fits"]:
        raise Failure(f"{folder} does not fit: {'; '.join(result['problems'])}.", allow_retries=False)
    return result


@op
def export_knowledge(config: KnowledgeConfig, lab: Lab) -> dict[str, int]:
    from workflows.tuning.knowledge import export_to

    with explained():
        return export_to(lab.store, Path(config.path))


@op
def import_knowledge(context: OpExecutionContext, config: KnowledgeConfig, lab: Lab) -> dict[str, int]:
    from workflows.tuning.knowledge import import_from

    with explained():
        added = import_from(lab.store, Path(config.path))
    context.log_event(AssetMaterialization("knowledge", metadata=added))
    return added


@op
def evaluate_knowledge(lab: Lab) -> dict[str, Any]:
    from workflows.tuning.knowledge import evaluate

    with explained():
        return evaluate(lab.store)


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
