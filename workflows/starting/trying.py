"""Runs a proposed workload with the plain build, and adds to its table what the runs show it to need."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

from compilers.tuner import FirstBuild
from corpus.manifest import Workload
from timing import own_times
from timing.output import STDOUT
from timing.workload import UnrepeatableError, runner
from workflows.starting.draft import Draft, Table

_MOST_PATTERNS, _MOST_OUTPUTS = 12, 8
_PATIENCE, _USUAL_TIMEOUT = 10, 600
_CACHE = re.compile(r"(^|/)(\.\w|__pycache__/)")
_WORKLOADS: tuple[Workload, ...] = ("train", "validate")


@dataclass(frozen=True)
class Tried:
    """`used` names the products that it ran or loaded, and `unchecked` the files that it writes but `outputs` lacks.

    `times` has the seconds of its workloads.
    """

    run: Table
    used: set[str]
    times: list[float]
    has_output: bool
    unchecked: list[str]


def tried(draft: Draft, run: Table, build: FirstBuild) -> Tried:
    """Raises ProgramError, which says what to fix."""
    written = _written(draft, run, build)
    # An output is removed before each run, which a file that was already there may not allow.
    new = [name for name in written[0] if all(files.get(name) for files in written) and ".." not in Path(name).parts]
    run = {**run, "outputs": sorted(new)} if 0 < len(new) <= _MOST_OUTPUTS else run
    while True:
        try:
            return _checked(draft, run, build, set[str]().union(*written))
        except UnrepeatableError as error:
            if not (mended := _mended(run, error)):
                raise
            run = mended


def _written(draft: Draft, run: Table, build: FirstBuild) -> list[dict[str, bool]]:
    """The files that each workload writes, without caches and reports, and whether each is new."""
    manifest = replace(draft, runs=[run]).manifest()
    with build.cores.all(), runner(manifest, build.tree) as workloads:
        found = [workloads.survey(build.exe(manifest), name) for name in _distinct(run)]
    reports = [own_times.report_file(manifest.run, manifest.run.command(name)) for name in _WORKLOADS]
    return [
        {name: new for name, new in each.items() if name not in reports and not _CACHE.search(name)} for each in found
    ]


def _checked(draft: Draft, run: Table, build: FirstBuild, written: set[str]) -> Tried:
    manifest = replace(draft, runs=[run]).manifest()
    with build.cores.all(), runner(manifest, build.tree) as workloads:
        outcomes = [workloads.reference(build.exe(manifest), name, long_seconds=math.inf) for name in _distinct(run)]
        used, has_output = workloads.used, workloads.has_output()
    times = [outcome.finished.wall_seconds for outcome in outcomes]
    run, timeout = {key: value for key, value in run.items() if key != "timeout"}, math.ceil(_PATIENCE * max(times))
    run = {**run, "timeout": timeout} if timeout > _USUAL_TIMEOUT else run
    return Tried(run, used, times, has_output, sorted(written - set(run.get("outputs", []))))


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
