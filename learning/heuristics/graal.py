"""Peeling and partial unrolling in Graal (paper 000). Doing nothing is an action too: peel0 and unroll1."""

from learning.heuristics.declaration import Heuristic

GRAAL_PEEL = Heuristic(
    name="peel",
    compiler="graal",
    actions=("peel0", "peel1"),
    task="regression",
    threshold=0.002,
    # Most of its labels are small and noisy. If losses counted twice, the noise alone would make it abstain.
    caution=1.0,
    profiled=True,
)
GRAAL_UNROLL = Heuristic(
    name="unroll",
    compiler="graal",
    actions=tuple(f"unroll{factor}" for factor in (1, 2, 4, 8, 16, 32)),
    task="regression",
    threshold=0.005,
    profiled=True,
)
