import os
from typing import Any

import typer

from forkwise.output import AsJson, print_json, print_table


def doctor(as_json: AsJson = False) -> None:
    """Say what is installed, and how noisy this machine is. Exits with 1 if something is broken."""
    from importlib.util import find_spec

    from resources import locations
    from resources.errors import USER_ERRORS
    from timing.machine import machine
    from warehouse.store import open_store

    found: dict[str, Any] = {"machine": machine(), "home": locations.home(), "cache": locations.cache()}
    found["networks"] = find_spec("torch") is not None
    problems = []
    for probe in (
        lambda: {"warehouse": open_store(locations.home()).database.path},
        _writable,
        _model,
        _toolchain,
        _graal,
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
    from resources import locations

    locations.require_writable(locations.home(), locations.cache())
    return {}


def _model() -> dict[str, Any]:
    from resources import policies

    policy = policies.selected("llvm")
    found = {"model": policy.name, "on": ", ".join(policy.on) or None, "off": ", ".join(policy.off) or None}
    return found | ({"note": policy.note} if policy.note else {})


def _graal() -> dict[str, Any]:
    from compilers.errors import ToolchainError
    from compilers.graal import toolchain
    from resources import locations

    try:
        found = toolchain.find(os.environ.get("GRAALVM_HOME"), locations.cache())
    except ToolchainError as error:
        # It is no problem for those who use only clang.
        return {"graal": f"cannot be used: {error}"}
    if found:
        return {"graal": found.name, "java": found.java}
    return {"graal": "installed when a Java program first needs it"}


def _toolchain() -> dict[str, Any]:
    from compilers.timer.noise import run_to_run_noise
    from resources import toolchains

    toolchain = toolchains.llvm()
    found = {"llvm": toolchain.name, "clang": toolchain.clang}
    return found | {"noise_between_runs": run_to_run_noise(toolchain, toolchains.workshop())}
