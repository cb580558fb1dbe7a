"""Builds proposals, and times them against the leader. Close ones run again until they part."""

import random
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from compilers.bench import Candidate, Rejection
from compilers.builder import Builder, Built
from corpus.errors import ProgramError
from learning.tuning.effects import Prior
from learning.tuning.ranking import Goal, Measure, Ranking
from learning.tuning.space import PLAIN, Choices, Space
from learning.tuning.trials import BUILD_FAILED, Trial
from timing.cores import CORES
from timing.process import in_parallel, threads
from workflows.tuning.clock import Clock
from workflows.tuning.journal import Journal

# Has a worker build these, whole or not, and gives their runs in so many rounds, which count from 0.
Remote = Callable[[Sequence[Choices], bool, int], list[Trial]]
REMOTE_ROUNDS = 2
_LAYOUTS = 8
_RIVALS, _RIVAL_CHANCE, _MOST_RUNS = 2, 0.25, 8
# New builds run for this share of the time that they took to build, but at most so often, and not once so far behind.
_RUNNING_SHARE, _MOST_FIRST_RUNS, _FAR_BEHIND = 0.35, 4, 1.1
# The plain build joins every so many rounds, so that speedups stay anchored to it.
_PLAIN_EVERY = 6
_KEPT_BUILDS = 24
_SAVE_SECONDS, _SAVE_SHARE = 5, 0.05


