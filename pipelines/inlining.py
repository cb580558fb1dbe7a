"""The jobs behind `forkwise run inlining` and `forkwise evolve`."""

from typing import Any, cast

from dagster import AssetMaterialization, Config, MetadataValue, OpExecutionContext, job, op
from pydantic import Field

from assets.stage import explained
from resources.chain_lock import ChainLock
from resources.job_names import PORT
from resources.lab import Lab
from resources.mx import Mx


class EvolveConfig(Config):
    programs: list[str] = Field(default=[], description="Names in the corpus, manifests, or mx's benchmarks.")
    held_out: list[str] = []  # noqa: RUF012
    compiler: str = Field(default="llvm", description="llvm, graal or native-image")
    level: str = Field(default="O3", description="O3, Os or Oz for llvm, jit for graal, image for native-image")
    network: str = Field(default="rich", description="rich, thesis or graph")
    fitness: str = Field(default="speed", description="speed, size, reachable, or weights such as time=1,memory=0.5")
    population: int = 10
    generations: int = 8
    rivals: bool = True
    port: int = Field(default=PORT, description="Where a Native Image builder asks.")


def _logged(context: OpExecutionContext, result: dict[str, Any]) -> dict[str, Any]:
    for compiler, model in result["models"].items():
        studies = [study for study in result["studies"] if study["compiler"] == compiler]
        metadata = {"policy": MetadataValue.path(model["policy"]), "report": MetadataValue.path(result["report"])}
        held_out = MetadataValue.json({study["level"]: study["policies"] for study in studies})
        context.log_event(AssetMaterialization(["inlining", compiler], metadata={**metadata, "held_out": held_out}))
    return result


@op
def evolve_corpus(context: OpExecutionContext, lab: Lab, mx: Mx, chain: ChainLock) -> dict[str, Any]:
    from resources.inlining import field, running, studies

    with explained():
        planned, command = studies.of_job(lab, context.job_name), f"forkwise run {context.job_name}"
        return _logged(context, running.run_studies(lab, planned, field.Builder(mx, PORT), command))


@op
def evolve_network(
    context: OpExecutionContext, config: EvolveConfig, lab: Lab, mx: Mx, chain: ChainLock
) -> dict[str, Any]:
    from resources.inlining import field, running, studies

    experiment = studies.Experiment(cast(Any, config.network), config.fitness, config.population, config.generations)
    programs, forks = (tuple(config.programs), tuple(config.held_out)), config.compiler == "llvm"
    with explained():
        study = studies.Study(config.compiler, config.level, (experiment,), *programs, config.rivals, forks)
        planned, builder = [studies.checked(lab, study)], field.Builder(mx, config.port)
        return _logged(context, running.run_studies(lab, planned, builder, "forkwise evolve"))


@job
def inlining() -> None:
    """Evolves inlining networks for a few generations, on the small corpus of each compiler."""
    evolve_corpus()


@job
def inlining_full() -> None:
    """Evolves the shipped inlining policies, and sets them beside their rivals."""
    evolve_corpus()


@job
def evolve() -> None:
    """Evolves one inlining network, with your programs and your fitness."""
    evolve_network()
