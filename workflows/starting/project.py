"""One call of `forkwise init`."""

import shlex
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from corpus.errors import ProgramError
from reports import progress
from warehouse.files import replacing
from workflows.starting import cargo, java, systems, workloads
from workflows.starting.building import Failed, first_that_builds
from workflows.starting.choosing import Chooser, Chosen
from workflows.starting.draft import Draft, Table
from workflows.starting.request import Request
from workflows.starting.trying import Tried, tried
from workflows.subjects import Subjects

_FOR_C = ("clang", "gcc", "any")
_SHORT_SECONDS, _SHOWN_FILES = 0.1, 5
# About what a tuning needs to try some builds and to confirm one.
_RUNS, _BUILDS, _LEAST_MINUTES = 60, 8, 2


def start(subjects: Subjects, request: Request) -> dict[str, Any]:
    """Writes the manifest, even if it still needs mending. Then `problems` says how."""
    request, drafts = _drafts(request)
    # A mistake in the user's own words is no failure of a build.
    drafts[0].manifest()
    result: dict[str, Any] = {"build_seconds": None, "baseline": None, "executables": [], "proposals": []}
    with subjects.store.holding(request.name), tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        if isinstance(built := first_that_builds(subjects, drafts, Path(scratch)), Failed):
            found = Chosen(built.draft, problems=[built.cause])
        else:
            with progress.stage("trying the workloads"):
                found = (chooser := Chooser(built, request)).chosen()
            if len(chooser.products.programs) > 1:
                found = _with_target(subjects, found, Path(scratch))
            result = {"build_seconds": built.build.seconds, "baseline": built.build.own}
            result |= {"executables": chooser.products.programs, "proposals": chooser.proposals}
    with replacing(request.manifest) as file:
        file.write_text(found.draft.text())
    return {
        "manifest": str(request.manifest),
        "works": bool(found.tried) and not found.problems,
        "system": found.draft.system,
        "build": dict(found.draft.build),
        **result,
        "workloads": [{**one.run, "command": _shown(one), "seconds": max(one.times)} for one in found.tried],
        "advice": [line for one in found.tried for line in _advice(one)],
        "problems": list(found.problems),
        "budget": _budget(found.tried, result["build_seconds"]) if found.tried else None,
    }


def _budget(runs: Sequence[Tried], build_seconds: float) -> str:
    seconds = _RUNS * sum(max(one.times) for one in runs) + _BUILDS * build_seconds
    return f"{max(_LEAST_MINUTES, round(seconds / 60))}m"


def _with_target(subjects: Subjects, found: Chosen, scratch: Path) -> Chosen:
    """CMake builds only the program, and not all its tests, if the workloads then still work."""
    draft = found.draft
    if draft.system != "cmake" or found.problems or not found.tried or "exe" not in draft.build:
        return found
    draft = draft.building(command=f"{draft.build['command']} --target {shlex.quote(Path(draft.build['exe']).name)}")
    if isinstance(built := first_that_builds(subjects, [draft], scratch), Failed):
        return found
    try:
        is_alike = all(tried(built.draft, one.run, built.build).used == one.used for one in found.tried)
    except ProgramError:
        return found
    return replace(found, draft=built.draft) if is_alike else found


def _drafts(request: Request) -> tuple[Request, list[Draft]]:
    """One for each way in which the project might be built, and the request with the workloads that suit them."""
    folder = request.manifest.parent
    if request.compiler not in (None, *_FOR_C):
        raise ProgramError(
            f"--compiler is {request.compiler!r}. For C and C++ it is {', '.join(_FOR_C)}. Rust and Java need none."
        )
    if not request.system and (found := java.translated(request)):
        return found[0], [_draft(found[0], java.JAR, found[1])]
    request, keys = cargo.translated(request)
    try:
        builds = list(systems.recognised(folder, systems.CARGO if keys else request.system))
    except ProgramError as error:
        raise ProgramError(java.advice(folder) or str(error)) from error
    if request.compiler:
        if not (builds := [(system, build) for system, build in builds if "compiler" not in build]):
            raise ProgramError(f"--compiler is for C and C++, and {folder} is a Rust project. Leave it out.")
        keys = {"compiler": request.compiler}
    return request, [_draft(request, system, {**build, **keys}) for system, build in builds]


def _draft(request: Request, system: str, build: Table) -> Draft:
    """What can be said before anything is built."""
    given = request.workloads or [{"train": "{exe}", "validate": "{exe}"}]
    if system == systems.DATABASE:
        # Forkwise links the program itself, so it has no name by which to find it.
        keys = ("server",) if request.server else ("train", "validate")
        given = [{**commands, **{key: _with_exe(commands[key]) for key in keys}} for commands in given]
    elif system != java.JAR:
        build = {**build, "exe": request.exe or request.name}
    if system == systems.PYTHON and _uses_pytest(request):
        build = {**build, "setup": f"{build['setup']} pytest pytest-benchmark"}
    return Draft(request.manifest, request.name, system, build, [workloads.table_of(c, request) for c in given])


def _with_exe(command: str) -> str:
    """The program is the first command that is a path, or that the machine does not have."""
    own = (m for m in workloads.command_words(command) if m[2].startswith(".") or not shutil.which(m[2]))
    found = next(own, None) or next(workloads.command_words(command), None)
    return (
        command if "{exe}" in command or not found else f"{command[: found.start(2)]}{{exe}}{command[found.end(2) :]}"
    )


def _uses_pytest(request: Request) -> bool:
    if request.runs:
        return any("pytest" in command for command in request.runs)
    return any(map(workloads.has_fixture, workloads.scripts(request.manifest.parent)))


def _advice(one: Tried) -> list[str]:
    lines = []
    if (seconds := min(one.times)) < _SHORT_SECONDS:
        lines.append(f"takes only {1000 * seconds:.0f} ms. Give it an input that takes 100 ms or more.")
    if one.unchecked:
        lines.append(
            f"writes {', '.join(one.unchecked[:_SHOWN_FILES])}, which no build is checked on."
            " List results under outputs. Both workloads must write them under the same names, and alike in every run."
        )
    if not one.has_output:
        lines.append("gives no output, so only its exit status shows whether a build is right.")
    if patterns := one.run.get("ignore"):
        lines.append(f"prints times, which are not compared. Check that these hide no result: {', '.join(patterns)}")
    if one.run["train"] == one.run["validate"]:
        lines.append("is both tuned and measured on, which flatters the speedup. Give `validate` another input.")
    return [f"`{_shown(one)}` {line}" for line in lines]


def _shown(one: Tried) -> str:
    return shlex.join(one.run["train"]).replace("'{exe}'", "{exe}")
