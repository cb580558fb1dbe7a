from pathlib import Path

import typer

from forkwise.output import AsJson, print_json, print_table

app = typer.Typer(help="Share and check what `forkwise tune` has learned.", no_args_is_help=True)


@app.command()
def export(file: Path, as_json: AsJson = False) -> None:
    """Write this warehouse's trials, programs and machines as JSON. A name that ends in .xz compresses it."""
    _transfer("export", file, "rows", as_json)


@app.command("import")
def import_(file: Path, as_json: AsJson = False) -> None:
    """Merge an exported file, or the feedback file of a program that was tuned with --adapt."""
    _transfer("import", file, "new rows", as_json)


@app.command()
def evaluate(as_json: AsJson = False) -> None:
    """How well other programs predict which choices help a program, leaving each out in turn."""
    from forkwise.jobs import execute

    found = execute("knowledge_evaluate").output_for_node("evaluate_knowledge")
    if as_json:
        print_json(found)
    else:
        print(f"{found['trials']} trials of {found['programs']} programs.")
        print_table(
            ["predictor", "choices", "right", "Brier score"], (list(row.values()) for row in found["predictors"])
        )


def _transfer(way: str, file: Path, heading: str, as_json: bool) -> None:
    from forkwise.jobs import execute

    op = f"{way}_knowledge"
    counts = execute(f"knowledge_{way}", {op: {"path": str(file.absolute())}}).output_for_node(op)
    if as_json:
        print_json(counts)
    else:
        print_table(["table", heading], counts.items())
