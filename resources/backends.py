"""What the chain needs to know of each compiler, beyond how its programs are built and run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from compilers.errors import ToolchainError
from compilers.graal import features as graal_features
from compilers.llvm import features as llvm_features
from corpus.catalogue import SHARED_DRIVER_CODE
from learning.heuristics import GRAAL_HEURISTICS, HEURISTICS, Heuristic
from learning.validation import CANDIDATES, CHAMPION, HELD_OUT, alone
from resources.job_names import COMPILER_TAG
from warehouse.tables import WHOLE


@dataclass(frozen=True)
class Backend:
    name: str
    # For messages: the compiler, and what a speedup is measured against.
    label: str
    baseline: str
    heuristics: tuple[Heuristic, ...]
    features: Callable[[], Mapping[str, str]]
    # Its part of the tables that are not divided by program.
    partition: str
    # Loops in files that start like this are in many programs, so no fold could hold them out.
    shared_code: tuple[str, ...]
    candidates: tuple[str, ...]


LLVM = Backend(
    "llvm",
    "LLVM",
    "plain clang",
    HEURISTICS,
    llvm_features.loop_features,
    WHOLE,
    (SHARED_DRIVER_CODE,),
    (*CANDIDATES, CHAMPION),
)
GRAAL = Backend(
    "graal",
    "Graal",
    "Graal's own policies",
    GRAAL_HEURISTICS,
    graal_features.loop_features,
    "_graal",
    ("common/Data.java", "java/", "javax/", "jdk/", "sun/", "com/sun/"),
    (HELD_OUT, *(alone(heuristic.name) for heuristic in GRAAL_HEURISTICS), CHAMPION),
)
BACKENDS = {backend.name: backend for backend in (LLVM, GRAAL)}


def backend_of(tags: Mapping[str, str]) -> Backend:
    """The compiler that a run is for, by its tags."""
    if (name := tags.get(COMPILER_TAG, LLVM.name)) not in BACKENDS:
        raise ToolchainError(f"the tag {COMPILER_TAG} is {name!r}. The compilers are {' and '.join(BACKENDS)}.")
    return BACKENDS[name]
