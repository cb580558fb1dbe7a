"""Builds one Java program with inlining networks in the Native Image builder, and runs the images."""

import random
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from compilers.graal.image import builder, installation
from compilers.graal.subject import GraalSubject
from compilers.native import shared_cache
from corpus.errors import ProgramError
from corpus.manifest import Workload
from learning.inlining.calls import Calls
from learning.validation import BASELINE, CONTROL
from timing.paired import paired_rounds
from timing.workload import runner
from warehouse.files import key_of
from workflows.chain.running import refresh
from workflows.chain.stages import BASELINES, PROGRAMS
from workflows.inlining.evaluator import Candidate, Run, has_failed
from workflows.inlining.in_graal import weights_flag

_LOGGING = ("-Dforkwise.calls=log",)
_IMAGE, _REPORT = "image", "report"
# An image's runs cost nothing beside its build, so each of a JVM's rounds becomes this many.
_MORE_ROUNDS = 5


class BuilderEvaluator:
    """Each candidate is built once, and kept. Unless it `links`, evolution stops its builds after the analysis."""

    def __init__(self, subject: GraalSubject, level: str, cleanup: ExitStack, *, links: bool = False) -> None:
        self._subject, self._links = subject, links
        self._chance = random.Random(f"{subject.timer.seed} {subject.program.key}")
        self._installed = installation.install(subject.compiler.toolchain, shared_cache())

    def calls(self) -> Calls:
        return _report(self._built(_LOGGING, links=self._links)).calls

    def evaluate(self, candidates: Mapping[str, Candidate], workload: Workload, rounds: int) -> list[Run]:
        links, folders, runs = self._links or workload == "validate", {}, []
        for name, candidate in {BASELINE: Candidate(), **candidates}.items():
            try:
                # The control is the builder without our policy, so it shows whether logging changes anything.
                folders[name] = self._built(() if name == CONTROL else self._flags(candidate), links=links)
            except ProgramError as error:
                self._subject.store.require_space()
                if name in (BASELINE, CONTROL):
                    raise
                runs.append({"policy": name, "round": 0, "difference": str(error)})
        figures = {name: _figures(_report(folder)) for name, folder in folders.items()}
        timed = self._timed(folders, workload, _MORE_ROUNDS * rounds) if links else [{name: {} for name in folders}]
        for number, found in enumerate(timed):
            runs += [figures[name] | run | {"policy": name, "round": number} for name, run in found.items()]
        return runs

    def image(self, candidate: Candidate) -> Path:
        """An executable that has given the JVM's output on both workloads. Raises ProgramError."""
        folder = self._built(self._flags(candidate), links=True)
        for workload in ("train", "validate"):
            self._timed({BASELINE: folder}, workload, 1)
        return folder / _IMAGE

    def _timed(self, folders: Mapping[str, Path], workload: Workload, rounds: int) -> list[dict[str, Run]]:
        """An image calls main once, and its start-up counts."""
        subject, manifest = self._subject, self._subject.program.manifest
        for stage in (PROGRAMS, BASELINES):
            refresh(stage, subject)
        stock = subject.reference(workload)
        once = manifest.model_copy(update={"runs": tuple(r.model_copy(update={"calls": None}) for r in manifest.runs)})
        peak = installation.peak_tool(self._installed.build_cache)
        with subject.timer.cores.all(use="alike"), runner(once, stock.tree, peak) as workloads:

            def run(name: str) -> Run:
                outcome = workloads.run(folders[name] / _IMAGE, workload)
                if not (difference := workloads.difference(outcome, stock.digest, stock.exe, workload)):
                    return {"seconds": outcome.seconds, "peak_bytes": outcome.finished.peak_bytes}
                if name in (BASELINE, CONTROL):
                    raise ProgramError(
                        f"{manifest.path}: [run] {workload} {difference}\n  as a native image."
                        " Reflection or resources that the builder cannot see are the usual cause."
                    )
                return {"difference": f"[run] {workload} {difference}"}

            return list(
                paired_rounds(folders, lambda order, _: list(map(run, order)), rounds, self._chance, has_failed)
            )

    def _flags(self, candidate: Candidate) -> Sequence[str]:
        if candidate.network:
            return [weights_flag(self._subject.store, candidate.network)]
        if candidate.threshold is None:
            return _LOGGING
        return [f"-H:InlineBeforeAnalysisAllowed{what}={candidate.threshold}" for what in ("Nodes", "Invokes")]

    def _built(self, flags: Sequence[str], *, links: bool) -> Path:
        subject, classes = self._subject, self._subject.java_build()

        def write(folder: Path) -> None:
            program, image = (classes.class_path(), classes.main_class()), folder / _IMAGE if links else None
            try:
                (folder / _REPORT).write_text(builder.build(self._installed, *program, flags, image).text)
            except ProgramError as error:
                raise ProgramError(f"{subject.program.manifest.path}: {error}") from error

        key = key_of(classes.folder.name, self._installed.feature.name, links, flags)
        return subject.store.artefacts.ensure("images", key, write)


def _report(folder: Path) -> builder.Report:
    return builder.Report((folder / _REPORT).read_text())


def _figures(report: builder.Report) -> Run:
    found = report.figures
    run: Run = {name: found.get(name) for name in ("functions", "code_bytes", "asked", "refused", "guarded")}
    return run | {"decision_ns": found["nanoseconds"] / found["asked"] if found["asked"] else None}
