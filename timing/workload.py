"""Runs a program's workloads, and reduces what they produce to a digest."""

import functools
import hashlib
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from corpus.errors import ProgramError
from corpus.manifest import Manifest, Workload
from timing import process
from timing.limits import memory_bytes
from timing.scratch import Scratch
from timing.tree import Tree, is_library
from timing.turns import Turns

# Every build runs under one name, since a program may print it and its length moves the stack.
_EXE_NAME = "forkwise-program"
_LEAST_SECONDS = 1e-6
# One thread cannot use more processor time than passes, but the clocks differ a little.
_BUSY = 1.15
_MEGABYTE = 1 << 20
_machine_bytes = functools.cache(memory_bytes)


class ChangedOutputError(ProgramError):
    """Another build does not behave like the plain one."""


@dataclass(frozen=True)
class Outcome:
    """`digest` covers the exit status, standard output and the manifest's output files."""

    finished: process.Finished
    digest: str
    regions: dict[str, float]
    # Whether it ended with the status that the manifest expects.
    ok: bool

    @property
    def seconds(self) -> float:
        """What a user waits for, or else what the workload timed itself. Every stated speedup rests on this."""
        return max(sum(self.regions.values()) or self.finished.wall_seconds, _LEAST_SECONDS)

    @property
    def processor_seconds(self) -> float:
        """It is steadier, so a search ranks by it."""
        return max(sum(self.regions.values()) or self.finished.cpu_seconds, _LEAST_SECONDS)


