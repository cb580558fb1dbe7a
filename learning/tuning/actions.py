"""The decisions that a tuning forks."""

from learning.heuristics.version import VERSION

# Fewer than an audit has, because compiling forks is paid from the budget.
LOOP_ACTIONS = (
    *(f"unroll{factor}" for factor in (1, 2, 4, 8)),
    *(f"interleave{count}" for count in (1, 2, 4)),
    *(f"width{width}" for width in (1, 4, 8, 16, 32)),
    "peel1",
    *(f"prefetch{distance}" for distance in (4, 16, 64)),
)
# These change more than their loop, so a loop that chooses as it runs cannot have them.
NEST_ACTIONS = ("jam2", "jam4", "jam8", "tile16", "interchange")
VERSION_ACTIONS = (*VERSION.actions, "jam4+avx2", "tile16+avx2", "interchange+avx2")
# A site's own guards are such as "guard2+is8", and a call's only action is to be inlined.
GUARD, INLINE = "guard", "inline"
FUNCTION_ACTIONS = (
    *("unprofiled", "branchless", "small", "notables", "shortcuts"),
    *(f"vectors{bits}" for bits in (128, 256, 512)),
)
