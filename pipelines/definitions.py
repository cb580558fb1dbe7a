"""Forkwise's Dagster definitions: `dagster job execute -m pipelines.definitions -j quick`."""

from collections.abc import Sequence
from typing import Any

from dagster import Definitions, define_asset_job, in_process_executor, load_assets_from_package_module, mem_io_manager

import assets
from assets.stage import CATALOGUE
from checks.asset_checks import CHECKS
from pipelines.inlining import evolve, inlining, inlining_full
from pipelines.mx import mx_benchmark, mx_load, mx_suite
from pipelines.nightly import measure, new_manifests, nightly, nightly_retraining
from pipelines.own_program import audit, compare
from pipelines.tuning import check, knowledge_evaluate, knowledge_export, knowledge_import, tune
from resources.chain_lock import ChainLock
from resources.cluster import Cluster
from resources.graal import GraalVm
from resources.job_names import COMPILER_OF_JOB, COMPILER_TAG
from resources.lab import Lab
from resources.llvm import Llvm
from resources.mx import Mx
from resources.timer import NativeTimer
from resources.warehouse import Warehouse

_CHAINS = {
    "quick": "The whole chain on six real C programs and your own.",
    "full": "The whole chain on all real C and C++ programs, TSVC and the generated kernels.",
    "graal": "The whole chain in Graal, on two Java libraries, some generated kernels and your own Java programs.",
    "graal_full": "The whole chain in Graal, on all Java libraries and generated kernels.",
}


def _chain(name: str, programs: Sequence[str]) -> Any:
    tags = {"dagster/asset_partition_range_start": programs[0], "dagster/asset_partition_range_end": programs[-1]}
    return define_asset_job(name, description=_CHAINS[name], tags=tags | {COMPILER_TAG: COMPILER_OF_JOB[name]})


_llvm, _graal, _timer, _warehouse = Llvm(), GraalVm(), NativeTimer.configure_at_launch(), Warehouse()
_cluster = Cluster.configure_at_launch()

defs = Definitions(
    assets=load_assets_from_package_module(assets),
    asset_checks=CHECKS,
    jobs=[
        *(_chain(name, programs) for name, programs in CATALOGUE.jobs.items() if programs),
        nightly,
        measure,
        audit,
        compare,
        tune,
        check,
        inlining,
        inlining_full,
        evolve,
        knowledge_export,
        knowledge_import,
        knowledge_evaluate,
        mx_benchmark,
        mx_load,
        mx_suite,
    ],
    schedules=[nightly_retraining],
    sensors=[new_manifests],
    resources={
        "io_manager": mem_io_manager,
        "llvm": _llvm,
        "graal": _graal,
        "mx": Mx.configure_at_launch(),
        "timer": _timer,
        "warehouse": _warehouse,
        "cluster": _cluster,
        "chain": ChainLock(),
        "lab": Lab(llvm=_llvm, graal=_graal, timer=_timer, warehouse=_warehouse, cluster=_cluster),
    },
    # A stage spreads its programs over the cores itself, and a process for each step would only add imports.
    executor=in_process_executor,
)
