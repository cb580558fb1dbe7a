"""What the commands print."""

import json
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
_WIDTH_WITHOUT_TERMINAL = 200


class JobError(Exception):
    """A job could not finish."""


def print_json(value: Any) -> None:
    print(json.dumps(_plain(value), indent=1, default=str))


def _plain(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Cells are text, never markup."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(
            *(Text(f"{cell:.3f}" if isinstance(cell, float) else "-" if cell is None else str(cell)) for cell in row)
        )
    console = Console()
    (console if console.is_terminal else Console(width=_WIDTH_WITHOUT_TERMINAL)).print(table)


def print_validations(rows: Sequence[dict[str, Any]]) -> None:
    def cells(row: dict[str, Any]) -> list[Any]:
        right = row["outputs_match"]
        interval = f"{row['ci_low']:.3f} to {row['ci_high']:.3f}" if right else None
        name = row["program"] + (f" ({row['policy']})" if row["policy"].startswith("always") or not right else "")
        verdict = row["verdict"] if right else f"WRONG: {row['difference']}"
        return [name, row["speedup"], interval, row["control"], row["code_size"], row["compile_time"], verdict]

    print_table(["program", "speedup", "95% interval", "A/A", "size", "compile", "verdict"], map(cells, rows))


def print_breakdown(rows: Sequence[dict[str, Any]]) -> None:
    def cells(row: dict[str, Any]) -> list[Any]:
        interval, worst = "{ci_low:.3f} to {ci_high:.3f}", "{worst_speedup:.3f} {worst_program}"
        costs = row["code_size"], row["compile_time"]
        worst = f"WRONG: {', '.join(row['wrong'])}" if row["wrong"] else worst.format(**row)
        return [row["policy"], row["speedup"], interval.format(**row), *costs, worst]

    print_table(["build", "geomean", "95% interval", "size", "compile", "worst"], map(cells, rows))


def describe_baseline(own: dict[str, Any]) -> str:
    if "collector" in own:
        return f"The baseline is your own {own['jdk']}, with the {own['collector']} collector."
    words = [own["level"] or "no optimisation", *["LTO"] * own["lto"], *["PGO"] * own["pgo"]]
    return f"The plain build is your own, with {' and '.join(words)}."


def warn(message: str) -> None:
    typer.echo(f"warning: {message}", err=True)
