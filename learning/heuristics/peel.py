"""Whether a loop's first iteration runs in front of it."""

from learning.heuristics.declaration import Heuristic

# A nested fork: beside `peel1` and `unroll4` alone, it shows how the two decisions interact.
PEEL_AND_UNROLL = "peel1+unroll4"

PEEL = Heuristic(
    name="peel",
    compiler="llvm",
    actions=("peel1",),
    task="classification",
    threshold=1.0,
    price_of_byte=8e-5,
    other_forks=(PEEL_AND_UNROLL,),
    optional=True,
)
