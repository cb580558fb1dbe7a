"""What one run of a workload cost and gave."""

import hashlib
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from timing.process import Finished

_LEAST_SECONDS = 1e-6
_ADDED = ("cpu_seconds", "wall_seconds", "system_seconds", "page_faults")
_LARGEST = ("peak_bytes", "is_parallel", "has_sockets")


@dataclass(frozen=True)
class Outcome:
    """`digest` covers the exit status, standard output and the manifest's output files."""

    finished: Finished
    digest: str
    # Whether it ended with the status that the manifest expects.
    ok: bool
    # The time that the workload reported itself, in its own unit, and the regions of which that is the sum.
    own_time: float | None = None
    regions: dict[str, float] = field(default_factory=dict)
    # With several [run] tables, the outcome of each, up to the first that failed.
    several: Sequence["Outcome"] = ()

    @property
    def parts(self) -> Sequence["Outcome"]:
        return self.several or [self]

    @property
    def seconds(self) -> float:
        """What a user waits for, or else what the workload timed itself. Every stated speedup rests on this."""
        return _weighed([part.own_time or max(part.finished.wall_seconds, _LEAST_SECONDS) for part in self.parts])

    @property
    def processor_seconds(self) -> float:
        """It is steadier, so a search ranks by it."""
        return _weighed([part.own_time or max(part.finished.cpu_seconds, _LEAST_SECONDS) for part in self.parts])


def combined(parts: Sequence[Outcome], tables: int) -> Outcome:
    """The outcome of a manifest with so many [run] tables."""
    if tables == 1:
        return parts[0]
    each = [part.finished for part in parts]
    totals: dict[str, Any] = {name: sum(getattr(one, name) for one in each) for name in _ADDED}
    finished = replace(each[-1], **totals, **{name: max(getattr(one, name) for one in each) for name in _LARGEST})
    digest = hashlib.sha256(" ".join(part.digest for part in parts).encode()).hexdigest()
    return Outcome(finished, digest, parts[-1].ok, several=parts)


def _weighed(times: Sequence[float]) -> float:
    """In a geomean, a gain counts the same on every workload, whatever its length or its unit."""
    return times[0] if len(times) == 1 else statistics.geometric_mean(times)
