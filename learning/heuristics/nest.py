"""How the iterations of a loop around innermost loops are interleaved: by unroll-and-jam, tiling or interchange."""

from learning.heuristics.declaration import Heuristic

NEST = Heuristic(
    name="nest",
    compiler="llvm",
    actions=("jam2", "jam4", "jam8", "tile16", "tile64", "interchange"),
    task="regression",
    threshold=0.01,
    price_of_byte=1.6e-5,
    needs_nest=True,
    optional=True,
)
