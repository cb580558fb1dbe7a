"""Reads the times that a workload reports itself: by a pattern, in a file of regions, or in a benchmark's report."""

import json
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpus.fields import CRITERION, is_report
from corpus.manifest import Manifest, Run

ON_STDOUT = "json"
_REPORT_OPTION = re.compile(r"""--benchmark(?:_out=|-json[= ])['"]?([^\s'"]+)""")
_REPORT_START = re.compile(r'\{\s*"(context|machine_info|benchmarks)"\s*:')
# A long name has a line of its own.
_CRITERION_TIME = re.compile(r"^(\S.*?)\s+time:\s+\[\S+ \S+ ([\d.]+) (ps|ns|us|µs|ms|s) \S+ \S+\]", re.MULTILINE)
_UNITS = {"ps": 1e-12, "ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0}


def metric_of(run: Run, words: Sequence[str]) -> str | None:
    """The manifest's metric, or else the report that the workload asks of Google Benchmark or pytest-benchmark."""
    if run.metric or run.regions_file:
        return run.metric
    command = " ".join(words)
    if "--benchmark_format=json" in command:
        return ON_STDOUT
    file = Path(found[1]) if (found := _REPORT_OPTION.search(command)) else None
    # It is removed before each run, so it must lie in the copy.
    return str(file) if file and not file.is_absolute() and ".." not in file.parts else None


def report_file(run: Run, words: Sequence[str]) -> str | None:
    metric = metric_of(run, words)
    return metric if metric and metric != ON_STDOUT and (not run.metric or is_report(metric)) else None


def reads_report(run: Run, words: Sequence[str]) -> bool:
    return metric_of(run, words) in (ON_STDOUT, CRITERION) or report_file(run, words) is not None


def is_self_timed(manifest: Manifest) -> bool:
    return any(run.regions_file or run.server or metric_of(run, run.validation) for run in manifest.runs)


def read_regions(file: Path) -> dict[str, float]:
    """Raises OSError and ValueError."""
    rows = [line.split("\t") for line in file.read_text().splitlines() if line]
    regions = {region: float(nanoseconds) / 1e9 for region, nanoseconds in rows}
    if not regions or not all(0 < seconds < math.inf for seconds in regions.values()):
        raise ValueError("it has no lines, or a time that is not positive")
    return regions


def printed_time(pattern: str, stdout: bytes, stderr: bytes) -> tuple[float, bytes]:
    """The sum of the times that the pattern finds, and standard output without them. Raises ValueError."""
    compiled = re.compile(pattern.encode(), re.MULTILINE)
    on_stdout = list(compiled.finditer(stdout))
    if not (found := on_stdout or list(compiled.finditer(stderr))):
        raise ValueError(f"matches nothing that the workload prints, which ends with {(stdout or stderr)[-200:]!r}")
    try:
        total = sum(float(match[1] or b"") for match in found)
    except ValueError:
        raise ValueError(f"finds no number in {found[0][0].decode(errors='replace')!r:.200}") from None
    if not 0 < total < math.inf:
        raise ValueError(f"finds the time {total:g}. Give the workload more work, or have it print more digits")
    kept, start = [], 0
    for match in on_stdout:
        # A column is padded to the width of its number.
        kept.append(stdout[start : match.start(1)].rstrip(b" \t"))
        start = match.end(1)
    return total, b"".join([*kept, stdout[start:]])


def has_report(stdout: bytes) -> bool:
    return b'"benchmarks"' in stdout and _REPORT_START.search(stdout.decode(errors="replace")) is not None


def reported_time(data: bytes) -> tuple[float, bytes]:
    """The geomean of a report's benchmarks, and what must stay the same: their names and labels, and the text around.

    Raises ValueError.
    """
    text = data.decode(errors="replace")
    if not (start := _REPORT_START.search(text)):
        raise ValueError("finds no JSON of Google Benchmark or pytest-benchmark")
    try:
        report, end = json.JSONDecoder().raw_decode(text, start.start())
        times = _benchmark_times(report["benchmarks"])
    except (json.JSONDecodeError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"finds a damaged report: {error!r}") from error
    if not times or not all(0 < seconds < math.inf for seconds in times.values()):
        raise ValueError("finds a report without benchmarks, or with a time that is not positive")
    same = "\n".join([text[: start.start()], *sorted(times), text[end:]])
    return statistics.geometric_mean(times.values()), same.encode()


def criterion_time(stdout: bytes) -> tuple[float, bytes]:
    """The geomean of the estimates that Criterion printed, and the benchmarks' names. Raises ValueError."""
    found = _CRITERION_TIME.findall(stdout.decode(errors="replace"))
    if not found or not all(float(amount) for _, amount, _ in found):
        raise ValueError("finds no time of Criterion's. Run the benchmark with --bench")
    seconds = statistics.geometric_mean(float(amount) * _UNITS[unit] for _, amount, unit in found)
    return seconds, "\n".join(name for name, _, _ in found).encode()


def _benchmark_times(entries: Sequence[dict[str, Any]]) -> dict[str, float]:
    runs: dict[str, list[float]] = defaultdict(list)
    medians: dict[str, float] = {}
    for entry in entries:
        if entry.get("error_occurred"):
            raise ValueError(f"finds that {entry['name']} failed: {entry.get('error_message')}")
        if "stats" in entry:
            medians[entry.get("fullname", entry["name"])] = float(entry["stats"]["median"])
        elif not entry.get("skipped") and entry.get("aggregate_name") in (None, "median"):
            name = f"{entry.get('run_name', entry['name'])} {entry.get('label', '')}".strip()
            seconds = float(entry["real_time"]) * _UNITS[entry.get("time_unit", "ns")]
            if entry.get("aggregate_name"):
                medians[name] = seconds
            else:
                runs[name].append(seconds)
    return {name: statistics.median(times) for name, times in runs.items()} | medians
