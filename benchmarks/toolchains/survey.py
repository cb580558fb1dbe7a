"""Adds random builds of the training programs with GCC, Cargo or the JVM to the shipped knowledge base."""

from benchmarks.toolchains.projects import manifest_of, names
from benchmarks.tuning.programs import in_hash_order, set_up_any, with_role
from benchmarks.tuning.survey import Plan, is_surveyed, ship, survey
from corpus.catalogue import SHIPPED_JAVA
from corpus.errors import ProgramError
from forkwise.output import warn

_PLANS = {
    "gcc": Plan(
        {
            "pgo": (0.95, ["on", "strict"]),
            "lto": (0.7, ["on", "whole"]),
            "level": (0.6, ["O3"]),
            "strings": (0.4, ["compiled"]),
        },
        costly=("level", "early-inlining"),
        share=0.15,
    ),
    "cargo": Plan(
        {
            "pgo": (1, ["on"]),
            "lto": (0.85, ["fat", "fat", "thin"]),
            "codegen-units": (1, ["1"]),
            "heap": (0.5, ["keep", "huge", "mimalloc"]),
        },
        costly=("level", "speculation"),
        building_seconds=200,
    ),
    "jvm": Plan(
        {"collector": (0.85, ["serial", "parallel"]), "sharing": (0.6, ["program"]), "tiers": (0.2, ["quick"])},
        costly=("tiers", "collector", "jit"),
        trials=32,
        running_seconds=100,
    ),
}
# So many of the Java libraries are timed in their steady state.
_LIBRARIES = 5


def main(compiler: str) -> None:
    libraries = list(in_hash_order(with_role(SHIPPED_JAVA, "train")).items())[: _LIBRARIES * (compiler == "jvm")]
    for name, manifest in [*((name, None) for name in names(compiler, "train")), *libraries]:
        if not is_surveyed(name, compiler):
            allow = ["heap=mimalloc"] * (compiler != "jvm")
            try:
                with set_up_any(manifest or manifest_of(compiler, name), knowledge="others", allow=allow) as setup:
                    survey(setup, _PLANS[compiler])
            except ProgramError as error:
                warn(f"{name} is left out: {error}")
    ship()
