"""Runs a program's workloads, and reduces what they produce to a digest."""

import functools
import hashlib
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from corpus.errors import ProgramError
from corpus.manifest import Manifest, Workload
from timing import own_times, process, serving
from timing.differences import Difference, first_difference
from timing.limits import memory_bytes
from timing.opened import opened_during
from timing.outcome import Outcome, combined
from timing.output import STDOUT, Output, TimesError, read_output
from timing.scratch import Scratch
from timing.tree import Tree, is_library
from timing.turns import Turns

# A workload that takes longer is run only where a figure needs it, and not to check the set-up.
LONG_SECONDS = 10
# Every build runs under one name, since a program may print it and its length moves the stack.
_EXE_NAME = "forkwise-program"
# One thread cannot use more processor time than passes, but the clocks differ a little.
_BUSY = 1.15
_MEGABYTE = 1 << 20
_machine_bytes = functools.cache(memory_bytes)


class ChangedOutputError(ProgramError):
    """Another build does not behave like the plain one."""


class UnrepeatableError(ProgramError):
    """The plain build gives another output each time. `difference` says where, if the output was kept."""

    def __init__(self, message: str, difference: Difference | None = None, has_report: bool = False) -> None:
        super().__init__(message)
        self.difference, self.has_report = difference, has_report