class Race:
    def __init__(
        self,
        builds: Builder[Any],
        journal: Journal,
        clock: Clock,
        goal: Goal,
        space: Space,
        priors: Mapping[Measure, Prior],
    ) -> None:
        self.bench = bench = builds.bench
        self.builds, self.journal, self.clock, self.goal = builds, journal, clock, goal
        self.space, self._priors = space, priors
        # With one, new builds are tried on the cluster.
        self.remote: Remote | None = None
        self.built: dict[Choices, Built] = {}
        # Builds that are kept however they rank.
        self.pinned: set[Choices] = set()
        self._chance = random.Random(f"{bench.subject.timer.seed} {bench.program.key} {self.journal.resumed}")
        self._ranking: Ranking | None = None
        self._saved_at = 0.0
        self.warnings: list[str] = []
        # Whether the search has run out of builds to propose.
        self.is_exhausted = False
        self._probed: set[tuple[str, str]] = set()
        self._probing = threading.Lock()
        self._ahead: dict[Choices, Future[Built]] = {}
        plain = self.enter(PLAIN, "baseline", builds.plain)
        # What a winner must beat. Where compilers compete, it is the plain build of the program's own.
        self.baseline = plain
        # The runs that showed what the output must be have timed it too.
        bench.note(plain, self.journal.next_round(), bench.reference["train"])

    @property
    def ranking(self) -> Ranking:
        if self._ranking is None:
            self._ranking = Ranking(list(self.journal.trials.values()), self.space, self.goal, self._priors)
        return self._ranking

    def offer(self, values: Mapping[str, str]) -> None:
        """Add decisions at sites to the space."""
        more = {name: [*dict.fromkeys([*self.space.values.get(name, ()), value])] for name, value in values.items()}
        self.space, self._ranking = replace(self.space, values={**self.space.values, **more}), None

    def extend(self, more: Space) -> None:
        """Add options to the space."""
        joined = {name: {**getattr(self.space, name), **getattr(more, name)} for name in ("values", "needs", "unless")}
        self.space, self._ranking = Space(**joined, passes=self.space.passes), None

    def narrow(self, keeps: Callable[[str, str], bool]) -> None:
        """Take values out of the space, and with them the builds that have them out of the ranking."""
        self.space, self._ranking = self.space.narrowed(keeps), None

    def drop_what_cannot_link(self, failed: Choices) -> None:
        """A choice that changes the link may not suit this build at all. It is built alone to find that out."""
        with self._probing:
            for name, value in failed:
                option = self.builds.offered.get(name)
                is_suspect = option and (option.values[value].needs_lld or option.values[value].link)
                if is_suspect and (name, value) not in self._probed and value in self.space.values.get(name, ()):
                    self._probe(name, value)

    def _probe(self, name: str, value: str) -> None:
        try:
            self.builds.discard(self.builds.build(((name, value),), whole=True))
        except ProgramError as error:
            self.leave_out(name, value, error)
        self._probed.add((name, value))

    def leave_out(self, name: str, value: str, error: ProgramError) -> None:
        """If the value needs lld, the option's others that do go with it."""
        values = self.builds.offered[name].values
        dropped = [v for v in values if v == value or (values[v].needs_lld and values[value].needs_lld)]
        if not set(dropped).isdisjoint(self.space.values.get(name, ())):
            self.narrow(lambda other, v: other != name or v not in dropped)
            shown = name if len(dropped) == len(values) else f"{name}={value}"
            self.warnings.append(f"{shown} is left out, because the build fails with it: {error}")

    def is_tried(self, choices: Choices) -> bool:
        trial = self.journal.trials.get(choices)
        return trial is not None and (not self.goal.admits(trial) or trial.binary in self.ranking.times)

    def is_whole(self, choices: Choices) -> bool:
        """Whether a build of them is at hand that could be delivered."""
        return choices in self.built and self.built[choices].is_whole

    def could_win(self, trial: Trial) -> bool:
        plain = self.ranking.plain
        is_better = self.goal.objective == "time" or trial.code_bytes < self.baseline.code_bytes
        return is_better and trial.binary != plain.binary and self.goal.admits(trial)

    def enter(self, choices: Choices, strategy: str, built: Built) -> Trial:
        trial = self.journal.note(replace(built.trial(choices, strategy), at_seconds=self.clock.now))
        trial.is_whole, trial.code_bytes = built.is_whole, built.code_bytes
        trial.build_seconds = built.seconds
        self.built[choices], self._ranking = built, None
        return trial

    def build(self, proposals: Mapping[Choices, str], *, whole: bool = False) -> list[Trial]:
        """Those that could be built, if need be without a choice that this build turns out not to allow."""
        whole = whole or self.goal.needs_sizes

        def obtain(choices: Choices, strategy: str) -> Trial | None:
            if self.is_whole(choices) or (choices in self.built and not whole):
                return self.journal.trials[choices]
            try:
                ready = None if whole else self._ahead.pop(choices, None)
                return self.enter(
                    choices, strategy, ready.result() if ready else self.builds.build(choices, whole=whole)
                )
            except ProgramError as error:
                trial = self.journal.note(Trial(choices, strategy, at_seconds=self.clock.now))
                self.reject(trial, Rejection(BUILD_FAILED, str(error)))
            self.drop_what_cannot_link(choices)
            return obtain(rest, strategy) if (rest := self.space.of(dict(choices))) != choices else None

        return [trial for trial in in_parallel(lambda item: obtain(*item), proposals.items()) if trial]

    def reject(self, trial: Trial, why: Rejection) -> None:
        for same in self.journal.trials.values():
            if same is trial or (same.binary == trial.binary and why.outcome != BUILD_FAILED and same.choices):
                self.journal.note(same)
                same.outcome, same.cause = why.outcome, str(why)
        self._ranking = None

    @property
    def can_build_ahead(self) -> bool:
        """Builds that take turns on one core meet the same noise, also that of a compiler on another."""
        is_local = not self.remote and not self.goal.needs_sizes and self.builds.builds_beside_runs
        return is_local and len(CORES) > 1 and self.bench.pool.takes_turns

    @contextmanager
    def _building(self, coming: Iterable[Choices]) -> Iterator[None]:
        """The other cores build these while the block times its builds."""
        wanted = [choices for choices in coming if choices not in self.built and choices not in self._ahead]
        with threads(len(CORES)) as pool:
            futures = {choices: pool.submit(self.builds.build, choices, whole=False) for choices in wanted}
            self.bench.is_beside_builds = bool(futures)
            try:
                yield
                wait(futures.values())
            finally:
                self.bench.is_beside_builds = False
        self._ahead |= {c: made for c, made in futures.items() if not isinstance(made.exception(), CancelledError)}

    def attempt(
        self, proposals: Mapping[Choices, str], *, whole: bool = False, rounds: int = 2, coming: Iterable[Choices] = ()
    ) -> None:
        """After the new builds' first runs, those that may be the best run in as many more `rounds`.

        The `coming` builds are made meanwhile.
        """
        if self.remote and not whole:
            self._attempt_on_workers(proposals, self.remote)
            return
        leader, timed = self.ranking.leader, set(self.ranking.times)
        fresh = {
            t.binary: t for t in self.build(proposals, whole=whole) if self.goal.admits(t) and t.binary not in timed
        }
        with self._building(coming):
            self._time(list(fresh.values()), leader, rounds)
        self._tidy()

    def _time(self, fresh: Sequence[Trial], leader: Trial, rounds: int) -> None:
        is_for_speed = self.goal.objective == "time"
        spare = _RUNNING_SHARE * sum(trial.build_seconds for trial in fresh) * is_for_speed
        first_runs = round(spare / (len(fresh) + 1) / self.bench.wall("train"))
        for _ in range(min(max(first_runs, 1), _MOST_FIRST_RUNS)):
            seconds = self.round([*fresh, *[leader] * is_for_speed]) if fresh else {}
            limit = _FAR_BEHIND * seconds.get(leader.choices, 0)
            fresh = [trial for trial in fresh if seconds.get(trial.choices, limit) < limit]
        for _ in range(rounds * is_for_speed):
            ranking = self.ranking
            close = [ranking.leader, *ranking.rivals(_RIVALS, _RIVAL_CHANCE)]
            unsure = [t for t in close if t.binary in ranking.times and ranking.times[t.binary].runs < _MOST_RUNS]
            if not unsure:
                break
            # A time means something only beside that of a build that is known well.
            self.round([*unsure, ranking.leader, leader] if len(unsure) < 3 else unsure)

    def _attempt_on_workers(self, proposals: Mapping[Choices, str], remote: Remote) -> None:
        subject, ranking = self.bench.subject, self.ranking
        workers = min(subject.workers.count(), len(proposals))
        close = [ranking.plain, *ranking.rivals(workers)]

        def rounds_on(worker: int) -> list[Trial]:
            # Beside the leader runs one of its rivals or the plain build, so that those too become known better.
            known = ranking.leader, close[(worker + len(ranking.trials)) % len(close)]
            candidates = [*dict.fromkeys([*list(proposals)[worker::workers], *(trial.choices for trial in known)])]
            return remote(candidates, self.goal.needs_sizes, worker)

        for results in in_parallel(rounds_on, range(workers), workers):
            numbers = [self.journal.next_round() for _ in range(REMOTE_ROUNDS)]
            for result in results:
                new = replace(
                    result, strategy=proposals.get(result.choices, ""), rounds=[], seconds=[], parts=[], peaks=[]
                )
                trial = self.journal.note(replace(new, at_seconds=self.clock.now))
                trial.rounds += [numbers[index] for index in result.rounds]
                trial.seconds += result.seconds
                trial.parts += result.parts
                trial.peaks += result.peaks
                if not result.passed:
                    trial.outcome, trial.cause = result.outcome, result.cause
                if result.outcome == BUILD_FAILED:
                    self.drop_what_cannot_link(result.choices)
        self._ranking = None
        self._tidy()

    def round(self, trials: Sequence[Trial], *, as_delivered: bool = False) -> dict[Choices, float]:
        """Runs each once, in a random order, and gives the seconds. Unless `as_delivered`, each has a new layout."""
        number = self.journal.next_round()
        wanted = [*trials, *[self.ranking.plain] * (number % _PLAIN_EVERY == 1)]
        running = {
            t.choices: t for t in self.build({trial.choices: trial.strategy for trial in wanted if trial.passed})
        }

        def side(choices: Choices) -> Candidate:
            built, layout = self.built[choices], 1 + len(running[choices].seconds) % _LAYOUTS
            return built.candidate() if as_delivered else built.quick_candidate(layout)

        for choices, outcome in next(self.bench.paired(running, side, "train", 1, self._chance)).items():
            if isinstance(outcome, Rejection):
                self.reject(running[choices], outcome)
            else:
                self.bench.note(running[choices], number, outcome)
        self._ranking = None
        return {choices: trial.seconds[-1] for choices, trial in running.items() if trial.passed}

    def save(self) -> None:
        self.journal.save(self.ranking)
        self._saved_at = self.clock.now

    def _tidy(self) -> None:
        self.journal.note_leader(self.ranking.leader.choices)
        if self.clock.now - self._saved_at > max(_SAVE_SECONDS, _SAVE_SHARE * self.clock.now):
            self.save()
        if len(self.built) > 2 * _KEPT_BUILDS:
            whole = [trial for trial in self.ranking.ranked if trial.is_whole][:1]
            kept = {PLAIN, *self.pinned, *(trial.choices for trial in (*self.ranking.ranked[:_KEPT_BUILDS], *whole))}
            for choices in set(self.built) - kept:
                self.builds.discard(self.built.pop(choices))
