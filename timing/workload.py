"""Runs a program's workloads, and reduces what they produce to a digest."""

import hashlib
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
from timing.tree import Tree
from timing.turns import Turns

# Every build runs under one name, since a program may print it and its length moves the stack.
_EXE_NAME = "forkwise-program"


class ChangedOutputError(ProgramError):
    """Another build does not behave like the plain one."""


@dataclass(frozen=True)
class Outcome:
    """`digest` covers the exit status, standard output and the manifest's output files."""

    finished: process.Finished
    digest: str
    regions: dict[str, float]


class Runner:
    """Runs workloads in a scratch copy of the program's files."""

    def __init__(self, manifest: Manifest, root: Path, scratch: Path, peak_tool: Path | None = None) -> None:
        """With the tool that timer/peak.c builds, an outcome has the workload's own peak memory."""
        self._manifest, self._root, self._stdout = manifest, root, scratch / "stdout"
        shared = root.rglob("*.so*") if manifest.build.exe else ()
        self._libraries = [path.relative_to(root) for path in shared if path.is_file() and not path.is_symlink()]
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
    ) -> Outcome:
        """`patience` multiplies the time-out, for instrumented builds. `limits` take the place of the manifest's."""
        settings = self._manifest.run
        for name in (_EXE_NAME, *settings.outputs, *filter(None, [settings.regions_file])):
            if (self._root / name).is_dir():
                raise ProgramError(f"{self._manifest.path}: [run] names the folder {name!r}. List the files in it.")
            (self._root / name).unlink(missing_ok=True)
        (self._root / _EXE_NAME).symlink_to(exe)
        self._link_libraries(exe)
        finished = process.run(
            [*self._prefix, *(word.replace("{exe}", f"./{_EXE_NAME}") for word in settings.command(workload))],
            cwd=self._root,
            env=env,
            timeout=(limits.seconds if limits else settings.timeout) * patience,
            memory=limits.memory if limits else None,
            stdin=self._root / settings.stdin if settings.stdin else None,
            stdout=self._stdout,
            turns=turns,
        )
        if self._prefix and finished.ok:
            finished = replace(finished, peak_bytes=int(self._peak.read_text()) << 10)
        digest = hashlib.sha256(str(finished.status).encode())
        for path in (self._stdout, *(self._root / name for name in settings.outputs)):
            digest.update(_file_digest(path))
        try:
            return Outcome(finished, digest.hexdigest(), self._regions() if finished.ok else {})
        except ProgramError:
            if not limits:
                raise
            # Only a candidate has limits, so the fault is its own and not the manifest's.
            return Outcome(finished, "no regions", {})

    def reference(self, exe: Path, workload: Workload) -> Outcome:
        """Run the plain build twice, and insist that it succeeds and repeats itself."""
        manifest = self._manifest
        words = shlex.join(word.replace("{exe}", str(exe)) for word in manifest.run.command(workload))
        where, reproduce = f"{manifest.path}: [run] {workload}", f"\n  Reproduce it with: {words}"
        outcomes = []
        for _ in range(2):
            outcome = self.run(exe, workload)
            if not outcome.finished.ok:
                advice = " Raise [run] timeout if it needs longer." if outcome.finished.timed_out else ""
                raise ProgramError(
                    f"{where} {outcome.finished.ending()} in the plain build, so there is nothing to compare with."
                    f"{advice}{outcome.finished.excerpt()}{reproduce}"
                )
            if missing := [name for name in manifest.run.outputs if not (self._root / name).is_file()]:
                raise ProgramError(f"{where} did not write {missing[0]!r}, which [run] outputs lists.{reproduce}")
            outcomes.append(outcome)
        if outcomes[0].digest != outcomes[1].digest:
            raise self._unrepeatable(workload)
        return min(outcomes, key=lambda outcome: outcome.finished.cpu_seconds)

    def difference(self, outcome: Outcome, expected: str, plain: Path, workload: Workload) -> str | None:
        """How a run of another build differs from the plain one, if it does."""
        if outcome.digest == expected:
            return None
        # Output that holds the time of day passes two quick runs, and must not be blamed on the other build.
        if self.run(plain, workload).digest != expected:
            raise self._unrepeatable(workload)
        return "changed the output" if outcome.finished.ok else outcome.finished.ending() + outcome.finished.excerpt()

    def _link_libraries(self, exe: Path) -> None:
        """A workload that finds shared libraries by a relative path must get those of the build that it runs."""
        for name in self._libraries:
            up = [".."] * (len(Path(self._manifest.build.exe or "").parts) - 1)
            if (own := exe.parent.joinpath(*up, name)).is_file():
                (self._root / name).unlink(missing_ok=True)
                (self._root / name).symlink_to(own)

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
        shutil.copytree(tree.top, Path(scratch, "tree"), symlinks=True)
        yield Runner(manifest, tree.moved_to(Path(scratch, "tree")).root, Path(scratch), peak_tool)


def _file_digest(path: Path) -> bytes:
    if not path.is_file():
        return b"missing"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
