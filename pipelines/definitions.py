"""Forkwise's Dagster definitions: `dagster job execute -m pipelines.definitions -j quick`."""

from collections.abc import Sequence
from typing import Any

from dagster import Definitions, define_asset_job, in_process_executor, load_assets_from_package_module, mem_io_manager

import assets
from assets.stage import CATALOGUE
from checks.asset_checks import CHECKS
from pipelines.own_program import audit, compare
from resources.lab import Lab
from resources.llvm import Llvm
from resources.timer import NativeTimer
from resources.warehouse import Warehouse


def _chain(name: str, description: str, programs: Sequence[str]) -> Any:
    tags = {"dagster/asset_partition_range_start": programs[0], "dagster/asset_partition_range_end": programs[-1]}
    return define_asset_job(name, description=description, tags=tags)


_llvm, _timer, _warehouse = Llvm(), NativeTimer.configure_at_launch(), Warehouse()

defs = Definitions(
    assets=load_assets_from_package_module(assets),
    asset_checks=CHECKS,
    jobs=[
        _chain("quick", "The whole chain on six real programs and your own.", CATALOGUE.quick),
        _chain(
            "full",
            "The whole chain on all real programs, TSVC and the generated kernels.",
            list(CATALOGUE.entries),
        ),
        audit,
        compare,
    ],
    resources={
        "io_manager": mem_io_manager,
        "llvm": _llvm,
        "timer": _timer,
        "warehouse": _warehouse,
        "lab": Lab(llvm=_llvm, timer=_timer, warehouse=_warehouse),
    },
    # A stage spreads its programs over the cores itself, and a process for each step would only add imports.
    executor=in_process_executor,
)
