"""How the iterations of a loop around innermost loops are interleaved: by unroll-and-jam, tiling or interchange."""

from learning.heuristics.declaration import Heuristic

REORDERINGS = ("jam2", "jam4", "jam8", "tile16", "tile64", "interchange")

NEST = Heuristic(
    name="nest",
    compiler="llvm",
    # Reordering makes vectors of loops that had none, which the `version` model cannot foresee.
    actions=(*REORDERINGS, "jam4+avx2", "jam8+avx2", "tile16+avx2", "interchange+avx2"),
    task="regression",
    threshold=0.01,
    price_of_byte=3.2e-5,
    max_gain=1.5,
    caution=4.0,
    margin=0.1,
    needs_nest=True,
    optional=True,
)
