"""The tables of the tuning benchmark, and Figure 2b of the intelligent compilers paper."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from forkwise.output import print_table
from learning.statistics import Speedup, geomean_speedup, paired_speedup
from learning.tuning.space import FORKS, Site
from reports.plots import search_curves

PLAIN, OWN, CONTROL, USUAL = "-O3", "own build", "A/A", "PGO and LTO"
HAND = "by hand"
WINNER, FIFTH, EARLY, PREDICTED = "tuned", "tuned in a fifth", "leader at a fifth", "predicted"
FOCUSED, RIVALS = "Forkwise", ("OpenTuner", "random")
# After how many trials each search's leader is timed again.
MARKS = (1, 5, 10, 20, 50)

Seconds = Mapping[str, Sequence[float]]


def report(programs: Mapping[str, Mapping[str, Any]], plot: Path) -> None:
    races = {name: found["seconds"] for name, found in programs.items()}
    table(races, [(CONTROL, PLAIN), (USUAL, PLAIN), (PREDICTED, PLAIN), (WINNER, PLAIN), (WINNER, USUAL)])
    sizes = (found["code_bytes"][WINNER] / found["code_bytes"][PLAIN] for found in programs.values())
    print(f"Code size: {statistics.geometric_mean(sizes):.3f}. Machines:", *{p["machine"] for p in programs.values()})
    _contributions([found["tunings"][WINNER] for found in programs.values()])

    rivalled = {name: found for name, found in programs.items() if "marks" in found}
    if not rivalled:
        return
    for over, sides in ((PLAIN, (*RIVALS, FIFTH, EARLY, WINNER)), (RIVALS[0], (FIFTH, EARLY, WINNER))):
        table({name: races[name] for name in rivalled}, [(side, over) for side in sides])
    best = sum(max(_gain(found["seconds"], side) for side in (*RIVALS, WINNER)) for found in rivalled.values())
    curves = {
        search: [sum(_gain(found["marks"], f"{search} {mark}") for found in rivalled.values()) / best for mark in MARKS]
        for search in (FOCUSED, *RIVALS)
    }
    trials = {search: statistics.median(found["trials"][search] for found in rivalled.values()) for search in curves}
    rows = ([search, trials[search], *(f"{share:.0%}" for share in shares)] for search, shares in curves.items())
    print_table(["search", "trials", *(f"after {mark}" for mark in MARKS)], rows)
    plot.write_text(search_curves(MARKS, curves))
    print(f"Plot: {plot}")


def _is_right(seconds: Sequence[float]) -> bool:
    return not any(map(math.isnan, seconds))


def _counted(race: Seconds, side: str) -> Sequence[float]:
    """A build that fails or gives a wrong output gains nothing."""
    return race[side if _is_right(race[side]) else CONTROL]


def speedup(race: Seconds, side: str, over: str) -> float:
    return paired_speedup(_counted(race, over), _counted(race, side)).speedup


def _gain(race: Seconds, side: str) -> float:
    return math.log(speedup(race, side, PLAIN))


def _shown(found: Speedup) -> str:
    return f"{found.speedup:.3f} ({found.ci_low:.3f} to {found.ci_high:.3f})"


def table(races: Mapping[str, Seconds], columns: Sequence[tuple[str, str]]) -> None:
    def cell(race: Seconds, side: str, over: str) -> str:
        return _shown(paired_speedup(race[over], race[side])) if _is_right([*race[side], *race[over]]) else "failed"

    def comparable(over: str) -> list[Seconds]:
        """Where a build by hand failed, the control in its place would flatter the other side."""
        return [race for race in races.values() if over not in (USUAL, HAND) or _is_right(race[over])]

    def geomean(side: str, over: str) -> str:
        pairs = (zip(_counted(r, over), _counted(r, side), strict=True) for r in comparable(over))
        return _shown(geomean_speedup([[math.log(a / b) for a, b in own] for own in pairs], seed=0))

    def median(side: str, over: str) -> float:
        return statistics.median(speedup(race, side, over) for race in comparable(over))

    rows: list[list[object]] = [[name, *(cell(race, *column) for column in columns)] for name, race in races.items()]
    rows.append(["geomean", *(geomean(*column) for column in columns)])
    rows.append(["median", *(median(*column) for column in columns)])
    print_table(["program", *(f"{side} over {over}" for side, over in columns)], rows)


def _contributions(tunings: Iterable[Mapping[str, Any]]) -> None:
    gains: dict[str, list[float]] = defaultdict(list)
    tunings = list(tunings)
    for choice in (choice for tuning in tunings for choice in tuning["choices"]):
        gains[FORKS if Site.named(choice["choice"]) else choice["choice"]].append(math.log(choice["contribution"]))
    ranked = sorted(gains.items(), key=lambda item: -sum(item[1]))
    rows = ([name, len(found), math.exp(sum(found) / len(tunings))] for name, found in ranked)
    print_table(["choice", "times chosen", "geomean contribution"], rows)
    print(
        f"Longest call: {max(t['seconds'] for t in tunings):.0f} s. Median trials:",
        statistics.median(t["trials"] for t in tunings),
    )
