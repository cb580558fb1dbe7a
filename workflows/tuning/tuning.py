"""One call of `forkwise tune`, from the manifest to the folder."""

import functools
import json
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from compilers.registry import tuners_of
from compilers.subject import Subject
from corpus.errors import ProgramError
from corpus.program import Program
from learning.tuning.space import FORKS, PLAIN, Choices
from learning.tuning.trials import Trial
from learning.verdict import compared
from reports import progress
from warehouse.files import key_of
from warehouse.store import Store
from workflows.budgets import budget_seconds
from workflows.subjects import Subjects
from workflows.tuning import confirm, contest, finals, phases
from workflows.tuning.characterise import describe_machine
from workflows.tuning.clock import Clock
from workflows.tuning.conclusion import Conclusion, conclude, tunings_row, unstarted
from workflows.tuning.confirm import SIDES
from workflows.tuning.delivery import Delivery
from workflows.tuning.folder import Folder, paths_in
from workflows.tuning.knowledge import choices_of
from workflows.tuning.phases import Wanted
from workflows.tuning.request import Request, check_fit
from workflows.tuning.search import Search
from workflows.tuning.setup import Setup

_CONCLUSION = "conclusion.json"
# A budget may be overrun by this much to build and run the plain program, which shows what budget would do.
_GRACE_SECONDS = 20
# With --portable, this share of the search finds what the plugin would add.
_FULL_SHARE = 0.6
# If compilers have not been compared by this share of the budget, the program's own goes on alone.
_CONTEST_SHARE = 0.55
_PLAN = (
    "A run of the training workload takes {train_seconds:.1f} s, and a trial about {trial_seconds:.1f} s."
    " The confirmation gets {confirmation_seconds:.0f} s, so the budget buys about {trials} trials."
)


def tunable(program: Program) -> Program:
    """A tuning goes by the name in the manifest, whatever its partition is called."""
    return replace(program, name=program.manifest.name)


def tune(subjects: Subjects, program: Program, request: Request, wanted: Wanted) -> dict[str, Any] | None:
    """The result, unless the tuning ends before its confirmation."""
    subject: Subject[Any] = subjects.of(program)
    clock, folder = Clock(budget_seconds(request.budget), request.started), Folder(request.out)
    own, *others = tuners = tuners_of(program.manifest, subjects.compilers, request.wishes)
    check_fit(request, [type(tuner) for tuner in tuners])
    with ExitStack() as cleanup:
        with clock.paused(), progress.stage("toolchain"):
            delivery = Delivery(tuners, subject, folder) if phases.FOLDERS in wanted else None
            for tuner in tuners:
                tuner.prepare(forks=bool(clock.budget) and request.objective == "time" and FORKS not in request.without)
            describe_machine(subject.store.tables, own.c_compiler)
        cleanup.enter_context(subject.store.holding(program.name))
        cleanup.enter_context(clock.listening())
        setup = None
        with progress.stage("baseline"), clock.phase(clock.end, _GRACE_SECONDS):
            setup = contest.setup_of(own, subject, request, clock, cleanup)
        if not setup:
            result = unstarted(own, subject, request, clock)
            return _delivered(delivery.deliver_nothing(result), wanted) if delivery else result
        if others:
            with progress.stage("compilers"), clock.phase(_CONTEST_SHARE * clock.end):
                setup = contest.best_of(setup, others, cleanup)
        if not (found := _concluded(setup, request, folder, wanted)):
            return None
        return _delivered(delivery.deliver(setup, found), wanted) if delivery else found.result


def _concluded(setup: Setup, request: Request, folder: Folder, wanted: Wanted) -> Conclusion | None:
    race, tables, tuning = setup.race, setup.bench.subject.store.tables, setup.race.journal.tuning
    carried = _described(setup, request, folder, wanted)
    if not wanted.goes_beyond(phases.CHARACTERISATIONS):
        return None
    if phases.TRIALS not in wanted and phases.CONFIRMATIONS not in wanted:
        return _stored_conclusion(setup, request)
    try:
        candidates = _searched(setup, request, carried) if phases.TRIALS in wanted else _stored_leader(setup, request)
        race.save()
        wanted.note(phases.TRIALS, tuning, lambda: phases.trial_figures(tables.read("trials", [tuning])))
        if not wanted.goes_beyond(phases.TRIALS):
            return None
        best = finals.confirmed(race, *candidates, setup.pgo_lto())
    finally:
        race.save()
    found = conclude(setup, request, best)
    if phases.TRIALS not in wanted:
        # Only a search finds the best build with the plugin.
        found.result["portable_cost"] = None
    _store_conclusion(setup.bench.subject.store, tuning, found)
    race.journal.close(tunings_row(found, best, race.clock.budget))
    wanted.note(phases.CONFIRMATIONS, tuning, lambda: phases.result_figures(found.result))
    return found


def _delivered(result: dict[str, Any], wanted: Wanted) -> dict[str, Any]:
    figures = phases.result_figures(result) | {"folder": Path(result["folder"])}
    wanted.note(phases.FOLDERS, result["kept"] or result["tuning"] or "plain", lambda: figures)
    return result


