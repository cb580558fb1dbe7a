"""The report's parts about the trained models, and about an audit."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from learning.audit import decision_quality, interaction
from learning.branches import quality
from learning.filtering import noise_between_forks_and_runs
from learning.forking import DEFAULT, TWIN
from learning.heuristics import UNROLL
from learning.training import FINAL
from reports import plots, tables
from reports.rendering import origins, part
from warehouse.tables import Tables


def _forks(filtered: pl.DataFrame, raw: pl.DataFrame) -> tuple[dict[str, Any], dict[str, str]]:
    gaps, together = noise_between_forks_and_runs(raw, filtered), interaction(filtered)
    values = {
        "noise": tables.noise(gaps),
        "filters": tables.filter_counts(filtered).to_dicts(),
        "actions": tables.action_effects(filtered).to_dicts(),
        "interaction": {"sites": len(together), "quantiles": [together.quantile(q) for q in (0.1, 0.5, 0.9)]},
        "origin": origins(raw),
    }
    return values, {"noise": plots.noise(gaps), "decisions": plots.decisions(decision_quality(filtered))}


def _branches(
    stored: Tables, whole: list[str], validations: pl.DataFrame, builds: list[str]
) -> tuple[dict[str, Any], dict[str, str]]:
    counted, ranks = stored.read("branch_quality", whole), stored.read("branch_features", whole).filter(part="chance")
    cells = {(row["program"], row["policy"]): row for row in validations.to_dicts()}
    values = {
        "builds": {name: [cells[name, build] for build in builds] for name in sorted({name for name, _ in cells})},
        "accuracy": quality.accuracy(counted).to_dicts(),
        "calibration_error": quality.calibration_error(counted),
        "ranks": ranks.sort("gain", "feature", descending=True).to_dicts(),
    }
    return values, {"branches": plots.branch_chances(quality.confusion(counted), quality.calibration(counted))}


def _suites(stored: Tables, programs: Sequence[str], summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    roles = stored.read("programs", programs).select("program", "role")
    shown = [row["program"] for row in summary["programs"]]
    rows = stored.read("validations", sorted(set(shown))).join(roles, on="program")
    return [
        mean | tables.tallies(rows.filter(role=role, policy=mean["policy"])) | {"on": tables.ROLES[role]}
        for role, means in (("train", summary["breakdown"]), ("synthetic", summary["kernels"]))
        for mean in means
    ]


def models_part(stored: Tables, partition: str, programs: Sequence[str], summary: Mapping[str, Any]) -> dict[str, str]:
    """`partition` is the compiler's, in the tables that are not divided by program."""
    controls = stored.scan("raw_observations", programs).filter(pl.col("action").is_in([DEFAULT, TWIN])).collect()
    filtered = stored.read("filtered_observations", programs)
    values, figures = _forks(filtered, controls)
    if summary["compilations"]:
        gaps = noise_between_forks_and_runs(controls, filtered)
        values["data"] = tables.data_overview(filtered, gaps, stored.read("programs", programs)).to_dicts()
        values["suites"] = _suites(stored, programs, summary)
    evaluations, final = stored.read("evaluations", [partition]), stored.read("models", [partition]).filter(fold=FINAL)
    scores = tables.model_quality(evaluations)
    exported = final.filter("chosen", part="gain")
    chosen = evaluations.join(exported, left_on=["heuristic", "policy"], right_on=["heuristic", "kind"])
    real = {row["program"] for row in summary["programs"] if row["role"] == "train"}
    validations = stored.read("validations", sorted(real))
    measured = validations.filter(policy=summary["policy"])
    builds = [row["policy"] for row in summary["breakdown"]]
    branch_values, branch_figures = _branches(stored, [partition], validations, builds)
    values |= branch_values
    figures |= branch_figures
    figures |= {
        "speedups": plots.speedups(summary["programs"]),
        "estimates": plots.estimates(
            chosen.filter(heuristic=UNROLL.name)
            .select("program", "estimated_speedup")
            .join(measured.filter("outputs_match"), on="program")
        ),
    }
    values["timed_on"] = origins(validations)
    return part("models.html", {**summary, **values, "quality": scores.to_dicts(), "models": final.to_dicts()}, figures)


def audit_part(result: Mapping[str, Any], label: str, filtered: pl.DataFrame, raw: pl.DataFrame) -> dict[str, str]:
    values, figures = _forks(filtered, raw)
    return part("audit.html", {**result, **values, "label": label, "command": "forkwise audit"}, figures)
