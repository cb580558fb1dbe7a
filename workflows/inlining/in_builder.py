"""Builds one Java program with inlining networks in the Native Image builder."""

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
from warehouse.files import key_of
from workflows.inlining.evaluator import Candidate, Run
from workflows.inlining.in_graal import weights_flag

_LOGGING = ("-Dforkwise.calls=log",)


class BuilderEvaluator:
    """Nothing is timed, so each candidate is built once, and kept.

    Evolution stops its builds after the analysis unless it `weighs_size`.
    """

    def __init__(self, subject: GraalSubject, level: str, cleanup: ExitStack, *, weighs_size: bool = False) -> None:
        self._subject = subject
        self._installed = installation.install(subject.compiler.toolchain, shared_cache())
        self._training: builder.Stage = "object" if weighs_size else "analysis"

    def calls(self) -> Calls:
        return self._built(_LOGGING, self._training).calls

    def evaluate(self, candidates: Mapping[str, Candidate], workload: Workload, rounds: int) -> list[Run]:
        stage = self._training if workload == "train" else "object"
        every = {BASELINE: Candidate(), **candidates}
        return [self._run(name, candidate, stage) | {"policy": name, "round": 0} for name, candidate in every.items()]

    def _run(self, name: str, candidate: Candidate, stage: builder.Stage) -> Run:
        try:
            # The control is the builder without our policy, so it shows whether logging changes anything.
            figures = self._built(() if name == CONTROL else self._flags(candidate), stage).figures
        except ProgramError as error:
            if name in (BASELINE, CONTROL):
                raise
            self._subject.store.require_space()
            return {"difference": str(error)}
        run: Run = {name: figures.get(name) for name in ("functions", "code_bytes", "asked", "refused", "guarded")}
        return run | {"decision_ns": figures["nanoseconds"] / figures["asked"] if figures["asked"] else None}

    def _flags(self, candidate: Candidate) -> Sequence[str]:
        if candidate.network:
            return [weights_flag(self._subject.store, candidate.network)]
        if candidate.threshold is None:
            return _LOGGING
        return [f"-H:InlineBeforeAnalysisAllowed{what}={candidate.threshold}" for what in ("Nodes", "Invokes")]

    def _built(self, flags: Sequence[str], stage: builder.Stage) -> builder.Report:
        subject, classes = self._subject, self._subject.java_build()

        def write(folder: Path) -> None:
            try:
                with subject.timer.cores.all():
                    report = builder.build(self._installed, classes.class_path(), classes.main_class(), stage, flags)
            except ProgramError as error:
                raise ProgramError(f"{subject.program.manifest.path}: {error}") from error
            (folder / "report").write_text(report.text)

        key = key_of(classes.folder.name, self._installed.feature.name, stage, flags)
        return builder.Report((subject.store.artefacts.ensure("images", key, write) / "report").read_text())
