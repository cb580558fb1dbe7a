"""The stages of a search that find decisions for single loops, functions and calls."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace

from compilers.bench import Rejection
from compilers.llvm.builder import ClangBuilder
from compilers.llvm.inlining import answers_text
from compilers.timer.timings import TimingsError
from corpus.errors import ProgramError
from learning.inlining.size_search import SizeSearch
from learning.tuning.effects import Belief
from learning.tuning.space import CALLS, Choices, Site, terms
from workflows.tuning.clang import forks
from workflows.tuning.clang.forked_builds import ForkedBuilds
from workflows.tuning.clang.sizes import sized
from workflows.tuning.search import Search

# The most of the time for searching that forks get, and that the search of the inliner's answers gets.
_FORKS_SHARE, _CALLS_SHARE = 0.3, 0.55
# What forking costs, in ordinary builds and as a multiple of a run.
_FORKING_BUILDS, _FORKED_SLOWDOWN = 3, 1.5


def search_calls(builds: ClangBuilder, search: Search) -> None:
    race, clock, found = search.race, search.race.clock, None
    base = race.space.changed(race.ranking.leader.choices, CALLS, None)
    with clock.phase(min(clock.now + _CALLS_SHARE * search.seconds, search.end - search.trial_seconds)):
        try:
            recipe, bench = replace(builds.recipe(base, whole=True), answers=""), builds.bench
            found = SizeSearch(functools.partial(sized, bench.builder, recipe.write, None), bench.subject.timer.seed)
            while found.advance():
                search.tick()
        except ProgramError as error:
            race.warnings.append(f"the search of inlining decisions failed: {error}")
    if found and found.best:
        race.offer({CALLS: (key := builds.store_text(answers_text(found.best)))})
        search.work([(race.space.changed(base, CALLS, key), CALLS)], lambda: search.end)


def fork(
    builds: ClangBuilder, local: dict[str, Belief], adapt: bool, settled: Mapping[str, str], search: Search
) -> None:
    """`local` receives what the forks suggest of each decision, for the race's prior."""
    race, clock, found = search.race, search.race.clock, dict[tuple[str, str], float]()
    allowed = min(_FORKS_SHARE * search.seconds, search.end - clock.now - search.trial_seconds)
    least = _FORKING_BUILDS * search.build_seconds
    least += (1 + 2 * forks.RUNS) * _FORKED_SLOWDOWN * race.bench.wall("train")
    # The models' own decisions would hide their loops from the forks.
    base = race.space.of({n: v for n, v in race.ranking.leader.choices if n != "models" and not Site.named(n)})
    has_ended = False
    if adapt or least < allowed:
        with clock.phase(search.end if adapt else clock.now + allowed):
            try:
                # Decisions are made before linking, so LTO would only make these builds slower.
                recipe = builds.recipe(race.space.changed(base, "lto", None), whole=False)
                versions = () if {"versions", "march"} & dict(base).keys() else race.space.values.get("versions", ())
                forking, started = forks.Forks(ForkedBuilds(builds.bench, recipe), versions), clock.now
                for so_far in forking.of_loops(adapt=adapt, settled=settled):
                    found = so_far
                has_ended = True
                # Calls take about half as long as loops.
                if 1.5 * (clock.now - started) < allowed:
                    found |= forking.of_calls()
            except (ProgramError, Rejection, TimingsError) as error:
                what = "call" if has_ended else "further loop or function" if found else "loop or function"
                race.warnings.append(f"no {what} was tuned, because forking failed: {error}")
                has_ended = True
    if not (found or has_ended or clock.stopping):
        race.warnings.append("the budget was too short to fork loops and functions. A longer --budget tunes them.")
    for choice, share in found.items():
        # A fork lies in a function of its own, between timers, so about half of its gain carries over.
        local[terms((choice,))[0]] = Belief(share / 2, share / 2 + 0.001)
    race.offer(dict(list(found)))
    search.work([(race.space.of(_with(base, group)), "forks") for group in _groups(found)], lambda: search.end)


def _with(base: Choices, decisions: Sequence[tuple[str, str]]) -> dict[str, str]:
    """ThinLTO optimises loops in the linker, which the decisions do not reach."""
    wanted = dict(base) | dict(decisions)
    has_loops = any((site := Site.named(name)) and site.is_loop for name in wanted)
    return wanted | {"lto": "full"} if has_loops and wanted.get("lto") == "thin" else wanted


def _groups(found: Mapping[tuple[str, str], float]) -> Sequence[Sequence[tuple[str, str]]]:
    """All decisions, those of loops, those of functions and calls, and the best one alone."""
    loops = [choice for choice in found if (site := Site.named(choice[0])) and site.is_loop]
    best = sorted(found, key=lambda choice: -found[choice])[:1]
    return [group for group in (list(found), loops, [c for c in found if c not in loops], best) if group]
