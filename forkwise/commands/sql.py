from typing import Annotated

import typer

from forkwise.output import AsJson, print_json, print_table


def sql(query: Annotated[str, typer.Argument(help="One SELECT. Try: SHOW TABLES")], as_json: AsJson = False) -> None:
    """Read the warehouse."""
    from warehouse import locations
    from warehouse.store import open_store

    columns, rows = open_store(locations.home()).database.query(query)
    if as_json:
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    else:
        print_table(columns, ([f"{cell:.6g}" if isinstance(cell, float) else cell for cell in row] for row in rows))
