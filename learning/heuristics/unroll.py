"""How many iterations a loop does at once: by unrolling, interleaving or vectors."""

from learning.heuristics.declaration import ALIGN, Heuristic

FACTORS = (1, 2, 3, 4, 6, 8, 16, 32)

UNROLL = Heuristic(
    name="unroll",
    compiler="llvm",
    actions=(
        ALIGN,
        *(f"unroll{factor}" for factor in FACTORS),
        *(f"interleave{count}" for count in (1, 2, 4, 8)),
        *(f"width{width}" for width in (1, 2, 4, 8, 16, 32)),
    ),
    task="regression",
    threshold=0.001,
    price_of_byte=3.2e-5,
    caution=3.0,
    # LLVM seldom splits an innermost loop, and gains nothing on the whole. An audit can still find one where it does.
    other_forks=("distribute",),
)
