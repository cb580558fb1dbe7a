"""The report's parts about tunings and nightly retraining."""

import json

import polars as pl

from learning.tuning.space import label
from reports.plots import BLUE, GREY, new_figure, svg
from reports.rendering import origins, part
from warehouse.tables import Tables

_TUNINGS, _NIGHTS, _ACROSS = 24, 30, 3


def tuning_part(stored: Tables) -> dict[str, str]:
    """The latest tuning of each program."""
    latest = stored.read("tunings").sort("tuning").unique("program", keep="last", maintain_order=True).tail(_TUNINGS)
    rows = latest.sort("program").to_dicts()
    for row in rows:
        row["choices"] = [f"{label(name)}={value}" for name, value in json.loads(row["choices"]).items()]
    trials = [stored.read("trials", [row["tuning"]]) for row in rows]
    curves = {str(start): _searches(trials[start : start + _ACROSS]) for start in range(0, len(rows), _ACROSS)}
    return part("tuning.html", {"tunings": rows, "origins": origins(latest)}, curves)


def nights_part(stored: Tables) -> dict[str, str]:
    return part("nights.html", {"nights": stored.read("nights").sort("at", descending=True).head(_NIGHTS).to_dicts()})


def _searches(tunings: list[pl.DataFrame]) -> str:
    figure, all_axes = new_figure(2.2, _ACROSS)
    for axes in all_axes[len(tunings) :]:
        axes.set_axis_off()
    for axes, trials in zip(all_axes, tunings, strict=False):
        is_size = "size" in trials["objective"]
        rows = trials.with_columns(value="code_size" if is_size else "speedup").sort("at_seconds")
        leaders = rows.select("at_seconds", choices="leader").join(rows.select("choices", "value"), on="choices")
        axes.plot(rows["at_seconds"], rows["value"], ".", color=GREY, markersize=3)
        axes.plot(*leaders.drop_nulls().sort("at_seconds")["at_seconds", "value"], color=BLUE, drawstyle="steps-post")
        axes.axhline(1, color="black", linewidth=0.6)
        axes.set(title=", ".join(trials["program"][:1]), xlabel="seconds", ylabel="code size" if is_size else "speedup")
    return svg(figure)
