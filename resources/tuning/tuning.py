"""One call of `forkwise tune`, from the manifest to the folder."""

import functools
import random
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

from corpus.errors import ProgramError
from learning.tuning.space import FORKS, PLAIN, Choices
from learning.tuning.trials import Trial
from resources import progress
from resources.budgets import budget_seconds
from resources.lab import Lab
from resources.programs import Program, load_program
from resources.tuning import confirm
from resources.tuning.bench import Rejection
from resources.tuning.builds import model_files, prepare
from resources.tuning.characterise import describe_machine
from resources.tuning.clock import Clock
from resources.tuning.closing import FULL, Closing, Confirmed
from resources.tuning.folder import Folder
from resources.tuning.request import Request, is_portable
from resources.tuning.search import Search
from resources.tuning.setup import Setup

_HURRIED_PAIRS = 10
# A budget may be overrun by this much to build and run the plain program, which shows what budget would do.
_GRACE_SECONDS = 20
# With --portable, this share of the search finds what the plugin would add.
_FULL_SHARE = 0.6


def tunable(manifest: Path) -> Program:
    program = load_program(manifest)
    if program.compiler != "llvm":
        raise ProgramError(
            f"{manifest}: is a Java program, and tuning is for C and C++. With the flags from"
            " `forkwise flags --compiler graal --settle 1000`, the JVM tunes its loops as it runs."
        )
    return program


def tune(lab: Lab, request: Request) -> dict[str, Any]:
    clock = Clock(budget_seconds(request.budget), request.started)
    program, folder = tunable(request.manifest), Folder(request.out)
    folder.claim()
    with ExitStack() as cleanup:
        with clock.paused(), progress.stage("plugins"):
            closing = Closing(lab, program, request, folder, clock)
            parts = prepare(lab, {} if "models" in request.without else model_files())
            describe_machine(lab)
            if _forks(request, request.without):
                lab.llvm.measuring_plugin()
        cleanup.enter_context(lab.holding(program))
        cleanup.enter_context(clock.listening())
        setup = None
        with progress.stage("baseline"), clock.phase(clock.end, _GRACE_SECONDS):
            setup = Setup(lab, program, request, parts, clock, cleanup)
        if not setup:
            return closing.unstarted()
        try:
            best = _confirmed(setup, *_candidates(setup, request, folder))
        finally:
            setup.race.save()
        return closing.close(setup, best)


def _forks(request: Request, without: Sequence[str]) -> bool:
    return bool(budget_seconds(request.budget)) and request.objective == "time" and FORKS not in without


def _candidates(setup: Setup, request: Request, folder: Folder) -> tuple[list[Trial], Choices]:
    """The builds to confirm, until one gives the right output. With --portable, also the best that is not portable."""
    race, clock, carried = setup.race, setup.race.clock, PLAIN
    sides = 3 + request.portable
    with progress.stage("profile"), clock.phase(clock.end - confirm.LEAST_PAIRS * sides * setup.bench.wall("validate")):
        setup.describe()
        if folder.earlier and folder.earlier["program"] == setup.bench.program.name:
            carried = setup.carried_over(folder.choices)
    if not clock.budget:
        with progress.stage("prediction"), clock.phase(clock.end):
            return _predicted(setup, carried, request.portable)
        return [], PLAIN
    with progress.stage("search, in seconds", int(clock.budget)) as advance:
        search = Search(race, setup.description.whole_seconds, setup.local, _ticker(clock, advance), sides)
        share, fork = _FULL_SHARE if request.portable else 1, _forks(request, setup.without)
        search.run(setup.seeds(carried), fork=fork, adapt=request.adapt, settled=setup.settled, share=share)
        full = PLAIN
        if request.portable:
            leader = race.standing.leader.choices
            full = _keep_to_portable(setup, leader)
            seeds = [(race.space.of(dict(choices)), "portable") for choices in (leader, carried, setup.usual())]
            search.run(seeds, fork=False, adapt=False, settled={})
        if clock.stopping:
            progress.say("Confirming the best build so far. Interrupt again to do without.")
        return search.finalists(), full


def _predicted(setup: Setup, carried: Choices, portable: bool) -> tuple[list[Trial], Choices]:
    race, wanted = setup.race, {carried: "earlier winner", setup.predicted(): "predicted"}
    full = _keep_to_portable(setup, list(wanted)[-1]) if portable else PLAIN
    race.attempt({race.space.of(dict(choices)): strategy for choices, strategy in wanted.items()}, whole=True)
    # The space may have lost a choice meanwhile.
    built = {race.space.of(dict(choices)) for choices in wanted}
    return [trial for trial in race.standing.ranked if trial.choices in built], full


def _keep_to_portable(setup: Setup, best: Choices) -> Choices:
    """Narrows the search, and gives `best` back if that is lost by it."""
    race = setup.race
    is_lost = not all(is_portable(*choice) for choice in best)
    if is_lost:
        with race.clock.phase(race.clock.end):
            race.pinned = {trial.choices for trial in race.build({best: "full"}, whole=True)}
    race.narrow(is_portable)
    return best if is_lost else PLAIN


def _ticker(clock: Clock, advance: Callable[[], None]) -> Callable[[], None]:
    shown = 0

    def tick() -> None:
        nonlocal shown
        while shown < min(clock.now, clock.budget) - 1:
            shown += 1
            advance()

    return tick


def _confirmed(setup: Setup, candidates: Sequence[Trial], full: Choices) -> Confirmed | None:
    race, clock, plain = setup.race, setup.race.clock, setup.race.standing.plain
    chance = random.Random(f"{setup.bench.lab.timer.seed} {race.journal.resumed}")
    is_for_speed = race.goal.objective == "time"
    pairs = confirm.MOST_PAIRS if clock.budget and is_for_speed else confirm.UNBUDGETED_PAIRS
    others = {FULL: built.side()} if full and (built := race.built.get(full)) and built.linked.is_whole else {}

    def run(trial: Trial, confirmation: confirm.Confirmation) -> None:
        # The search may have run it only with its cold files plain, and in other layouts.
        setup.bench.run(race.built[trial.choices].side(), "train")
        confirmation.run(_HURRIED_PAIRS if clock.was_interrupted else pairs, chance)

    def is_worth_it(trial: Trial) -> bool:
        could_win = is_for_speed or trial.code_bytes < plain.code_bytes
        return could_win and trial.binary != plain.binary and race.goal.admits(trial)

    with progress.stage("confirmation"):
        for trial in chain(filter(is_worth_it, candidates), [plain] * bool(others)):
            confirmation = confirm.Confirmation(setup.bench, race.built[trial.choices].side(), others)
            try:
                clock.insist(clock.end, functools.partial(run, trial, confirmation))
            except Rejection as why:
                race.reject(trial, why)
            else:
                return Confirmed(trial, confirmation, full)
    return None
