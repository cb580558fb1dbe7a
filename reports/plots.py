"""Plots, as SVG text."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from learning.branches.quality import CLASSES, LLVM, MODEL
from reports.tables import NOISE

BLUE, ORANGE, GREY = "#2563a8", "#c8571b", "#8a8f98"
_OUTCOMES = {"true positive": BLUE, "true negative": "#a9c4e3", "false positive": ORANGE, "false negative": "#f0b993"}
_VERDICTS = {"faster": BLUE, "slower": ORANGE, "no difference": "#3b4048"}
# A program's name is text, not mathematics, and the same data must give the same file.
matplotlib.rc("text", parse_math=False)
matplotlib.rc("svg", fonttype="none", hashsalt="forkwise")
matplotlib.rc("font", size=9)
matplotlib.rc("axes.spines", top=False, right=False)
matplotlib.rc("legend", frameon=False)


def new_figure(height: float, panels: int = 1) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(8.6, height), layout="constrained")
    return figure, list(figure.subplots(1, panels, squeeze=False)[0])


def svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    return text.getvalue()[text.getvalue().index("<svg") :]


def speedups(validations: Sequence[Mapping[str, Any]]) -> str:
    rows = sorted((row for row in validations if row["outputs_match"]), key=lambda row: row["speedup"])
    figure, (axes,) = new_figure(1.1 + 0.27 * len(rows))
    for y, row in enumerate(rows):
        axes.plot([row["control_low"], row["control_high"]], [y - 0.25] * 2, color=GREY, linewidth=1)
        axes.plot([row["ci_low"], row["ci_high"]], [y, y], color=_VERDICTS[row["verdict"]], linewidth=2)
        axes.plot(row["speedup"], y, "o", color=_VERDICTS[row["verdict"]], markersize=4)
    names = [r["program"] + (f" ({r['policy']})" if r["policy"].startswith("always") else "") for r in rows]
    axes.set_yticks(range(len(rows)), names)
    axes.axvline(1, color="black", linewidth=0.6)
    axes.set_xlabel("speedup over the plain compiler, with its 95% interval; the A/A control in grey")
    return svg(figure)


def noise(gaps: pl.DataFrame) -> str:
    figure, (axes,) = new_figure(2.6)
    shares = np.linspace(0, 1, 201)
    for (name, label), colour in zip(NOISE.items(), (BLUE, GREY, ORANGE), strict=True):
        if len(values := gaps[name].drop_nulls().to_numpy()):
            axes.plot(100 * np.quantile(values, shares), 100 * shares, color=colour, label=label)
            axes.legend(loc="lower right")
    axes.set(xlim=(0, 20), ylim=(0, 100), xlabel="difference, %", ylabel="% of measurements within it")
    return svg(figure)


def policies(quality: pl.DataFrame) -> str:
    figure, (axes,) = new_figure(0.8 + 0.2 * len(quality))
    rows = quality.reverse()
    colours = [BLUE if policy in ("trees", "network") else GREY for policy in rows["policy"]]
    axes.barh(range(len(rows)), rows["loop_speedup"] - 1, left=1, color=colours)
    axes.set_yticks(range(len(rows)), [", ".join(row) for row in rows["heuristic", "programs", "policy"].rows()])
    axes.axvline(1, color="black", linewidth=0.6)
    axes.set_xlabel("geomean speedup of the measured loops; the compiler's own choice is 1")
    return svg(figure)


def estimates(estimated: pl.DataFrame) -> str:
    figure, (axes,) = new_figure(3.2)
    errors = [estimated["speedup"] - estimated["ci_low"], estimated["ci_high"] - estimated["speedup"]]
    axes.errorbar(
        estimated["estimated_speedup"], estimated["speedup"], errors, fmt="o", color=BLUE, markersize=4, linewidth=0.8
    )
    axes.axline((1, 1), slope=1, color=GREY, linewidth=0.8)
    axes.set(xlabel="speedup estimated from the forks", ylabel="speedup measured")
    return svg(figure)


def branch_chances(confusion: pl.DataFrame, calibration: pl.DataFrame) -> str:
    """Paper 004's confusion matrix, with its diagonal filled in, and the calibration curves."""
    figure, (matrix, curves) = new_figure(4.3, 2)
    counts = np.zeros((CLASSES, CLASSES))
    counts[confusion["predicted_class"], confusion["true_class"]] = confusion["choices"]
    shade = LogNorm(1, max(2, counts.max()))
    matrix.pcolormesh(np.arange(CLASSES), np.arange(CLASSES), counts, cmap="Blues", norm=shade)
    for (predicted, true), count in np.ndenumerate(counts):
        text = f"{count / 1000:.0f}k" if count >= 10_000 else f"{count:.0f}"
        colour = "white" if count and shade(count) > 0.6 else "black"
        matrix.text(true, predicted, text, ha="center", va="center", fontsize=6.5, color=colour)
    matrix.set(xticks=range(CLASSES), yticks=range(CLASSES), xlabel="counted class", ylabel="predicted class")
    for predictor, colour in ((MODEL, BLUE), (LLVM, ORANGE)):
        points = calibration.filter(predictor=predictor)
        curves.plot(points["predicted_chance"], points["true_chance"], "o-", color=colour, label=predictor, ms=4)
    curves.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
    curves.set(xlim=(0, 1), ylim=(0, 1), xlabel="predicted chance", ylabel="mean counted chance")
    curves.legend(loc="upper left")
    return svg(figure)


def decisions(quality: pl.DataFrame) -> str:
    """Paper 000's Figure 1, with a panel for each transformation."""
    panels = quality.partition_by("decision", as_dict=True) or {("no site was measured",): quality}
    figure, all_axes = new_figure(3.0, len(panels))
    edges = 2 ** np.linspace(-2, 2, 41)
    for axes, ((name,), rows) in zip(all_axes, panels.items(), strict=True):
        stacks = [rows.filter(outcome=outcome)["speedup"].clip(edges[0], edges[-1]).to_numpy() for outcome in _OUTCOMES]
        axes.hist(stacks, edges.tolist(), stacked=True, color=list(_OUTCOMES.values()), label=list(_OUTCOMES))
        axes.set(xscale="log", title=name, xlabel="speedup when it is applied")
        axes.set_xticks([0.25, 0.5, 1, 2, 4], ["≤¼", "½", "1", "2", "≥4"])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    all_axes[0].set_ylabel("loops")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(_OUTCOMES))
    return svg(figure)


def search_curves(trials: Sequence[int], shares: Mapping[str, Sequence[float]]) -> str:
    """Paper 001's Figure 2b."""
    figure, (axes,) = new_figure(3.0)
    for (name, values), colour in zip(shares.items(), (BLUE, ORANGE, GREY), strict=False):
        axes.plot(trials, [100 * value for value in values], "o-", color=colour, label=name, markersize=4)
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set(xscale="log", xlabel="builds tried", ylabel="% of the best gain")
    axes.set_xticks(trials, list(map(str, trials)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.legend(loc="lower right", ncols=3, borderaxespad=1.5)
    return svg(figure)
