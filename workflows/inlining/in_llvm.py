"""Builds and runs one C or C++ program with inlining networks."""

import random
from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace

from compilers.bench import Candidate as Executable
from compilers.bench import Rejection
from compilers.cc.builds import Variant
from compilers.cc.linked import Linked
from compilers.export.inlining import flat_weights
from compilers.llvm import inlining, plugins
from compilers.llvm.bench import ClangBench
from compilers.llvm.features import call_features, node_types
from compilers.llvm.subject import LlvmSubject
from compilers.native import shared_cache
from compilers.timer.tools import tool
from corpus.errors import ProgramError
from corpus.manifest import Workload
from corpus.program import Program
from learning.inlining.calls import Calls, joined, split_graphs
from learning.inlining.networks import Network, agrees
from learning.validation import BASELINE, CONTROL
from timing.outcome import Outcome
from timing.process import in_parallel
from workflows.inlining.evaluator import Candidate, Run

_KEPT_BUILDS = 20


@dataclass(frozen=True, eq=False)
class _Decided:
    """The decisions in one file. `key` stands for the object that they led to."""

    key: str
    calls: Calls
    guarded: int


@dataclass(frozen=True, eq=False)
class _Built:
    linked: Linked
    files: Mapping[str, _Decided]
    functions: int
    decision_ns: float | None
    has_threshold: bool

    def figures(self) -> Run:
        asked = sum(len(file.calls) for file in self.files.values())
        refused = asked - sum(int(file.calls.answers.sum()) for file in self.files.values())
        counts = {"asked": asked, "refused": refused, "guarded": sum(file.guarded for file in self.files.values())}
        sizes = {"code_bytes": self.linked.code_bytes, "functions": self.functions}
        return counts | sizes | {"decision_ns": self.decision_ns}


def at_level(program: Program, level: str) -> Program:
    """The program with this level as its last flag."""
    manifest = program.manifest
    if level == "O3":
        return program
    if manifest.build.compile_commands:
        raise ProgramError(
            f"{manifest.path}: a compile database has its own levels, so it cannot be built at -{level}."
        )
    build = manifest.build.model_copy(update={"flags": (*manifest.build.flags, f"-{level}")})
    return replace(program, manifest=manifest.model_copy(update={"build": build}))


class LlvmEvaluator:
    """A file is compiled again only if a network would answer otherwise than in each of its recent compilations."""

    def __init__(self, subject: LlvmSubject, level: str, cleanup: ExitStack) -> None:
        subject = replace(subject, program=at_level(subject.program, level))
        toolchain, build_cache = subject.compiler.toolchain, shared_cache()
        self.flag = f"-fpass-plugin={plugins.measuring_plugin(toolchain, build_cache, 'inline')}"
        self.bench = ClangBench(subject, cleanup, peak_tool=tool(toolchain, build_cache, "peak"))
        self._chance = random.Random(f"{subject.timer.seed} {subject.program.key}")
        self._recent: deque[_Built] = deque()
        self._own = self._compile(Candidate(), {})

    def calls(self) -> Calls:
        if not self._own.files:
            raise ProgramError(f"{self.bench.program.manifest.path}: clang's inliner never ran. Build it with -O3.")
        return joined([file.calls for _, file in sorted(self._own.files.items())])

    def evaluate(self, candidates: Mapping[str, Candidate], workload: Workload, rounds: int) -> list[Run]:
        while len(self._recent) > _KEPT_BUILDS:
            self.bench.builder.discard(self._recent.popleft().linked)
        results = {BASELINE: self._own} | dict(
            zip(candidates, in_parallel(self._build, candidates.values()), strict=True)
        )
        runs: list[Run] = [{"policy": name, "difference": r} for name, r in results.items() if isinstance(r, str)]
        builds = {name: built for name, built in results.items() if isinstance(built, _Built)}
        # Equal programs run once. The control is the baseline in other layouts.
        sides: dict[str, list[str]] = {}
        for name, built in builds.items():
            sides.setdefault(CONTROL if name == CONTROL else built.linked.binary, []).append(name)
        linked = {side: builds[names[0]].linked for side, names in sides.items()}

        def layout(side: str) -> Executable:
            is_plain = sides[side][0] in (BASELINE, CONTROL)
            return Executable(linked[side].layout(self._chance.randrange(2, 2**31)), is_plain=is_plain)

        for number, found in enumerate(self.bench.paired(sides, layout, workload, rounds, self._chance)):
            for side, outcome in found.items():
                run = self._figures(outcome, workload)
                runs += [builds[name].figures() | run | {"policy": name, "round": number} for name in sides[side]]
        for each in linked.values():
            each.discard_layouts()
        return runs

    def _figures(self, outcome: Outcome | Rejection, workload: Workload) -> Run:
        if isinstance(outcome, Rejection):
            return {"difference": str(outcome)}
        return {"seconds": self.bench.seconds(outcome, workload), "peak_bytes": outcome.finished.peak_bytes}

    def _build(self, candidate: Candidate) -> _Built | str:
        """The build, or why there is none."""
        if candidate == Candidate():
            return self._own
        # Another threshold gives other features, so its decisions say nothing about a network's.
        earlier = [self._own, *(built for built in list(self._recent) if not built.has_threshold)]
        same = self._same_decisions(candidate.network, earlier) if candidate.network else {}
        for built in earlier:
            if built.files == same:
                return replace(built, decision_ns=None)
        try:
            built = self._compile(candidate, same)
        except ProgramError as error:
            return str(error)
        self._recent.append(built)
        return built

    @staticmethod
    def _same_decisions(network: Network, earlier: list[_Built]) -> dict[str, _Decided]:
        found = {}
        for name in earlier[0].files:
            tried = dict.fromkeys(built.files[name] for built in earlier if name in built.files)
            if file := next((file for file in tried if agrees(network, file.calls)), None):
                found[name] = file
        return found

    def _compile(self, candidate: Candidate, same: Mapping[str, _Decided]) -> _Built:
        builder = self.bench.builder
        folder, flags = builder.new_folder(), [self.flag]
        key = str(folder)
        if candidate.threshold is not None:
            flags += ["-mllvm", f"-inline-threshold={candidate.threshold}"]
        weights = flat_weights(candidate.network, list(call_features())) if candidate.network else None
        variant = Variant("inlining", flags, env=inlining.environment(folder, weights))
        linked = builder.build(folder, variant, lambda name: same[name].key if name in same else key, whole=True)
        traces = inlining.read_traces(folder, linked.build.tree.top)
        files = {name: _Decided(key, calls_of(trace), trace.guarded) for name, trace in traces.items()}
        asked, spent = sum(len(t.answers) for t in traces.values()), sum(t.nanoseconds for t in traces.values())
        each, has_threshold = spent / asked if asked else None, candidate.threshold is not None
        return _Built(linked, files | dict(same), linked.reachable_functions(), each, has_threshold)


def calls_of(trace: inlining.Trace) -> Calls:
    return Calls(list(call_features()), len(node_types()), trace.features, split_graphs(trace.graphs), trace.answers)
