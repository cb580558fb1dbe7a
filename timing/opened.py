"""Tells which files a workload opens, runs or loads."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from inotify_simple import INotify, flags

Result = TypeVar("Result")


def opened_during(work: Callable[[], Result], files: Iterable[Path]) -> tuple[Result, set[Path] | None]:
    """The set is None if the kernel has no watch to spare."""
    try:
        events = INotify()
    except OSError:
        return work(), None
    with events:
        try:
            watched = {events.add_watch(path, flags.OPEN | flags.ONESHOT): path for path in files}
        except OSError:
            return work(), None
        result = work()
        return result, {watched[event.wd] for event in events.read(timeout=0) if event.mask & flags.OPEN}
