"""Parts what a run wrote into its own times and the output that every build must repeat."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from corpus.fields import CRITERION
from corpus.manifest import Run, Workload
from timing import own_times
from timing.differences import without
from timing.process import Finished

STDOUT = "its standard output"
# A larger output is compared by its hash, but is not kept to show where it differs.
_KEPT_BYTES = 1 << 22


class TimesError(Exception):
    """The times that the manifest promises are not there. The message follows the name of the [run] table."""


@dataclass(frozen=True)
class Output:
    """There is a digest for standard output and for each file. `texts` has the smaller ones as they were compared."""

    digests: list[bytes]
    texts: dict[str, bytes]
    own_time: float | None
    regions: dict[str, float]


def read_output(run: Run, workload: Workload, finished: Finished, root: Path, stdout: Path) -> Output:
    """Raises TimesError."""
    own_time, regions, printed = None, dict[str, float](), None
    if finished.status == run.status and run.regions_file:
        regions = _regions(run, root / run.regions_file)
        own_time = sum(regions.values())
    elif finished.status == run.status and (metric := own_times.metric_of(run, run.command(workload))):
        try:
            if file := own_times.report_file(run, run.command(workload)):
                # Standard output then has the same times as a table.
                own_time, printed = own_times.reported_time((root / file).read_bytes())
            elif metric == CRITERION:
                own_time, printed = own_times.criterion_time(stdout.read_bytes())
            elif metric == own_times.ON_STDOUT:
                own_time, printed = own_times.reported_time(stdout.read_bytes())
            else:
                own_time, printed = own_times.printed_time(metric, stdout.read_bytes(), finished.output.encode())
        except OSError as error:
            raise TimesError(f"{workload} did not write its report {metric!r}") from error
        except ValueError as error:
            raise TimesError(f"metric '{metric}' {error}") from error

    digests, texts = [], {}
    for name, path in ((STDOUT, stdout), *((name, root / name) for name in run.outputs)):
        data = printed if path == stdout else None
        if data is None and not path.is_file():
            digests.append(b"missing")
        elif data is None and not run.ignore and path.stat().st_size > _KEPT_BYTES:
            with path.open("rb") as opened:
                digests.append(hashlib.file_digest(opened, "sha256").digest())
        else:
            texts[name] = without(run.ignore, path.read_bytes() if data is None else data)
            digests.append(hashlib.sha256(texts[name]).digest())
    return Output(digests, {name: text for name, text in texts.items() if len(text) <= _KEPT_BYTES}, own_time, regions)


def _regions(run: Run, file: Path) -> dict[str, float]:
    try:
        return own_times.read_regions(file)
    except (OSError, ValueError) as error:
        if run.calls:
            raise TimesError("calls needs a main method that returns, but the JVM ended early") from error
        raise TimesError(f"regions {run.regions!r} needs lines of name, tab, nanoseconds: {error}") from error
