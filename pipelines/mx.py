"""The jobs behind `forkwise mx`."""

from pathlib import Path
from typing import Any

from dagster import AssetMaterialization, Config, OpExecutionContext, job, op
from pydantic import Field

from assets.recording import explained
from assets.scope import subjects_of
from resources.lab import Lab
from resources.mx import Mx
from workflows import mx as steps


class BenchmarkConfig(Config):
    benchmark: str = Field(description="The benchmark as mx names it, such as dacapo:fop.")
    arguments: list[str] = Field(default=[], description="What mx passes on to the VM.")


class ResultsConfig(Config):
    path: str = Field(description="A results file that `mx benchmark` wrote.")


class SuiteConfig(Config):
    path: str = Field(description="The folder into which the suite is written.")


def _logged(context: OpExecutionContext, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    metadata = {"rows": len(rows), "results_key": rows[0]["results_key"]}
    context.log_event(AssetMaterialization("mx_results", metadata=metadata))
    return rows


@op
def run_mx(context: OpExecutionContext, config: BenchmarkConfig, lab: Lab, mx: Mx) -> list[dict[str, Any]]:
    with explained():
        return _logged(context, steps.run_benchmark(lab.store, mx, config.benchmark, config.arguments))


@op
def load_mx(context: OpExecutionContext, config: ResultsConfig, lab: Lab) -> list[dict[str, Any]]:
    with explained():
        return _logged(context, steps.load_results(lab.store, Path(config.path)))


@op
def write_mx_suite(context: OpExecutionContext, config: SuiteConfig, lab: Lab) -> list[str]:
    with explained():
        return steps.write_suite(subjects_of(context, lab), Path(config.path))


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
