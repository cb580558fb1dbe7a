"""From the corpus's features to the plugins that apply what was learned from them."""

from dagster import AssetExecutionContext, Config
from pydantic import Field

from assets.recording import Done, done, explained, plot, record, recorded_asset
from assets.scope import compiler_of, night_of, night_problems, subjects_of
from assets.stages import MEASURED
from compilers.registry import COMPILERS
from learning.branches.quality import accuracy
from learning.models import available_kinds
from learning.training import FINAL, Training
from resources.chain_lock import ChainLock
from resources.lab import Lab
from warehouse.files import code_of
from workflows.chain import exports
from workflows.chain.models import code_version, current_tables, train_models
from workflows.job_names import FULL_JOBS
from workflows.nightly.settings import read_settings


class TrainingConfig(Config):
    networks: bool | None = Field(
        default=None,
        description="Also train neural networks, if PyTorch is installed, and keep whichever kind of model does better."
        " The full jobs do so by default.",
    )
    folds: int = Field(
        default=Training.folds, description="The programs are split into so many groups, and each is held out in turn."
    )
    seed: int = Field(default=Training.seed, description="The seed of that split and of the training.")


@recorded_asset("learn", MEASURED["features"], MEASURED["branch_counts"], code=code_version())
def models(context: AssetExecutionContext, config: TrainingConfig, lab: Lab, chain: ChainLock) -> Done:
    """The trained models of each heuristic: one for each group of held-out programs, and one that learned from all."""
    from reports import plots, tables

    if night_problems(context):
        return done()
    with explained():
        usual = read_settings().networks if night_of(context) else context.job_name in FULL_JOBS
        kinds = available_kinds() if (usual if config.networks is None else config.networks) else ("trees",)
        store, compiler = lab.store, compiler_of(context, lab)
        data = current_tables(subjects_of(context, lab), compiler)
        rows = train_models(store, compiler, data, Training(kinds, config.folds, config.seed))
    quality = tables.model_quality(store.tables.read("evaluations", [compiler.partition]))
    figures = {
        "models": rows.filter(fold=FINAL).drop("fold", "held_out", "artefact"),
        "held out": quality,
        "plot": plot(plots.policies(quality)),
        "branches": accuracy(store.tables.read("branch_quality", [compiler.partition])),
    }
    record(context, "models", store.tables.key("models", compiler.partition), figures)
    return done()


@recorded_asset("learn", models, code=exports.code_version())
def exported_models(context: AssetExecutionContext, lab: Lab) -> Done:
    """The models as C or Java that needs no library. A check compares this code with the models that were trained."""
    if not night_problems(context):
        with explained():
            rows = exports.export_models(lab.store, compiler := compiler_of(context, lab))
        record(context, "exported_models", lab.store.tables.key("exports", compiler.partition), {"exports": rows})
    return done()


@recorded_asset("learn", exported_models, code=code_of(*(f"compilers/{name}/plugin" for name in COMPILERS)))
def plugins(context: AssetExecutionContext, lab: Lab) -> Done:
    """The plugins that make the stock compiler use the models, one for each group of held-out programs."""
    if not night_problems(context):
        with explained():
            rows = exports.build_plugins(lab.store, compiler := compiler_of(context, lab))
        version = lab.store.tables.key("plugins", compiler.partition)
        record(context, "plugins", version, {"plugins": rows.select("fold", "plugin")})
    return done()
