"""Forkwise's Dagster definitions: `dagster job execute -m pipelines.definitions -j quick`."""

from dagster import Definitions, in_process_executor, mem_io_manager

from assets.checks import CHECKS
from assets.inlining import inlining
from assets.models import exported_models, models, plugins
from assets.nights import night_checks, night_measurements, nights
from assets.own_programs import audits, comparisons
from assets.results import promoted_model, report, validation_runs, validations
from assets.stages import MEASURED
from assets.tunings import tunings
from pipelines import jobs
from pipelines.automation import known_programs, new_manifests, nightly_retraining
from pipelines.inlining import evolve
from pipelines.mx import mx_benchmark, mx_load, mx_suite
from pipelines.tuning import check, knowledge_evaluate, knowledge_export, knowledge_import
from resources.chain_lock import ChainLock
from resources.cluster import Cluster
from resources.graal import GraalVm
from resources.lab import Lab
from resources.llvm import Llvm
from resources.mx import Mx
from resources.timer import NativeTimer
from resources.warehouse import Warehouse

_llvm, _graal, _timer, _warehouse = Llvm(), GraalVm(), NativeTimer.configure_at_launch(), Warehouse()
_cluster = Cluster.configure_at_launch()

defs = Definitions(
    assets=[
        *(*MEASURED.values(), models, exported_models, plugins, validation_runs, validations, promoted_model, report),
        *(tunings, audits, comparisons, inlining, night_measurements, night_checks, nights),
    ],
    asset_checks=CHECKS,
    jobs=[
        *(*jobs.CHAINS, jobs.tune, jobs.audit, jobs.compare, *jobs.INLINING, jobs.measure, jobs.nightly),
        *(check, evolve, knowledge_export, knowledge_import, knowledge_evaluate, mx_benchmark, mx_load, mx_suite),
    ],
    schedules=[nightly_retraining],
    sensors=[new_manifests, known_programs],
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
