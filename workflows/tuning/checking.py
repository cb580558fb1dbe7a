"""`forkwise check`: whether a tuned folder still fits the program, as it builds that program today."""

import random
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from compilers.bench import Bench, Candidate, Rejection
from compilers.builder import Builder
from compilers.options import NATIVE, REORDERING
from compilers.registry import tuners_of
from compilers.tuner import Tuner, Wishes
from corpus.errors import ProgramError
from corpus.program import load_program
from learning.verdict import FASTER, SLOWER, shown
from reports import progress
from workflows.subjects import Subjects
from workflows.tuning.confirm import UNBUDGETED_PAIRS, Confirmation
from workflows.tuning.folder import RESULT, Folder
from workflows.tuning.inputs import inputs_of
from workflows.tuning.tuning import tunable

_SHOWN_FILES = 3


def check(
    subjects: Subjects, path: Path, manifest: Path | None, *, timed: bool, min_share: float | None
) -> dict[str, Any]:
    """With `min_share`, edited sources fit as long as that much of the profile and of the decisions applies."""
    folder = Folder(path)
    if not (tuned := folder.earlier):
        raise ProgramError(f"{path}: has no {RESULT} from `forkwise tune`. Name the folder that --out was given.")
    subject = subjects.of(program := tunable(load_program(manifest or _manifest_of(folder))))
    found: dict[str, Any] = {"program": program.name, "manifest": str(program.manifest.path)}
    found |= dict.fromkeys(("outputs_match", "profile_share", "decision_share", "timing"))
    problems = [f"{name} in the folder is missing or was edited" for name in folder.altered() if name[0] != "."]
    if tuned["program"] != program.name:
        problems.append(f"it was tuned for {tuned['program']}, not for {program.name}")
    tuners = tuners_of(program.manifest, subjects.compilers, Wishes([NATIVE, REORDERING, *folder.choices], ["models"]))
    with ExitStack() as cleanup:
        cleanup.enter_context(subject.store.holding(program.name))
        with progress.stage("baseline"):
            builds = own = tuners[0].builder(subject, cleanup)
        bench = own.bench
        found |= _changes(folder, tuners, own)
        if not (tuner := next((tuner for tuner in tuners if isinstance(tuner, folder.tuner)), None)):
            problems.append(f"it is for {folder.tuner.name}, and the manifest for {program.manifest.build.tuner}")
            return {"fits": False, "problems": problems, **found}
        try:
            with progress.stage("tuned build"):
                builds = own if tuner is tuners[0] else tuner.builder(subject, cleanup)
                rebuilt = builds.built_by(folder.path, folder.choices)
                side, found["decision_share"] = (
                    Candidate(rebuilt.exe, tuned.get("environment", {})),
                    rebuilt.decision_share,
                )
                found["outputs_match"] = False
                bench.run(side, "train")
                bench.run(side, "validate")
                found["outputs_match"] = True
            if timed:
                with progress.stage("timing"):
                    found["timing"] = _timing(bench, side)
        except (ProgramError, Rejection) as error:
            problems.append(f"the tuned build fails: {error}")
        try:
            with progress.stage("profile"):
                is_comparable = builds is not own or tuner is tuners[0]
                found["profile_share"] = _profile_share(builds, folder) if is_comparable else None
        except ProgramError as error:
            problems.append(f"its profile cannot be compared: {error}")
    problems += _misfits(
        found, min_share, is_for_speed=(tuned.get("winner"), tuned.get("objective")) == ("tuned", "time")
    )
    return {"fits": not problems, "problems": problems, **found}


def _manifest_of(folder: Folder) -> Path:
    places = (
        [folder.path.resolve() / folder.inputs.manifest, Path(folder.inputs.tuned_manifest)] if folder.inputs else []
    )
    if not (found := next(filter(Path.is_file, places), None)):
        raise ProgramError(f"{folder.path}: does not lead to the program's manifest. Name that with --manifest.")
    return found


def _changes(folder: Folder, tuners: Sequence[Tuner], own: Builder[Any]) -> dict[str, Any]:
    """None stands for what the folder does not tell. Edits that leave the machine code as it was are no change."""
    program = own.bench.program
    if not (then := folder.inputs):
        # The first release kept one hash, of the sources and the flags together.
        is_same = bool(folder.earlier and folder.earlier.get("source_key") == program.key)
        unknown = dict.fromkeys(("compiler_fits", "same_machine", "same_workloads"))
        return {
            "sources_fit": is_same,
            "flags_fit": is_same or None,
            "changed_files": [],
            "changed_settings": [],
            **unknown,
        }
    now = inputs_of(tuners, folder.path, folder.own_names)
    is_same_code = then.code == own.code_digest()
    files, settings = (
        then.changed_files(now) + then.changed_libraries(now) * (not is_same_code),
        then.changed_settings(now),
    )
    return {
        "sources_fit": not files or is_same_code,
        "flags_fit": not settings,
        "compiler_fits": then.compiler == now.compiler,
        "same_machine": then.machine == now.machine,
        "same_workloads": then.run == now.run,
        "changed_files": files,
        "changed_settings": settings,
    }


def _timing(bench: Bench, side: Candidate) -> dict[str, Any] | None:
    confirmation = Confirmation(bench, side)
    confirmation.run(UNBUDGETED_PAIRS, random.Random(bench.subject.timer.seed))
    return confirmation.figures()


def _profile_share(builds: Builder[Any], folder: Folder) -> float | None:
    stored = [Path(name).parts[0] for name in folder.own_names if name.startswith("profile-")]
    if not (stored and folder.earlier):
        return None
    return builds.profile_share(folder.path / stored[0], folder.choices, folder.earlier["format"])


def _misfits(found: dict[str, Any], min_share: float | None, *, is_for_speed: bool) -> list[str]:
    problems = []
    if not found["sources_fit"] and min_share is None:
        files = found["changed_files"]
        more = f" and {len(files) - _SHOWN_FILES} more" * (len(files) > _SHOWN_FILES)
        problems.append(
            f"the sources have changed: {', '.join(files[:_SHOWN_FILES])}{more}"
            if files
            else "the sources or the flags have changed"
        )
    if found["flags_fit"] is False:
        problems.append(f"the manifest's [build] has changed: {', '.join(found['changed_settings'])}")
    if found["compiler_fits"] is False:
        problems.append("it was tuned with another compiler")
    for name, what in (("profile_share", "profile"), ("decision_share", "decisions")):
        if min_share is not None and found[name] is not None and found[name] < min_share:
            problems.append(f"only {found[name]:.0%} of the {what} can still be applied")
    if (timing := found["timing"]) and is_for_speed and timing["verdict"] != FASTER:
        how = "is slower than" if timing["verdict"] == SLOWER else "is not significantly faster than"
        problems.append(f"the tuned build {how} the plain one: {shown(timing)}")
    each = timing["workloads"] if timing and is_for_speed and timing["verdict"] == FASTER else []
    slowed = (workload for workload in each if workload["verdict"] == SLOWER)
    return problems + [f"the tuned build is slower on {one['name']!r}: {shown(one)}" for one in slowed]
