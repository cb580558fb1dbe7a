from dagster import AssetExecutionContext, Config, MaterializeResult, asset

from assets.builds import branch_counts
from assets.features import features
from assets.stage import Result, explained, plot, table
from learning.branches.quality import accuracy
from learning.models import available_kinds
from learning.training import FINAL, Training
from resources.backends import backend_of
from resources.chain_lock import ChainLock
from resources.job_names import FULL_JOBS
from resources.lab import Lab
from resources.steps.models import train_models


class TrainingConfig(Config):
    # Also train residual networks, if PyTorch is installed, and let cross-validation choose. Full jobs do by default.
    networks: bool | None = None
    folds: int = Training.folds
    seed: int = Training.seed


@asset(group_name="learn", deps=[features, branch_counts])
def models(context: AssetExecutionContext, config: TrainingConfig, lab: Lab, chain: ChainLock) -> Result:
    """A model of each heuristic for each fold of held-out programs, and one trained on all of them."""
    from reports import plots, tables

    networks = context.job_name in FULL_JOBS if config.networks is None else config.networks
    with explained():
        backend, kinds = backend_of(context.run.tags), available_kinds() if networks else ("trees",)
        rows = train_models(lab, backend, Training(kinds, config.folds, config.seed))
    quality = tables.model_quality(lab.read_whole("evaluations", backend))
    final = rows.filter(fold=FINAL).drop("fold", "held_out", "artefact")
    metadata = {"models": table(final), "held out": table(quality), "plot": plot(plots.policies(quality))}
    branches = accuracy(lab.read_whole("branch_quality", backend))
    return MaterializeResult(metadata=metadata | {"branches": table(branches)})
