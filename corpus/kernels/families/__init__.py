"""The kernel families. Each is a function that composes one random kernel of its kind."""

from collections.abc import Callable

from corpus.kernels.families import carried, control, integer, irregular, nests, streaming
from corpus.kernels.kernel import Kernel

# Neighbours differ in kind, so that a run over the first few programs already sees a variety of loops.
BUILDERS: dict[str, Callable[[Kernel], None]] = {
    "elementwise": streaming.elementwise,
    "reduction": carried.reduction,
    "conditional": control.conditional,
    "matrix": nests.matrix,
    "sparse": irregular.sparse,
    "hash": integer.hashing,
    "stencil": streaming.stencil,
    "recurrence": carried.recurrence,
    "search": control.search,
    "image": nests.image,
    "scatter": irregular.scatter,
    "text": integer.text,
    "conversion": streaming.conversion,
    "extrema": carried.extrema,
    "compaction": control.compaction,
    "triangular": nests.triangular,
    "chase": irregular.chase,
    "bits": integer.bits,
    "strided": streaming.strided,
    "mixed": carried.mixed,
    "boundary": control.boundary,
    "division": streaming.division,
    "window": nests.window,
    "passes": nests.passes,
}
FAMILIES = tuple(BUILDERS)
NEST_FAMILIES = ("matrix", "image", "window", "passes")
