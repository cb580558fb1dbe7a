"""The bench of a C or C++ program."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from compilers.bench import Bench, scratch_folder
from compilers.cc.builds import CcBuild, Variant
from compilers.cc.rebuilds import Rebuilder
from compilers.subject import Subject


class CcBench(Bench):
    """Making one builds the plain program and runs it. The objects of `ahead` are compiled at the same time.

    A program that calls `openmp` has threads, even if its first runs do not show them.
    """

    def __init__(
        self,
        subject: Subject[Any],
        new_build: Callable[[Variant, Path], CcBuild],
        openmp: str,
        cleanup: ExitStack,
        ahead: Variant | None = None,
        peak_tool: Path | None = None,
    ) -> None:
        # The manifest's setup runs here, and is no part of a build's time.
        template, started = new_build(Variant(), scratch_folder(cleanup)), time.monotonic()
        self.builder = Rebuilder(template, ahead)
        self.build_seconds = time.monotonic() - started
        plain = self.builder.plain
        self.symbols = plain.build.symbols()
        super().__init__(subject, plain.exe, plain.build.tree, cleanup, peak_tool, has_threads=openmp in self.symbols)
        self.builder.also_link(self.pool.first.used)
