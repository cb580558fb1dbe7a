"""The artefacts of a tuning, in the order in which it makes them, and what is shown of each."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from compilers.builder import Builder, Description

PROFILES, CHARACTERISATIONS, TRIALS = "profiles", "characterisations", "trials"
CONFIRMATIONS, FOLDERS = "confirmations", "tuned_folders"
PHASES = (PROFILES, CHARACTERISATIONS, TRIALS, CONFIRMATIONS, FOLDERS)
_HOTTEST = 10


@dataclass(frozen=True)
class Wanted:
    """The artefacts to make. The earlier ones are taken as they are stored, and the later ones are left alone.

    `made` hears of each, with its data version and its figures.
    """

    names: Collection[str] = PHASES
    made: Callable[[str, str, dict[str, Any]], None] = lambda *_: None

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def goes_beyond(self, name: str) -> bool:
        return any(later in self.names for later in PHASES[PHASES.index(name) + 1 :])

    def note(self, name: str, version: str, figures: Callable[[], dict[str, Any]]) -> None:
        if name in self.names:
            self.made(name, version, figures())


def profile_figures(builds: "Builder[Any]", profile: Path) -> dict[str, Any]:
    counts = sorted(builds.counts(profile).items(), key=lambda item: -item[1])
    hottest = pl.DataFrame([{"function": name, "count": count} for (name, _), count in counts[:_HOTTEST]])
    return {"path": profile, "functions": len(counts), "hottest": hottest}


def description_figures(description: "Description") -> dict[str, Any]:
    return {"counters": description.counters, "hot files": description.hot_files, "features": description.features}


def trial_figures(rows: pl.DataFrame) -> dict[str, Any]:
    best = rows.filter(outcome="passed").sort("speedup", descending=True, nulls_last=True).head(_HOTTEST)
    leader = json.loads(rows["leader"][-1])
    shown = best.select("choices", "speedup", "code_size", "strategy")
    return {"builds": len(rows), "rejected": int((rows["outcome"] != "passed").sum()), "leader": leader, "best": shown}


def result_figures(result: dict[str, Any]) -> dict[str, Any]:
    names = ("speedup", "ci_low", "ci_high", "control", "pairs", "verdict", "code_size", "warnings")
    choices = ", ".join(f"{choice['label']}={choice['value']}" for choice in result["choices"])
    return {name: result[name] for name in names} | {"choices": choices or "none, the plain build"}
