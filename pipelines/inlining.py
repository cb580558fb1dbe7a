"""The job behind `forkwise evolve`, which makes the inlining assets from a study of the user's own."""

from typing import Any, cast

from dagster import Config, OpExecutionContext, job, op
from pydantic import Field

from assets import inlining
from assets.recording import explained
from assets.scope import subjects_of
from resources.chain_lock import ChainLock
from resources.lab import Lab
from resources.mx import Mx
from workflows.job_names import PORT


class EvolveConfig(Config):
    programs: list[str] = Field(
        default=[], description="What to evolve on: names in the corpus, paths of manifests, or mx's benchmarks."
    )
    held_out: list[str] = Field(default=[], description="Other programs, on which the best network is then judged.")
    compiler: str = Field(default="llvm", description="Whose inliner to replace: llvm, graal or native-image.")
    level: str = Field(
        default="O3",
        description="The optimisation level: O3, Os or Oz for llvm, jit for graal, image for native-image.",
    )
    network: str = Field(
        default="rich", description="What the network sees: all features (rich), four of them (thesis), or the graph."
    )
    fitness: str = Field(
        default="speed", description="What to improve: speed, size, reachable, or weights such as time=1,memory=0.5."
    )
    population: int = Field(default=10, description="The number of networks in each generation.")
    generations: int = Field(default=8, description="The number of generations. Those that are stored are reused.")
    rivals: bool = Field(default=True, description="Also judge inlining always, never, and by the best threshold.")
    port: int = Field(default=PORT, description="The port on loopback at which a Native Image builder asks.")


@op
def evolve_network(
    context: OpExecutionContext, config: EvolveConfig, lab: Lab, mx: Mx, chain: ChainLock
) -> dict[str, Any] | None:
    from workflows.inlining import studies
    from workflows.inlining.suite import Builder

    experiment = studies.Experiment(cast(Any, config.network), config.fitness, config.population, config.generations)
    programs = tuple(config.programs), tuple(config.held_out)
    with explained():
        subjects = subjects_of(context, lab)
        study = studies.checked(
            subjects, studies.Study(config.compiler, config.level, (experiment,), *programs, config.rivals)
        )
        return inlining.evolve(context, subjects, [study], Builder(mx, config.port), "forkwise evolve")


@job
def evolve() -> None:
    """Evolves one inlining network, with your programs and your fitness."""
    evolve_network()
