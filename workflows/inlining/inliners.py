"""The inliners that networks can be evolved for, and how they differ."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compilers.graal import plugin
from compilers.graal.image import installation
from compilers.llvm import plugins
from workflows.inlining.evaluator import Evaluator
from workflows.inlining.in_builder import BuilderEvaluator
from workflows.inlining.in_graal import GraalEvaluator
from workflows.inlining.in_llvm import LlvmEvaluator

NATIVE_IMAGE = "native-image"


@dataclass(frozen=True)
class Inliner:
    """The defaults are those of a user's own Native Image builder, which is reached through mx."""

    # Whose programs it takes.
    compiler: str | None = None
    # Takes a program's Subject, the level, and what ends its builds.
    evaluator: Callable[[Any, str, ExitStack], Evaluator] | None = None
    code_key: Callable[[], str] = str
    # Rounds of runs for a genome and for a finalist. A JVM's round takes as long as a hundred of a linked program's.
    rounds: tuple[int, int] = (1, 2)
    # Whether the calls can be forked, to train the initial population.
    forks: bool = False
    # Whether an evaluation needs only one core, so that programs can be evaluated side by side.
    uses_one_core: bool = False
    # The tool of its toolchain that compiles an exported network, as `check_equal` takes it.
    checker: Callable[[Any], dict[str, Path]] = lambda _: {}


def _jdk(compiler: Any) -> dict[str, Path]:
    return {"jdk": compiler.toolchain.home}


INLINERS = {
    "llvm": Inliner(
        "llvm",
        LlvmEvaluator,
        lambda: plugins.code_key("inline"),
        (2, 6),
        forks=True,
        checker=lambda c: {"clang": c.toolchain.clang},
    ),
    "graal": Inliner("graal", GraalEvaluator, plugin.code_key, uses_one_core=True, checker=_jdk),
    NATIVE_IMAGE: Inliner("graal", BuilderEvaluator, installation.code_key, checker=_jdk),
}
THROUGH_MX = Inliner()
