"""What the builders for clang and GCC share."""

from abc import ABC
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from compilers.bench import Candidate, Rejection
from compilers.builder import Builder, Built, Description
from compilers.cc import own_flags
from compilers.cc.bench import CcBench
from compilers.cc.builds import Variant
from compilers.cc.linked import Linked
from compilers.native import digest
from compilers.options import Option
from compilers.tuner import Wishes
from corpus.errors import ProgramError
from timing.opened import opened_during

# For builds that are never delivered. Debug information changes no code, and takes up to a fifth of the time.
NO_DEBUG = "-g0"


@dataclass(frozen=True, kw_only=True)
class CcBuilt(Built):
    linked: Linked


Own = TypeVar("Own", bound=CcBuilt)


def facts_of(linked: Linked, env: Mapping[str, str], seconds: float) -> dict[str, Any]:
    """The fields of a CcBuilt."""
    return {
        **{"linked": linked, "exe": linked.exe, "binary": digest(linked.binary, repr(env)), "env": env},
        **{"code_bytes": linked.code_bytes, "seconds": seconds, "is_whole": linked.is_whole},
        "is_plain": linked.build.variant.label == "plain",
    }


class CcBuilder(Builder[Own], ABC):
    bench: CcBench

    def __init__(self, bench: CcBench, offered: Mapping[str, Option], wishes: Wishes) -> None:
        self.bench, self._builder = bench, bench.builder
        super().__init__(offered, own_flags.own_build(self._builder.units, self._builder.flags))
        self.reordering_flag = own_flags.reordering_flag(self._builder.flags, wishes.opted_in)
        if not self.own_build["level"] and self._builder.units:
            self.warnings.append(
                "the plain build has no -O option, so any gain is over unoptimised code. If that is not your release"
                ' build, select that in [build], or add flags = ["-O2"].'
            )

    @property
    def hot_share(self) -> float:
        return self._builder.hot_share

    @property
    def builds_beside_runs(self) -> bool:
        return not self._builder.runs_command(whole=False)

    def discard(self, built: Own) -> None:
        self._builder.discard(built.linked)

    def code_digest(self) -> str:
        return self._builder.plain.code_digest()

    def focus_on(self, description: Description, *, needs_sizes: bool) -> None:
        if needs_sizes:
            return
        builder, build = self._builder, self.bench.program.manifest.build
        builder.focus_on(description.hot_files)
        if builder.hot_share < 1 and build.command:
            # The command may do more to its objects than link them. Then it has to run for every trial.
            try:
                replayed = builder.build(builder.new_folder(), Variant("replayed"), None, whole=False)
                # A program may name its library by a path into the plain build, and would never get a trial's.
                _, stale = opened_during(lambda: self.bench.run(Candidate(replayed.exe), "train"), builder.relinked())
                if stale or (stale is None and build.library):
                    builder.focus_on(None)
            except (ProgramError, Rejection):
                builder.focus_on(None)
