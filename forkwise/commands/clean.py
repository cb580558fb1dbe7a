from typing import Annotated

import typer

from forkwise.output import AsJson, print_json, print_table


def clean(
    cache: Annotated[bool, typer.Option("--cache", help="Also the built plugins, which old flags may name.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be freed.")] = False,
    as_json: AsJson = False,
) -> None:
    """Free the builds, timer files and models that nothing refers to. The warehouse keeps every row."""
    from warehouse import locations
    from warehouse.store import open_store
    from workflows import cleaning

    if not dry_run:
        locations.require_writable(locations.home(), *[locations.cache()] * cache)
    rows = cleaning.clean(open_store(locations.home()), cache=cache, dry_run=dry_run)
    total = sum(int(row["bytes"]) for row in rows)
    if as_json:
        print_json({"bytes": total, "kinds": rows, "dry_run": dry_run})
        return
    if rows:
        print_table(["kind", "items", "MB"], ([row["kind"], row["items"], int(row["bytes"]) / 1e6] for row in rows))
    print(f"{'It would free' if dry_run else 'Freed'} {total / 1e6:.1f} MB.")
