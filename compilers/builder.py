"""One program in one compiler, as a tuning needs it: the build that a set of choices stands for, and its delivery."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from compilers.bench import Bench, Candidate
from compilers.options import LTO, PGO, Option, Setting
from compilers.subject import INSTRUMENTED_SLOWDOWN
from compilers.tuner import Files
from corpus.errors import ProgramError
from learning.tuning.space import Choices
from learning.tuning.trials import Trial
from timing.cores import CORES
from timing.workload import runner

# The sum of each function's counts, by its name and the hash of its control flow.
Counts = Mapping[tuple[str, str], int]
# Compiled code passes far more counters than this in a second. A shorter run says nothing either way.
_LEAST_COUNTS_A_SECOND, _TELLING_SECONDS = 100_000, 0.02
# The share of the work that the cold files may have together, and the share that the hot code has.
_COLD_SHARE, HOT_SHARE = 0.005, 0.95


@dataclass(frozen=True, kw_only=True)
class Built:
    """`binary` is equal for equal programs. `is_whole` says that it is built as the tuned folder would build it."""

    exe: Path
    binary: str
    code_bytes: int
    seconds: float
    env: Mapping[str, str]
    is_whole: bool = True
    is_plain: bool = False

    def candidate(self) -> Candidate:
        """The program that the user's build gives."""
        return Candidate(self.exe, self.env, is_plain=self.is_plain)

    def quick_candidate(self, layout: int) -> Candidate:
        """With its functions in another order, if that is cheap."""
        return self.candidate()

    def trial(self, choices: Choices, strategy: str) -> Trial:
        costs: dict[str, Any] = {"code_bytes": self.code_bytes, "build_seconds": self.seconds}
        return Trial(choices, strategy, binary=self.binary, is_whole=self.is_whole, **costs)


@dataclass(frozen=True)
class Description:
    """`counters` says where the dynamic features come from. `whole_seconds` is how long an optimised build took.

    `reordering` names the files whose floating-point sums the compiler may reorder.
    """

    features: dict[str, float]
    counters: str
    hot_files: list[str]
    whole_seconds: float
    reordering: Sequence[str] = ()


@dataclass(frozen=True)
class Rebuilt:
    """What a tuned folder builds today, and the share of its decisions that still applied, if it has any."""

    exe: Path
    decision_share: float | None = None


Own = TypeVar("Own", bound=Built)


