"""Builds one Java program with inlining networks in the Native Image builder, and runs the images."""

import random
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from compilers.graal.image import builder, installation
from compilers.graal.subject import GraalSubject
from compilers.native import shared_cache
from corpus.errors import ProgramError
from corpus.manifest import Workload
from learning.inlining.calls import Calls
from learning.inlining.networks import Network
from learning.validation import BASELINE, CONTROL
from timing.paired import paired_rounds
from timing.workload import runner
from warehouse.files import key_of
from workflows.chain.running import refresh
from workflows.chain.stages import BASELINES, PROGRAMS
from workflows.inlining.evaluator import Candidate, Run, has_failed

_IMAGE, _REPORT = "image", "report"
# An image's runs cost nothing beside its build, so each of a JVM's rounds becomes this many.
_MORE_ROUNDS = 5


class BuilderEvaluator:
    """Each candidate is built once, and kept."""

    def __init__(self, subject: GraalSubject, level: str, cleanup: ExitStack) -> None:
        self._subject = subject
        self._chance = random.Random(f"{subject.timer.seed} {subject.program.key}")
        self._installed = installation.install(subject.compiler.toolchain, shared_cache())

    def calls(self) -> Calls:
        return _report(self._built(Candidate(), links=False)).calls

    def evaluate(self, candidates: Mapping[str, Candidate], workload: Workload, rounds: int) -> list[Run]:
        links, folders, runs = not all(own.is_counted_only for own in candidates.values()), {}, []
        for name, candidate in {BASELINE: Candidate(), **candidates}.items():
            try:
                # The control shows whether logging changes anything.
                folders[name] = self._built(None if name == CONTROL else candidate, links=links)
            except ProgramError as error:
                self._subject.store.require_space()
                if name in (BASELINE, CONTROL):
                    raise
                runs.append({"policy": name, "round": 0, "difference": str(error)})
        figures = {name: _figures(folder) for name, folder in folders.items()}
        timed = self._timed(folders, workload, _MORE_ROUNDS * rounds) if links else [{name: {} for name in folders}]
        for number, found in enumerate(timed):
            runs += [figures[name] | run | {"policy": name, "round": number} for name, run in found.items()]
        return runs

    def write_image(self, target: Path, network: Network | None) -> None:
        """Writes an executable if it gives the JVM's output on both workloads. Raises ProgramError."""
        self._deliver(self._built(Candidate(network) if network else None, links=True), target)

    def write_image_by_server(self, target: Path, address: str, *, sends_graphs: bool) -> None:
        """The same, with an endpoint deciding. Its answers may change, so the build is not kept."""
        flags = [f"-Dforkwise.server={address}", f"-Dforkwise.graphs={sends_graphs}"]
        with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
            self._build(self._installed, flags, folder := Path(scratch), links=True)
            if _report(folder).figures["unanswered"]:
                raise ProgramError(
                    f"{address} did not answer every call. See that `forkwise serve` runs there, with a network for"
                    f" {'graphs' if sends_graphs else 'features'}."
                )
            self._deliver(folder, target)

    def _deliver(self, folder: Path, target: Path) -> None:
        for workload in ("train", "validate"):
            self._timed({BASELINE: folder}, workload, 1)
        shutil.copy(folder / _IMAGE, target)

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

    def _built(self, candidate: Candidate | None, *, links: bool) -> Path:
        """Without a candidate, the builder does not get our policy at all."""
        installed, flags = self._installed, []
        if candidate and candidate.network:
            installed = builder.with_network(installed, candidate.network)
        elif candidate and candidate.threshold is not None:
            flags = [f"-H:InlineBeforeAnalysisAllowed{what}={candidate.threshold}" for what in ("Nodes", "Invokes")]
        elif candidate:
            flags = ["-Dforkwise.calls=log"]
        key = key_of(self._subject.java_build().folder.name, installed.feature.name, links, flags)
        return self._subject.store.artefacts.ensure("images", key, partial(self._build, installed, flags, links=links))

    def _build(self, installed: installation.Installation, flags: Sequence[str], folder: Path, *, links: bool) -> None:
        classes, image = self._subject.java_build(), folder / _IMAGE if links else None
        try:
            report = builder.build(installed, classes.class_path(), classes.main_class(), flags, image)
        except ProgramError as error:
            raise ProgramError(f"{self._subject.program.manifest.path}: {error}") from error
        (folder / _REPORT).write_text(report.text)


def _report(folder: Path) -> builder.Report:
    return builder.Report((folder / _REPORT).read_text())


def _figures(folder: Path) -> Run:
    found, image = _report(folder).figures, folder / _IMAGE
    run: Run = {name: found.get(name) for name in ("functions", "code_bytes", "asked", "refused", "guarded")}
    run["binary_bytes"] = image.stat().st_size if image.exists() else None
    return run | {"decision_ns": found["nanoseconds"] / found["asked"] if found["asked"] else None}
