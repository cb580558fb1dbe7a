"""One call of `forkwise init`."""

import re
import shlex
import tempfile
from pathlib import Path
from typing import Any

from reports import progress
from warehouse.files import replacing
from workflows.starting import systems, workloads
from workflows.starting.building import Failed, first_that_builds
from workflows.starting.choosing import Chooser, Chosen
from workflows.starting.draft import Draft, Table
from workflows.starting.request import Request
from workflows.starting.trying import Tried
from workflows.subjects import Subjects

_SHORT_SECONDS = 0.1


def start(subjects: Subjects, request: Request) -> dict[str, Any]:
    """Writes the manifest, even if it still needs mending. Then `problems` says how."""
    drafts = [_draft(request, *found) for found in systems.recognised(request.manifest.parent, request.system)]
    # A mistake in the user's own words is no failure of a build.
    drafts[0].manifest()
    result: dict[str, Any] = {"build_seconds": None, "baseline": None, "executables": [], "proposals": []}
    with subjects.store.holding(request.name), tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        if isinstance(built := first_that_builds(subjects, drafts, Path(scratch)), Failed):
            found = Chosen(built.draft, problems=[built.cause])
        else:
            with progress.stage("trying the workloads"):
                found = (chooser := Chooser(built, request)).chosen()
            result = {"build_seconds": built.seconds, "baseline": built.own}
            result |= {"executables": chooser.products.programs, "proposals": chooser.proposals}
    with replacing(request.manifest) as file:
        file.write_text(found.draft.text())
    return {
        "manifest": str(request.manifest),
        "works": bool(found.tried) and not found.problems,
        "system": found.draft.system,
        "build": dict(found.draft.build),
        **result,
        "workloads": [{**one.run, "command": _shown(one), "seconds": one.seconds} for one in found.tried],
        "advice": [line for one in found.tried for line in _advice(one)],
        "problems": list(found.problems),
    }


def _draft(request: Request, system: str, build: Table) -> Draft:
    """What can be said before anything is built."""
    given = request.workloads or [{"train": "{exe}", "validate": "{exe}"}]
    if system == systems.DATABASE:
        # Forkwise links the program itself, so a command's first word can mean only that.
        keys = ("server",) if request.server else ("train", "validate")
        given = [{**commands, **{key: _with_exe(commands[key]) for key in keys}} for commands in given]
    else:
        build = {**build, "exe": request.exe or request.name}
    if system == systems.PYTHON and _uses_pytest(request):
        build = {**build, "setup": f"{build['setup']} pytest pytest-benchmark"}
    return Draft(request.manifest, request.name, system, build, [workloads.table_of(c, request.metric) for c in given])


def _with_exe(command: str) -> str:
    return command if "{exe}" in command else re.sub(r"\S+", "{exe}", command, count=1)


def _uses_pytest(request: Request) -> bool:
    if request.runs:
        return any("pytest" in command for command in request.runs)
    return any(map(workloads.has_fixture, workloads.scripts(request.manifest.parent)))


def _advice(one: Tried) -> list[str]:
    lines = []
    if one.seconds < _SHORT_SECONDS:
        lines.append(f"takes only {1000 * one.seconds:.0f} ms. Give it an input that takes 100 ms or more.")
    if not one.is_checked:
        lines.append("gives no output, so only its exit status shows whether a build is right.")
    if patterns := one.run.get("ignore"):
        lines.append(f"prints times, which are not compared. Check that these hide no result: {', '.join(patterns)}")
    if one.run["train"] == one.run["validate"]:
        lines.append("is both tuned and measured on, which flatters the speedup. Give `validate` another input.")
    return [f"`{_shown(one)}` {line}" for line in lines]


def _shown(one: Tried) -> str:
    return shlex.join(one.run["train"]).replace("'{exe}'", "{exe}")
