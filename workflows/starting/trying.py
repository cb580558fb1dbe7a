"""Runs a proposed workload with the plain build, and adds to its table what the runs show it to need."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from compilers.llvm.builds import Build
from corpus.manifest import Workload
from timing import own_times
from timing.output import STDOUT
from timing.workload import UnrepeatableError, runner
from workflows.starting.draft import Draft, Table

_MOST_PATTERNS, _MOST_OUTPUTS = 12, 8
_PATIENCE, _USUAL_TIMEOUT = 10, 600
_WORKLOADS: tuple[Workload, ...] = ("train", "validate")


@dataclass(frozen=True)
class Tried:
    """`used` names the products that it ran or loaded. `seconds` is the time of the shorter of its two workloads."""

    run: Table
    used: set[str]
    seconds: float
    is_checked: bool


def tried(draft: Draft, run: Table, build: Build) -> Tried:
    """Raises ProgramError, which says what to fix."""
    used, written = _survey(draft, run, build)
    run = {**run, "outputs": written} if written and len(written) <= _MOST_OUTPUTS else run
    while True:
        try:
            return _checked(draft, run, build, used)
        except UnrepeatableError as error:
            if not (mended := _mended(run, error)):
                raise
            run = mended


def _survey(draft: Draft, run: Table, build: Build) -> tuple[set[str], list[str]]:
    """The products that it uses, and the files that both workloads leave."""
    manifest = replace(draft, runs=[run]).manifest()
    with build.cores.all(), runner(manifest, build.tree) as workloads:
        found = [workloads.survey(_exe(draft, build), name) for name in _distinct(run)]
    report = own_times.report_file(manifest.run, manifest.run.train)
    written = set.intersection(*(files for _, files in found)) - {report}
    kept = (name for name in written if not any(part[0] == "." or part == "__pycache__" for part in Path(name).parts))
    return set().union(*(products for products, _ in found)), sorted(kept)


def _checked(draft: Draft, run: Table, build: Build, used: set[str]) -> Tried:
    manifest = replace(draft, runs=[run]).manifest()
    with build.cores.all(), runner(manifest, build.tree) as workloads:
        times = [workloads.reference(_exe(draft, build), name).finished.wall_seconds for name in _distinct(run)]
        is_checked = workloads.has_output()
    if _PATIENCE * max(times) > _USUAL_TIMEOUT or "timeout" in run:
        timeout = math.ceil(_PATIENCE * max(times))
        run = {
            key: value
            for key, value in {**run, "timeout": timeout}.items()
            if key != "timeout" or timeout > _USUAL_TIMEOUT
        }
    return Tried(run, used, min(times), is_checked)


def _mended(run: Table, error: UnrepeatableError) -> Table | None:
    """Only what looks like a time or a speed is ignored unasked, and only a file of the run's own is dropped."""
    found, patterns, outputs = error.difference, run.get("ignore", []), run.get("outputs", [])
    if error.has_report and "metric" not in run:
        return {**run, "metric": own_times.ON_STDOUT}
    if found and found.is_a_cost and found.pattern not in patterns and len(patterns) < _MOST_PATTERNS:
        return {**run, "ignore": [*patterns, found.pattern]}
    if outputs and (not found or found.source != STDOUT):
        left = [name for name in outputs if found and name != found.source]
        return {key: value for key, value in {**run, "outputs": left}.items() if value}
    return None


def _distinct(run: Table) -> tuple[Workload, ...]:
    return _WORKLOADS[: 1 + (run["train"] != run["validate"])]


def _exe(draft: Draft, build: Build) -> Path:
    return replace(build, manifest=draft.manifest()).exe
