from typing import Any

import typer

from compilers.registry import COMPILERS, DEFAULT
from forkwise.output import AsJson, print_json, print_table


def doctor(as_json: AsJson = False) -> None:
    """Say what is installed, and how noisy this machine is. Exits with 1 if something is broken."""
    from importlib.util import find_spec

    from timing.machine import machine
    from warehouse import locations
    from warehouse.store import open_store
    from workflows.errors import USER_ERRORS

    found: dict[str, Any] = {"machine": machine(), "home": locations.home(), "cache": locations.cache()}
    found["networks"] = find_spec("torch") is not None
    problems = []
    for probe in (
        lambda: {"warehouse": open_store(locations.home()).database.path},
        _writable,
        _model,
        *(compiler.diagnosis for compiler in COMPILERS.values()),
    ):
        try:
            found |= probe()
        except USER_ERRORS as error:
            problems.append(locations.explained(error))
    problems = list(dict.fromkeys(problems))
    if as_json:
        print_json(found | {"ok": not problems, "problems": problems})
    else:
        shown = {key: f"{value:.1%}" if isinstance(value, float) else value for key, value in found.items()}
        print_table(["what", "found"], ([key.replace("_", " "), value] for key, value in shown.items()))
    for problem in problems:
        typer.echo(f"error: {problem}", err=True)
    if problems:
        raise typer.Exit(1)


def _writable() -> dict[str, Any]:
    from warehouse import locations

    locations.require_writable(locations.home(), locations.cache())
    return {}


def _model() -> dict[str, Any]:
    from workflows import policies

    policy = policies.selected(DEFAULT)
    found = {"model": policy.name, "on": ", ".join(policy.on) or None, "off": ", ".join(policy.off) or None}
    return found | ({"note": policy.note} if policy.note else {})