class Builder(ABC, Generic[Own]):
    """`own_build` says which `level`, `lto` and `pgo` the plain build has."""

    bench: Bench
    plain: Own

    def __init__(self, offered: Mapping[str, Option], own_build: dict[str, Any]) -> None:
        self.offered, self.own_build = dict(offered), own_build
        self.warnings: list[str] = []
        # The program's own flag under which choices would change its rounding.
        self.reordering_flag: str | None = None
        # Whether whole builds are dear, so that trials should save what they can.
        self.is_lean = False
        # How many builds are worth starting together.
        self.at_once = len(CORES)

    @property
    def hot_share(self) -> float:
        """Roughly how much of a whole build's time a trial takes."""
        return 1.0

    @property
    def builds_beside_runs(self) -> bool:
        """Whether a trial is built a core at a time, so that another core can time builds meanwhile."""
        return False

    @abstractmethod
    def build(self, choices: Choices, *, whole: bool) -> Own:
        """Raises ProgramError."""

    def build_to_describe(self, choices: Choices, made: Own | None) -> Own:
        """A whole build that `describe` can read. `made` is one of these choices that is at hand."""
        return made or self.build(choices, whole=True)

    @abstractmethod
    def discard(self, built: Own) -> None: ...

    @abstractmethod
    def describe(self, built: Own, choices: Choices) -> Description:
        """With the features that only this compiler can give."""

    def focus_on(self, description: Description, *, needs_sizes: bool) -> None:
        """From now on, trials may leave the cold code as it is. It may add choices for the hot code to `offered`."""
        return

    def profile(self, choices: Choices) -> Path:
        """That of the training workload for this build. Only a compiler that offers PGO is asked."""
        raise NotImplementedError

    def counts(self, profile: Path) -> Counts:
        raise NotImplementedError

    def profile_share(self, stored: Path, choices: Mapping[str, str], folder_format: int) -> float:
        """The share of a folder's counts in functions that are still there with the same control flow."""
        return share_kept(self.counts(stored), self.counts(self.profile(self.known(choices))))

    @abstractmethod
    def code_digest(self) -> str:
        """Of the plain program. Unlike `binary`, it does not depend on where that was built."""

    @abstractmethod
    def deliver(self, built: Own, folder: Path) -> Files: ...

    @abstractmethod
    def built_by(self, folder: Path, choices: Mapping[str, str]) -> Rebuilt:
        """As the user would build with the folder. Raises ProgramError."""

    def known(self, choices: Mapping[str, str]) -> Choices:
        """Those that it offers."""
        return tuple(sorted((n, v) for n, v in choices.items() if n in self.offered and v in self.offered[n].values))

    def settings(self, choices: Choices) -> dict[str, Setting]:
        return {name: self.offered[name].values[value] for name, value in choices if name in self.offered}

    def relinking_options(self, choices: Choices) -> set[str]:
        """Those that this build can change without compiling any file again."""
        if LTO not in dict(choices):
            return set()
        return {name for name, option in self.offered.items() if all(s.only_relinks for s in option.values.values())}

    def with_own_profile(self, choices: Choices) -> set[str]:
        """Those without which a build needs another profile."""
        return {name for name, setting in self.settings(choices).items() if setting.own_profile}

    def _count(self, exe: Path, env: Mapping[str, str]) -> None:
        """Runs the training workload with a build that counts."""
        bench, cores = self.bench, self.bench.subject.timer.cores
        # Other threads are building, and the bench's own copy of the files is for one run at a time.
        with cores.all() if bench.is_parallel else cores.one(), runner(bench.program.manifest, bench.tree) as workload:
            outcome = workload.run(exe, "train", env, INSTRUMENTED_SLOWDOWN)
        if not outcome.ok:
            where, finished = f"{bench.program.manifest.path}: [run] train", outcome.finished
            raise ProgramError(f"{where} {finished.ending()} in the profiling build.{finished.excerpt()}")

    def _require_the_work(self, profile: Path | None, *, whole: bool = True) -> None:
        """A profile that misses it would have the hot code compiled as cold."""
        plain = self.bench.reference["train"].finished
        seconds = plain.cpu_seconds - plain.system_seconds
        is_telling = whole and seconds > _TELLING_SECONDS
        if not profile or (is_telling and sum(self.counts(profile).values()) < _LEAST_COUNTS_A_SECOND * seconds):
            raise ProgramError(
                f"{self.bench.program.manifest.path}: [run] train left a profile of almost none of its work. A process"
                " that is killed writes no counts, and neither do other programs and the system's libraries."
            )

    def _described_by_profile(self, built: Own, choices: Choices, unit_of: Callable[[str], str | None]) -> Description:
        """For a compiler that tells only its counts. `unit_of` gives the file or crate of each function."""
        features = {
            "size": math.log1p(self.plain.code_bytes),
            "growth": math.log(built.code_bytes / self.plain.code_bytes),
        }
        if PGO not in dict(choices):
            return Description(features, "none", [], built.seconds)
        counts, work = self.counts(self.profile(choices)), dict[str, float]()
        for (function, _), count in counts.items():
            if unit := unit_of(function):
                work[unit] = work.get(unit, 0) + count
        seconds = max(self.bench.reference["train"].finished.cpu_seconds, 1e-6)
        features["hot_functions"] = math.log1p(len(hottest(counts, 1 - HOT_SHARE)))
        features["counts_a_second"] = math.log1p(sum(counts.values()) / seconds)
        return Description(features, "instrumented", hottest(work), built.seconds)


Unit = TypeVar("Unit")


def hottest(work: Mapping[Unit, float], cold_share: float = _COLD_SHARE) -> list[Unit]:
    """Those that do all but this share of the work, the hottest first."""
    names, left, found = sorted(work, key=work.__getitem__, reverse=True), sum(work.values()), []
    least = cold_share * left
    for name in names:
        if left <= least:
            break
        found.append(name)
        left -= work[name]
    return found


def share_kept(then: Counts, now: Collection[tuple[str, str]]) -> float:
    return sum(count for function, count in then.items() if function in now) / max(sum(then.values()), 1)