class Runner:
    """Runs workloads in a scratch copy of the program's files, which every run finds as the user left them."""

    def __init__(self, manifest: Manifest, tree: Tree, scratch: Path, peak_tool: Path | None = None) -> None:
        """With the tool that timer/peak.c builds, an outcome has the workload's own peak memory."""
        self._files, root = Scratch(tree.top, scratch / "tree"), tree.moved_to(scratch / "tree").root
        self._manifest, self._tree, self._root, self._stdout = manifest, tree, root, scratch / "stdout"
        self._products = [os.path.relpath(path, tree.root) for path in tree.products()] if manifest.build.exe else []
        self._peak = scratch / "peak"
        self._prefix = [str(peak_tool), str(self._peak)] if peak_tool else []

    def run(
        self,
        exe: Path,
        workload: Workload,
        env: Mapping[str, str] | None = None,
        patience: float = 1,
        limits: process.Limits | None = None,
        turns: Turns | None = None,
        watched: bool = False,
    ) -> Outcome:
        """`patience` multiplies the time-out, for instrumented builds. `limits` take the place of the manifest's."""
        settings = self._manifest.run
        self._files.restore()
        for name in (_EXE_NAME, *settings.outputs, *filter(None, [settings.regions_file])):
            if (self._root / name).is_dir():
                raise ProgramError(f"{self._manifest.path}: [run] names the folder {name!r}. List the files in it.")
            (self._root / name).unlink(missing_ok=True)
        (self._root / _EXE_NAME).symlink_to(exe)
        self._link_products(exe)
        self._files.mark()
        memory = settings.memory * _MEGABYTE if settings.memory else _machine_bytes() // 2
        finished = process.run(
            [*self._prefix, *self._command(workload)],
            cwd=self._root,
            env=env,
            timeout=(limits.seconds if limits else settings.timeout) * patience,
            memory=min(limits.memory or memory, memory) if limits else memory,
            stdin=self._root / settings.stdin if settings.stdin else None,
            stdout=self._stdout,
            turns=turns,
            supervised=True,
            watched=watched,
        )
        ok = finished.status == settings.status
        if self._prefix and ok:
            finished = replace(finished, peak_bytes=int(self._peak.read_text()) << 10)
        digest = hashlib.sha256(str(finished.status).encode())
        for path in (self._stdout, *(self._root / name for name in settings.outputs)):
            digest.update(_file_digest(path))
        try:
            return Outcome(finished, digest.hexdigest(), self._regions() if ok else {}, ok)
        except ProgramError:
            if not limits:
                raise
            # Only a candidate has limits, so the fault is its own and not the manifest's.
            return Outcome(finished, "no regions", {}, ok)

    def reference(self, exe: Path, workload: Workload) -> Outcome:
        """Run the plain build twice, and insist that it succeeds and repeats itself."""
        manifest = self._manifest
        where = f"{manifest.path}: [run] {workload}"
        outcomes = []
        for watched in (True, False):
            outcome = self.run(exe, workload, watched=watched)
            if not outcome.ok:
                raise ProgramError(
                    f"{where} {outcome.finished.ending()} in the plain build, so there is nothing to compare with."
                    f"{_advice(outcome.finished)}{outcome.finished.excerpt()}{self._reproduction(exe, workload)}"
                )
            if missing := [name for name in manifest.run.outputs if not (self._root / name).is_file()]:
                raise ProgramError(
                    f"{where} did not write {missing[0]!r}, which [run] outputs lists."
                    f"{self._reproduction(exe, workload)}"
                )
            outcomes.append(outcome)
        watched_run, quiet = outcomes
        if watched_run.digest != quiet.digest:
            raise self._unrepeatable(workload)
        is_parallel = (
            watched_run.finished.is_parallel or quiet.finished.cpu_seconds > _BUSY * quiet.finished.wall_seconds
        )
        return replace(quiet, finished=replace(quiet.finished, is_parallel=is_parallel))

    def difference(self, outcome: Outcome, expected: str, plain: Path, workload: Workload) -> str | None:
        """How a run of another build differs from the plain one, if it does."""
        if outcome.digest == expected:
            return None
        # Output that holds the time of day passes two quick runs, and must not be blamed on the other build.
        if self.run(plain, workload).digest != expected:
            raise self._unrepeatable(workload)
        return "changed the output" if outcome.ok else outcome.finished.ending() + outcome.finished.excerpt()

    def _command(self, workload: Workload) -> list[str]:
        """An absolute path into the manifest's folder would reach the user's own files, so it becomes relative."""
        own = f"{self._manifest.path.parent}/"
        words = self._manifest.run.command(workload)
        copied = (word.startswith(own) and (self._root / word.removeprefix(own)).is_file() for word in words)
        return [
            f"./{word.removeprefix(own)}" if is_copied else word.replace("{exe}", f"./{_EXE_NAME}")
            for word, is_copied in zip(words, copied, strict=True)
        ]

    def _reproduction(self, exe: Path, workload: Workload) -> str:
        """The build and the scratch copy are about to go, so the command names a copy of both."""
        kept = self._tree.moved_to(self._tree.evidence(f"{self._manifest.name}-{workload}"))
        shutil.rmtree(kept.top, ignore_errors=True)
        shutil.copytree(self._tree.top, kept.top, symlinks=True)
        (kept.root / _EXE_NAME).unlink(missing_ok=True)
        shutil.copy(exe, kept.root / _EXE_NAME)
        folders = ":".join(
            sorted({str((kept.root / name).parent) for name in self._products if is_library(Path(name))})
        )
        words = [
            word.replace(f"./{_EXE_NAME}", str(kept.root / _EXE_NAME), word.startswith("./"))
            for word in self._command(workload)
        ]
        command = shlex.join([*["env", f"LD_LIBRARY_PATH={folders}"] * bool(folders), *words])
        stdin = f" < {shlex.quote(name)}" if (name := self._manifest.run.stdin) else ""
        return f"\n  Reproduce it with: cd {shlex.quote(str(kept.root))} && {command}{stdin}"

    def _link_products(self, exe: Path) -> None:
        """A workload must get the shared libraries and helper programs of the build that it runs."""
        main = os.path.normpath(self._manifest.build.exe or "")
        root = exe.parent / os.path.relpath(self._tree.root, (self._tree.root / main).parent)
        for name in self._products:
            (self._root / name).unlink(missing_ok=True)
            own = exe if name == main else root / name
            (self._root / name).symlink_to(own if own.is_file() else self._tree.root / name)

    def _unrepeatable(self, workload: Workload) -> ProgramError:
        return ProgramError(
            f"{self._manifest.path}: [run] {workload} gives different output from one run of the plain build to the"
            " next, so no other build can be checked against it. Seed it, and print times on standard error."
        )

    def _regions(self) -> dict[str, float]:
        name = self._manifest.run.regions_file
        if not name:
            return {}
        try:
            rows = [line.split("\t") for line in (self._root / name).read_text().splitlines() if line]
            regions = {region: float(nanoseconds) / 1e9 for region, nanoseconds in rows}
            if not regions or not all(0 < seconds < float("inf") for seconds in regions.values()):
                raise ValueError("it has no lines, or a time that is not positive")
        except (OSError, ValueError) as error:
            if self._manifest.run.calls:
                raise ProgramError(
                    f"{self._manifest.path}: [run] calls needs a main method that returns, but the JVM ended early."
                ) from error
            raise ProgramError(
                f"{self._manifest.path}: [run] regions {name!r} needs lines of name, tab, nanoseconds: {error}"
            ) from error
        return regions


@contextmanager
def runner(manifest: Manifest, tree: Tree, peak_tool: Path | None = None) -> Iterator[Runner]:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        yield Runner(manifest, tree, Path(scratch), peak_tool)


def _advice(finished: process.Finished) -> str:
    if finished.out_of_memory:
        return " Set [run] memory, in megabytes, if it needs more."
    if finished.timed_out:
        return " Raise [run] timeout if it needs longer."
    return f" If that status is right, add `status = {finished.status}` under [run]." * (finished.status >= 0)


def _file_digest(path: Path) -> bytes:
    if not path.is_file():
        return b"missing"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
