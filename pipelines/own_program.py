"""The jobs behind `forkwise audit` and `forkwise compare`."""

from pathlib import Path
from typing import Any

from dagster import AssetMaterialization, Config, Failure, MetadataValue, OpExecutionContext, job, op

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
    fail_on_regression: bool = False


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
    _logged(context, "comparisons", result)
    if config.fail_on_regression and (result["difference"] or result["verdict"] == "slower"):
        what = result["difference"] or "is significantly slower: {speedup:.3f} ({ci_low:.3f} to {ci_high:.3f})".format(
            **result
        )
        raise Failure(f"with the {result['policy']}, {result['program']} {what}.", allow_retries=False)
    return result


@job
def audit() -> None:
    """Forks one program, and ranks the places where the compiler chose wrong."""
    audit_program()


@job
def compare() -> None:
    """Times one program with the models against the plain compiler."""
    compare_program()