class Runner:
    """Runs workloads in a scratch copy of the program's files, which every run finds as the user left them."""

    def __init__(self, manifest: Manifest, tree: Tree, scratch: Path, peak_tool: Path | None = None) -> None:
        """With the tool that timer/peak.c builds, an outcome has the workload's own peak memory."""
        self._files, root = Scratch(tree.top, scratch / "tree"), tree.moved_to(scratch / "tree").root
        self._manifest, self._tree, self._root, self._stdout = manifest, tree, root, scratch / "stdout"
        self._main = tree.main_product(manifest)
        built = [os.path.relpath(path, tree.root) for path in tree.products()] if self._main else []
        self._products = list(dict.fromkeys([*built, *tree.libraries(manifest)]))
        self._peak, self._client_time = scratch / "peak", scratch / "client"
        self._prefix = [str(peak_tool), str(self._peak)] if peak_tool else []
        self._env = tree.environment() | self._library_path(root, tree.libraries(manifest))
        # The products that the plain build's workloads ran or loaded.
        self.used: set[str] = set()
        self._last: Output | None = None
        self._expected: dict[tuple[Workload, int], Output] = {}

    def run(
        self,
        exe: Path,
        workload: Workload,
        env: Mapping[str, str] | None = None,
        patience: float = 1,
        limits: process.Limits | None = None,
        turns: Turns | None = None,
    ) -> Outcome:
        """Runs each [run] table in turn, until one fails.

        `patience` multiplies the time-out, for instrumented builds. `limits` take the place of the manifest's.
        """
        parts: list[Outcome] = []
        for index in range(len(self._manifest.runs)):
            parts.append(self._run(index, exe, workload, env, patience, limits, turns))
            if not parts[-1].ok:
                break
        return combined(parts, len(self._manifest.runs))

    def reference(self, exe: Path, workload: Workload, long_seconds: float = LONG_SECONDS) -> Outcome:
        """Runs the plain build, and insists that it succeeds and, unless it is long, that it repeats itself."""
        tables = range(len(self._manifest.runs))
        return combined([self._reference(index, exe, workload, long_seconds) for index in tables], len(tables))

    def survey(self, exe: Path, workload: Workload) -> dict[str, bool]:
        """The files that the first [run] table writes, by their paths, and whether each is new."""
        self._watched(0, exe, workload)
        return {os.path.relpath(path, self._root): is_new for path, is_new in self._files.written().items()}

    def has_output(self) -> bool:
        """Whether the last run gave anything that is compared, beside its exit status."""
        last = self._last
        return bool(last and (len(last.texts) < len(last.digests) or any(text.strip() for text in last.texts.values())))

    def difference(self, outcome: Outcome, expected: str, plain: Path, workload: Workload) -> str | None:
        """How a run of another build differs from the plain one, if it does."""
        if outcome.digest == expected:
            return None
        # Output that holds the time of day passes two quick runs, and must not be blamed on the other build.
        tables = range(len(self._manifest.runs))
        again = [self._repeated(index, plain, workload) for index in tables]
        if combined(again, len(tables)).digest != expected:
            raise self._unrepeatable(None, workload, None)
        index, part = next((i, part) for i, part in enumerate(outcome.parts) if part.digest != again[i].digest)
        how = "changed the output" if part.ok else part.finished.ending() + part.finished.excerpt()
        return how if len(tables) == 1 else f"of {self._manifest.run_names[index]!r} {how}"

    def _run(
        self,
        index: int,
        exe: Path,
        workload: Workload,
        env: Mapping[str, str] | None = None,
        patience: float = 1,
        limits: process.Limits | None = None,
        turns: Turns | None = None,
        watched: bool = False,
    ) -> Outcome:
        settings = self._manifest.runs[index]
        self._prepare(index, exe, workload)
        memory = settings.memory * _MEGABYTE if settings.memory else _machine_bytes() // 2
        finished = process.run(
            [*self._prefix, *self._command(index, workload, self._client_time)],
            cwd=self._root,
            env={**self._env, **(env or {})},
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
        try:
            self._last = output = read_output(settings, workload, finished, self._root, self._stdout)
        except TimesError as error:
            if not limits:
                raise ProgramError(f"{self._manifest.where(index)} {error}.") from error
            # Only a candidate has limits, so the fault is its own and not the manifest's.
            return Outcome(finished, "no times", ok)
        digest = hashlib.sha256(b"".join([str(finished.status).encode(), *output.digests])).hexdigest()
        served = own_times.read_regions(self._client_time)["client"] if settings.server and ok else None
        return Outcome(finished, digest, ok, output.own_time or served, output.regions)

    def _prepare(self, index: int, exe: Path, workload: Workload) -> None:
        settings = self._manifest.runs[index]
        self._files.restore()
        times = settings.regions_file, own_times.report_file(settings, settings.command(workload))
        for name in (_EXE_NAME, *settings.outputs, *filter(None, times)):
            if (self._root / name).is_dir():
                raise ProgramError(f"{self._manifest.where(index)} names the folder {name!r}. List the files in it.")
            (self._root / name).unlink(missing_ok=True)
        (self._root / _EXE_NAME).symlink_to(exe)
        self._link_products(exe)
        self._files.mark()

    def _reference(self, index: int, exe: Path, workload: Workload, long_seconds: float) -> Outcome:
        settings, where = self._manifest.runs[index], f"{self._manifest.where(index)} {workload}"
        first, opened = self._watched(index, exe, workload)
        if self._products and opened == set() and "{exe}" not in "".join(settings.command(workload) + settings.server):
            raise ProgramError(
                f"{where} neither runs nor loads anything that [build] command makes, such as {self._main}. It may use"
                " an installed copy. Name the built one by its path from the manifest's folder, or by {exe}."
            )
        assert self._last
        self._expected[workload, index], quiet = self._last, first
        if first.finished.wall_seconds < long_seconds:
            quiet = self._repeated(index, exe, workload)
            self._require_success(index, quiet, exe, workload)
        is_busy = quiet.finished.cpu_seconds > _BUSY * quiet.finished.wall_seconds
        is_parallel = first.finished.is_parallel or first.finished.has_sockets or bool(settings.server) or is_busy
        finished = replace(quiet.finished, is_parallel=is_parallel, has_sockets=first.finished.has_sockets)
        return replace(quiet, finished=finished)

    def _watched(self, index: int, exe: Path, workload: Workload) -> tuple[Outcome, set[Path] | None]:
        """A run of the plain build that must succeed, and the products that it opened."""
        watching = functools.partial(self._run, index, exe, workload, watched=True)
        outcome, opened = opened_during(watching, [self._tree.root / name for name in self._products])
        self._require_success(index, outcome, exe, workload)
        self.used |= {os.path.relpath(path, self._tree.root) for path in opened or ()}
        return outcome, opened

    def _repeated(self, index: int, plain: Path, workload: Workload) -> Outcome:
        """Another run of the plain build, which must give what its first one gave."""
        outcome, expected = self._run(index, plain, workload), self._expected.get((workload, index))
        if outcome.ok and expected and self._last and self._last.digests != expected.digests:
            raise self._unrepeatable(index, workload, first_difference(expected.texts, self._last.texts))
        return outcome

    def _require_success(self, index: int, outcome: Outcome, exe: Path, workload: Workload) -> None:
        where, finished = f"{self._manifest.where(index)} {workload}", outcome.finished
        if not outcome.ok:
            raise ProgramError(
                f"{where} {finished.ending()} in the plain build, so there is nothing to compare with."
                f"{_advice(finished)}{finished.excerpt()}{self._reproduction(index, exe, workload)}"
            )
        if missing := [name for name in self._manifest.runs[index].outputs if not (self._root / name).is_file()]:
            raise ProgramError(
                f"{where} did not write {missing[0]!r}, which [run] outputs lists."
                f"{self._reproduction(index, exe, workload)}"
            )

    def _command(self, index: int, workload: Workload, client_time: Path) -> list[str]:
        settings = self._manifest.runs[index]
        words = list(map(self._word, settings.command(workload)))
        if not settings.server:
            return words
        commands = json.dumps(list(map(self._word, settings.server))), json.dumps(words)
        return [sys.executable, "-I", "-S", serving.__file__, str(client_time), *commands]

    def _word(self, word: str) -> str:
        """An absolute path into the manifest's folder would reach the user's own files, so it becomes relative."""
        own = f"{self._manifest.path.parent}/"
        if word.startswith(own) and (self._root / word.removeprefix(own)).is_file():
            return f"./{word.removeprefix(own)}"
        return word.replace("{exe}", f"./{_EXE_NAME}")

    def _library_path(self, root: Path, names: list[str]) -> dict[str, str]:
        folders = sorted({str((root / name).parent) for name in names})
        earlier = filter(None, [os.environ.get("LD_LIBRARY_PATH")])
        return {"LD_LIBRARY_PATH": os.pathsep.join([*folders, *earlier])} if folders else {}

    def _reproduction(self, index: int, exe: Path, workload: Workload) -> str:
        """The build and the scratch copy are about to go, so the command names a copy of both."""
        kept = self._tree.moved_to(self._tree.evidence(f"{self._manifest.name}-{workload}"))
        shutil.rmtree(kept.top, ignore_errors=True)
        shutil.copytree(self._tree.top, kept.top, symlinks=True)
        (kept.root / _EXE_NAME).unlink(missing_ok=True)
        shutil.copy(exe, kept.root / _EXE_NAME)
        env = self._library_path(kept.root, [name for name in self._products if is_library(Path(name))])
        settings = [f"{name}={value}" for name, value in (env | kept.environment()).items()]
        words = [
            word.replace(f"./{_EXE_NAME}", str(kept.root / _EXE_NAME), word.startswith("./"))
            for word in self._command(index, workload, Path(os.devnull))
        ]
        command = shlex.join([*["env", *settings] * bool(settings), *words])
        stdin = f" < {shlex.quote(name)}" if (name := self._manifest.runs[index].stdin) else ""
        return f"\n  Reproduce it with: cd {shlex.quote(str(kept.root))} && {command}{stdin}"

    def _link_products(self, exe: Path) -> None:
        """A workload must get the shared libraries and helper programs of the build that it runs."""
        root = exe.parent / os.path.relpath(self._tree.root, (self._tree.root / (self._main or "")).parent)
        for name in self._products:
            (self._root / name).unlink(missing_ok=True)
            own = exe if name == self._main else root / name
            (self._root / name).symlink_to(own if own.is_file() else self._tree.root / name)

    def _unrepeatable(self, index: int | None, workload: Workload, found: Difference | None) -> UnrepeatableError:
        if has_report := bool(self._last and own_times.has_report(self._last.texts.get(STDOUT, b""))):
            advice = f'\n  It prints a benchmark\'s report. Add `metric = "{own_times.ON_STDOUT}"` under [run].'
        elif found and found.pattern:
            advice = f"\n  If that may differ, add `ignore = '{found.pattern}'` under [run]. Otherwise seed it."
        else:
            advice = "\n  Seed it, and print times on standard error or leave them out with [run] ignore."
        return UnrepeatableError(
            f"{self._manifest.where(index)} {workload} gives different output from one run of the plain build to the"
            f" next, so no other build can be checked against it.{found.shown() if found else ''}{advice}",
            found,
            has_report,
        )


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
