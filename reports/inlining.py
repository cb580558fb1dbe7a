"""The report's part about evolved inlining policies."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from matplotlib.axes import Axes

from learning.inlining.fitness import WORST, Goal, pareto_front, parse_goal
from reports.plots import BLUE, GREY, ORANGE, new_figure, svg
from reports.rendering import part

_AXES = {"time": "run time", "reachable": "reachable functions", "memory": "peak memory"}


def inlining_part(result: Mapping[str, Any], genomes: Mapping[str, pl.DataFrame]) -> dict[str, str]:
    return part("inlining.html", result, {name: _evolution(rows) for name, rows in genomes.items()})


def _evolution(genomes: pl.DataFrame) -> str:
    """Fitness by generation, and size against whatever else the fitness weighs most."""
    # A Native Image build that stops after its analysis has no code.
    figure, (curve, *fronts) = new_figure(2.9, 1 + genomes["size"].is_not_null().any())
    rows = genomes.filter(pl.col("fitness") > WORST, pl.col("generation") >= 0)
    steps = rows.group_by("generation").agg(best=pl.col("fitness").max(), median=pl.col("fitness").median())
    steps = steps.sort("generation")
    curve.plot(rows["generation"], rows["fitness"], ".", color=GREY, markersize=3)
    for name, colour in (("best", BLUE), ("median", ORANGE)):
        curve.plot(steps["generation"], steps[name], "o-", color=colour, label=name, markersize=3)
    curve.axhline(0, color="black", linewidth=0.6)
    curve.set(xlabel="generation", ylabel="fitness, % better than the compiler")
    curve.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    curve.legend()
    for front in fronts:
        _draw_front(front, rows, parse_goal(genomes["goal"][0]))
    return svg(figure)


def _draw_front(front: Axes, rows: pl.DataFrame, goal: Goal) -> None:
    other = max(_AXES, key=lambda name: goal.get(name, 0))
    points = rows.select("size", other).drop_nulls().unique().sort("size", other)
    best = points.filter(pl.Series(pareto_front(points.rows()), dtype=pl.Boolean))
    front.plot(points["size"], points[other], ".", color=GREY, markersize=4)
    front.plot(best["size"], best[other], "o-", color=BLUE, drawstyle="steps-post", label="Pareto front", markersize=4)
    front.plot(1, 1, "+", color="black", label="the compiler")
    front.set(xlabel="code size", ylabel=_AXES[other])
    front.legend()
