"""Frees the artefacts that no current row names. No table loses a row, and a later run makes again what it needs."""

import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from warehouse import locations
from warehouse.store import Store
from workflows import releases

# The other kinds are small, and an evolution needs its own to go on where it stopped.
_UNNAMED = ("builds", "images", "setups", "profiles", "reports", "expectations", "checks", "failures")
# What workers keep is all a copy, or was sent back.
WORKER_HOME = "worker"


def clean(store: Store, *, cache: bool, dry_run: bool) -> list[dict[str, int | str]]:
    """How many items and bytes of each kind were freed. Raises WarehouseError if a run is going."""
    items: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    with store.unused():
        for kind, path in list(_unreferenced(store, cache)):
            items[kind] += path.suffix not in (".lock", ".size")
            sizes[kind] += sum(file.lstat().st_size for file in (path, *path.rglob("*")) if not file.is_dir())
            if dry_run:
                continue
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
    return [{"kind": kind, "items": items[kind], "bytes": size} for kind, size in sizes.most_common() if items[kind]]


def _unreferenced(store: Store, cache: bool) -> Iterator[tuple[str, Path]]:
    for kind, keys in (_referenced(store) | {kind: set[str]() for kind in _UNNAMED}).items():
        yield from ((kind, path) for path in store.artefacts.path(kind, "").glob("*") if path.stem not in keys)
    for folder in ("warehouse", "models", "reports"):
        yield from (("unfinished files", path) for path in (store.home / folder).rglob(".draft-*"))
    yield from (("a worker's copies", path) for path in store.home.glob(f"{WORKER_HOME}/*"))
    if cache:
        for folder in ("native", "wrappers"):
            yield from (("plugins", path) for path in (locations.cache() / folder).glob("*"))


def _referenced(store: Store) -> dict[str, set[str]]:
    def column(table: str, name: str) -> set[str]:
        return set(store.tables.scan(table).select(name).unique().drop_nulls().collect()[name])

    policies = column("plugins", "policy") | column("validation_runs", "policy_file")
    return {
        "sources": column("programs", "source_key"),
        "kernels": column("programs", "source_key"),
        "timings": column("measurements", "artefact"),
        "models": column("models", "artefact") | {path.stem for path in store.tables.current_files("models")},
        "exports": column("exports", "artefact"),
        "policies": {Path(path).parent.name for path in policies},
        releases.KIND: releases.needed(store),
    }
