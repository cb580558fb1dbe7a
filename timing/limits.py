"""How much of the machine this process may use, which in a container is less than the machine has."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_ROOT = Path("/")


def processor_quota(root: Path = _ROOT) -> float | None:
    """In cores."""
    quotas = []
    for folder in _groups(root, "cpu"):
        words = _words(folder / "cpu.max") or _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        if len(words) == 2 and words[0].isdigit():
            quotas.append(int(words[0]) / int(words[1]))
    return min(quotas, default=None)


def memory_bytes(root: Path = _ROOT) -> int:
    files = (folder / name for folder in _groups(root, "memory") for name in ("memory.max", "memory.limit_in_bytes"))
    return min(
        [psutil.virtual_memory().total, *(int(word) for file in files for word in _words(file) if word.isdigit())]
    )


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """This process's control groups of both versions, and all above them."""
    for line in _words(root / "proc/self/cgroup", "\n"):
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / group for group in (own, *own.parents))


def _words(file: Path, separator: str | None = None) -> list[str]:
    with suppress(OSError):
        return [word for word in file.read_text().split(separator) if word]
    return []
