"""Chooses the processors that timings may use."""

import os
import platform
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from timing.limits import processor_quota

# Cores of one design differ by a few percent in their top frequency, and small cores by much more.
_SAME_KIND = 0.85


@dataclass(frozen=True)
class Topology:
    """`cores` has one processor of each physical core that may be busy at once, the fastest first.

    `names` gives each the lowest number among its hyperthreads, and `fastest` are those of the fastest kind.
    """

    processors: tuple[int, ...]
    cores: tuple[int, ...]
    fastest: tuple[int, ...]
    names: dict[int, int]


def topology(allowed: Collection[int], root: Path = Path("/")) -> Topology:
    devices = root / "sys/devices"

    def fact(processor: int, name: str) -> list[int]:
        return _numbers(devices / f"system/cpu/cpu{processor}" / name)

    names = {p: min(fact(p, "topology/thread_siblings_list"), default=p) for p in sorted(allowed)}
    physical = sorted({name: p for p, name in reversed(names.items())}.values())
    small = _numbers(devices / "cpu_atom/cpus")
    fastest = [p for p in physical if p not in small] or physical
    for measure in ("cpu_capacity", "cpufreq/cpuinfo_max_freq"):
        speeds = {p: max(fact(p, measure), default=1) for p in fastest}
        fastest = [p for p in fastest if speeds[p] >= _SAME_KIND * max(speeds.values())]
    if (quota := processor_quota(root)) and quota < len(fastest):
        # Containers on one host would otherwise all choose its first cores.
        start = zlib.crc32(os.fsencode(platform.node())) % len(fastest)
        fastest = fastest[start:] + fastest[:start]
    cores = [*fastest, *(p for p in physical if p not in fastest)][: max(1, int(quota)) if quota else None]
    return Topology(tuple(names), tuple(cores), tuple(p for p in cores if p in fastest), names)


def _numbers(file: Path) -> list[int]:
    """Linux writes them as in 0-3,8."""
    try:
        spans = [list(map(int, span.split("-"))) for span in file.read_text().split(",")]
    except (OSError, ValueError):
        return []
    return [number for span in spans for number in range(span[0], span[-1] + 1)]