def _described(setup: Setup, request: Request, folder: Folder, wanted: Wanted) -> Choices:
    """Profiles and characterises the program, and gives the choices of the folder's winner that still fit it."""
    clock, bench, sides = setup.race.clock, setup.bench, len(SIDES) + request.portable
    with progress.stage("profile"), clock.phase(clock.end - confirm.LEAST_PAIRS * sides * bench.wall("validate")):
        if profile := setup.profile():
            figures = functools.partial(phases.profile_figures, setup.builds, profile)
            wanted.note(phases.PROFILES, profile.parent.name, figures)
        if wanted.goes_beyond(phases.PROFILES):
            setup.describe()
            figures = functools.partial(phases.description_figures, setup.description)
            wanted.note(phases.CHARACTERISATIONS, key_of(setup.description.features), figures)
        if phases.TRIALS in wanted and folder.earlier and folder.earlier["program"] == bench.program.name:
            if not isinstance(setup.tuner, folder.tuner):
                return PLAIN
            return setup.carried_over(folder.choices, folder.texts())
    return PLAIN


def _stored_leader(setup: Setup, request: Request) -> tuple[list[Trial], Choices]:
    """The best build of the earlier trials other than the plain one."""
    race = setup.race
    if not race.journal.resumed:
        raise ProgramError(
            f"{setup.bench.program.name} has no trials of its present files. Materialise `trials` first."
        )
    if request.portable:
        race.narrow(setup.is_portable)
    best = [trial for trial in race.ranking.ranked if race.could_win(trial)][:1]
    return race.build({trial.choices: trial.strategy for trial in best}, whole=True), PLAIN


def _store_conclusion(store: Store, tuning: str, found: Conclusion) -> None:
    def write(folder: Path) -> None:
        (folder / _CONCLUSION).write_text(
            json.dumps({"format": 1, "result": found.result, "binary": found.winner.binary})
        )

    store.artefacts.ensure(phases.CONFIRMATIONS, tuning, write)


def _stored_conclusion(setup: Setup, request: Request) -> Conclusion:
    """The winner is built again. It keeps the figures of its confirmation only if it is the same program."""
    race, artefacts = setup.race, setup.bench.subject.store.artefacts
    row = race.journal.last_confirmation()
    if (
        row
        and artefacts.has(phases.CONFIRMATIONS, row["tuning"])
        and setup.allows(choices := choices_of(row["choices"]))
    ):
        stored = json.loads((artefacts.path(phases.CONFIRMATIONS, row["tuning"]) / _CONCLUSION).read_text())
        built = race.build({choices: "confirmed"}, whole=True)
        if choices in race.built and race.built[choices].binary == stored["binary"]:
            tuner = (setup if choices else setup.own).tuner
            result = {"compiler": tuner.name} | stored["result"] | paths_in(tuner, request.out)
            return Conclusion(result, built[0], compared(*(row[f"{side}_seconds"] for side in SIDES)), is_measured=True)
    raise ProgramError(
        f"{setup.bench.program.name} has no confirmation that fits its present files and these settings."
        " Materialise `confirmations` first."
    )


def _searched(setup: Setup, request: Request, carried: Choices) -> tuple[list[Trial], Choices]:
    """The builds to confirm, until one gives the right output. With --portable, also the best that is not portable."""
    race, clock, sides = setup.race, setup.race.clock, len(SIDES) + request.portable
    if not clock.budget:
        with progress.stage("prediction"), clock.phase(clock.end):
            return _predicted(setup, carried, request.portable)
        return [], PLAIN
    with progress.stage("search, in seconds", int(clock.budget)) as advance:
        tick, placed = _ticker(clock, advance), setup.placing()
        search = Search(race, setup.description.whole_seconds, tick, sides, setup.pgo_lto, places=bool(placed))
        setup.plan = search.plan()
        progress.say(_PLAN.format(**setup.plan))
        search.run(setup.seeds(carried), setup.search_at_sites(), _FULL_SHARE if request.portable else 1)
        full = PLAIN
        if request.portable:
            leader = race.ranking.leader.choices
            full = _keep_to_portable(setup, leader)
            search.run([(race.space.of(dict(choices)), "portable") for choices in (leader, carried, setup.usual())])
        if clock.stopping:
            progress.say("Confirming the best build so far. Interrupt again to do without.")
        return finals.finalists(race, setup.pgo_lto(), search.finals_plan(), placed), full


def _predicted(setup: Setup, carried: Choices, portable: bool) -> tuple[list[Trial], Choices]:
    race, wanted = setup.race, {carried: "earlier winner", setup.predicted(): "predicted"}
    full = _keep_to_portable(setup, list(wanted)[-1]) if portable else PLAIN
    race.attempt({race.space.of(dict(choices)): strategy for choices, strategy in wanted.items()}, whole=True)
    # The space may have lost a choice meanwhile.
    built = {race.space.of(dict(choices)) for choices in wanted}
    return [trial for trial in race.ranking.ranked if trial.choices in built], full


def _keep_to_portable(setup: Setup, best: Choices) -> Choices:
    """Narrows the search, and gives `best` back if that is lost by it."""
    race = setup.race
    is_lost = not all(setup.is_portable(*choice) for choice in best)
    if is_lost:
        with race.clock.phase(race.clock.end):
            race.pinned |= {trial.choices for trial in race.build({best: "full"}, whole=True)}
    race.narrow(setup.is_portable)
    return best if is_lost else PLAIN


def _ticker(clock: Clock, advance: Callable[[], None]) -> Callable[[], None]:
    shown = 0

    def tick() -> None:
        nonlocal shown
        while shown < min(clock.now, clock.budget) - 1:
            shown += 1
            advance()

    return tick
