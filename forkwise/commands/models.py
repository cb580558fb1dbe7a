from typing import TYPE_CHECKING, Annotated, Any

import typer

from compilers.registry import COMPILERS
from forkwise.commands.options import DEFAULT_COMPILER, Compiler
from forkwise.output import AsJson, print_json, print_table

if TYPE_CHECKING:
    from warehouse.store import Store

app = typer.Typer(help="List the models that were trained here, and choose which is in use.")


@app.callback(invoke_without_command=True)
def _listed_by_default(context: typer.Context, as_json: AsJson = False) -> None:
    if not context.invoked_subcommand:
        list_(as_json)


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """Every stored model, the newest first, with its held-out speedup over the plain compiler."""
    from workflows import releases

    rows = releases.listing(_store())
    if as_json:
        print_json(rows)
        return
    print_table(["id", "for", "made, UTC", "by", "on", "programs", "speedup", "95% interval", ""], map(_cells, rows))
    if not any(row["in_use"] for row in rows):
        print("The shipped models are in use. `forkwise doctor` shows which of them are on.")


@app.command()
def rollback(
    compiler: Compiler = DEFAULT_COMPILER,
    inlining: Annotated[bool, typer.Option("--inlining", help="The inlining policy, not the other models.")] = False,
    as_json: AsJson = False,
) -> None:
    """Go back to the model that was in use before. Retraining will not promote the present one again."""
    from workflows import releases

    _say(releases.roll_back(_store(), compiler.value, "inline" if inlining else "trained") or "shipped", as_json)


@app.command()
def use(model: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Promote a model, whatever it measured."""
    from workflows import releases

    _say(releases.use(_store(), model)["id"], as_json)


@app.command(hidden=True)
def ship(model: str, compiler: Compiler = DEFAULT_COMPILER, off: bool = False) -> None:
    """For `make ship`."""
    from workflows.shipping.ship import ship
    from workflows.subjects import plain_subjects

    on = ship(plain_subjects(), COMPILERS[compiler], model, COMPILERS[compiler].shipped, off=off)
    print(f"On by default: {', '.join(on) or 'nothing'}.")


@app.command(hidden=True)
def rebuild(compiler: Compiler = DEFAULT_COMPILER) -> None:
    """For `make rebuild`."""
    from workflows.shipping.ship import rebuild

    for line in rebuild(COMPILERS[compiler]):
        print(line)


def _store() -> "Store":
    from warehouse import locations
    from warehouse.store import open_store

    return open_store(locations.home())


def _say(model: str, as_json: bool) -> None:
    if as_json:
        print_json({"in_use": model})
    else:
        print(f"The {'shipped model' if model == 'shipped' else f'model {model}'} is in use.")


def _cells(row: dict[str, Any]) -> list[Any]:
    interval = row["ci_low"] and f"{row['ci_low']:.3f} to {row['ci_high']:.3f}"
    state = "in use" if row["in_use"] else "rolled back" if row["rolled_back"] else ""
    purpose = row["compiler"] + ", inlining" * (row["family"] == "inline")
    made = [f"{row['made']:%Y-%m-%d %H:%M}", row["command"], ", ".join(row["on"])]
    return [row["id"], purpose, *made, row["programs"], row["speedup"], interval, state]
