"""The one report of a home. Each job leaves its part, as HTML by section, and the page is all of them together."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from warehouse.files import code_of, key_of, replacing
from warehouse.store import Store
from workflows.overview import overview

_FORMAT = 1
# By the first word of a part's name.
_ORDER = ("models", "nights", "inlining", "tuning", "compare", "audit")


def update_part(store: Store, name: str, key: object, sections: Callable[[], dict[str, str]]) -> None:
    """`key` covers the data that the part shows."""
    path, key = _folder(store) / f"{name}.json", key_of(key, code_of("reports", "learning"))
    if _read(path).get("key") != key:
        with replacing(path) as draft:
            draft.write_text(json.dumps({"format": _FORMAT, "key": key, "sections": sections()}))


def write_report(store: Store) -> Path:
    """The overview, the tunings and the nights are drawn now, from their tables."""
    from reports.rendering import part, whole_report

    def from_tables(table: str) -> dict[str, str]:
        from reports import histories

        return (histories.tuning_part if table == "tunings" else histories.nights_part)(store.tables)

    with FileLock(store.home / "locks" / "_report.lock"):
        for name, table in (("tuning", "tunings"), ("nights", "nights")):
            if files := store.tables.current_files(table):
                update_part(store, name, files, lambda: from_tables(table))  # noqa: B023
        top = part("overview.html", overview(store))
        paths = (path for start in _ORDER for path in sorted(_folder(store).glob(f"{start}*.json"), reverse=True))
        with replacing(target := store.home / "reports" / "report.html") as draft:
            draft.write_text(whole_report([top, *(_read(path).get("sections", {}) for path in paths)]))
    return target


def has_results(store: Store) -> bool:
    return any(_folder(store).glob("*.json")) or any(map(store.tables.current_files, ("tunings", "nights")))


def _folder(store: Store) -> Path:
    return store.home / "reports" / "parts"


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        if (found := dict(json.loads(path.read_text()))).get("format") == _FORMAT:
            return found
    return {}
