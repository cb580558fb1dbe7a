"""The jobs behind `forkwise audit` and `forkwise compare`."""

from pathlib import Path
from typing import Any

from dagster import AssetMaterialization, Config, MetadataValue, OpExecutionContext, job, op

from assets.stage import explained
from resources.lab import Lab
from resources.steps import own_program


class AuditConfig(Config):
    manifest: str


class CompareConfig(Config):
    manifest: str
    model: str | None = None
    enable: list[str] = []  # noqa: RUF012
    disable: list[str] = []  # noqa: RUF012


def _logged(context: OpExecutionContext, kind: str, result: dict[str, Any]) -> dict[str, Any]:
    context.log_event(AssetMaterialization([kind, result["program"]], metadata={"result": MetadataValue.json(result)}))
    return result


@op
def audit_program(context: OpExecutionContext, config: AuditConfig, lab: Lab) -> dict[str, Any]:
    with explained():
        return _logged(context, "audits", own_program.audit(lab, Path(config.manifest)))


@op
def compare_program(context: OpExecutionContext, config: CompareConfig, lab: Lab) -> dict[str, Any]:
    with explained():
        result = own_program.compare(lab, Path(config.manifest), config.model, config.enable, config.disable)
        return _logged(context, "comparisons", result)


@job
def audit() -> None:
    """Forks one program, and ranks the places where the compiler chose wrong."""
    audit_program()


@job
def compare() -> None:
    """Times one program with the models against the plain compiler."""
    compare_program()
