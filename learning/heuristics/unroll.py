"""How many iterations a loop does at once: by unrolling, interleaving or vectors, or by reshaping its nest."""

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
    price_of_byte=1.6e-5,
    # LLVM seldom carries these out, or they gain nothing on the whole, so no model could learn them. An audit can
    # still find the loop where one of them wins.
    other_forks=("distribute", "jam2", "jam4", "interchange"),
)
