"""The steps that differ between compilers. Each has one table, and hands a program to its own compiler's step."""

from dataclasses import replace

from resources.lab import Step, on_cluster
from resources.steps import builds, jvm, observations


def _by_compiler(llvm: Step, graal: Step) -> Step:
    steps = {"llvm": llvm, "graal": graal}
    return replace(
        llvm,
        inputs=lambda lab, program: steps[program.compiler].inputs(lab, program),
        make=lambda lab, program: steps[program.compiler].make(lab, program),
    )


BASELINES = on_cluster(_by_compiler(builds.BASELINES, jvm.BASELINES))
SITES = _by_compiler(on_cluster(builds.SITES), jvm.SITES)
FORKS = _by_compiler(on_cluster(builds.FORKS), jvm.FORKS)
MEASUREMENTS = on_cluster(_by_compiler(observations.MEASUREMENTS, jvm.MEASUREMENTS))
RAW_OBSERVATIONS = _by_compiler(observations.RAW_OBSERVATIONS, jvm.RAW_OBSERVATIONS)
