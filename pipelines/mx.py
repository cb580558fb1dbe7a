"""The jobs behind `forkwise mx`."""

from pathlib import Path
from typing import Any

from dagster import AssetMaterialization, Config, OpExecutionContext, job, op

from assets.stage import explained
from pipelines.configs import PathConfig
from resources.lab import Lab
from resources.mx import Mx
from resources.steps import mx as steps


class BenchmarkConfig(Config):
    benchmark: str
    arguments: list[str] = []  # noqa: RUF012


def _logged(context: OpExecutionContext, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    metadata = {"rows": len(rows), "results_key": rows[0]["results_key"]}
    context.log_event(AssetMaterialization("mx_results", metadata=metadata))
    return rows


@op
def run_mx(context: OpExecutionContext, config: BenchmarkConfig, lab: Lab, mx: Mx) -> list[dict[str, Any]]:
    with explained():
        return _logged(context, steps.run_benchmark(lab, mx, config.benchmark, config.arguments))


@op
def load_mx(context: OpExecutionContext, config: PathConfig, lab: Lab) -> list[dict[str, Any]]:
    with explained():
        return _logged(context, steps.load_results(lab, Path(config.path)))


@op
def write_mx_suite(config: PathConfig, lab: Lab) -> list[str]:
    with explained():
        return steps.write_suite(lab, Path(config.path))


@job
def mx_benchmark() -> None:
    """Runs `mx benchmark` with your own mx, and stores its results."""
    run_mx()


@job
def mx_load() -> None:
    """Stores a results file that mx wrote earlier."""
    load_mx()


@job
def mx_suite() -> None:
    """Writes an mx suite of the Java corpus."""
    write_mx_suite()
