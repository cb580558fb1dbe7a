"""A compiled program, linked in as many layouts as are asked for."""

import time
from dataclasses import replace
from pathlib import Path

from compilers.llvm.builds import Build
from compilers.llvm.wrappers import Link
from compilers.native import digest
from corpus.errors import ProgramError
from corpus.units import SOURCE_SUFFIXES

_BITCODE, _ELF = b"BC\xc0\xde", b"\x7fELF"
_NATIVE = "optimised.o"


class Linked:
    """`is_whole` says that every file was compiled with the build's flags. `binary` is equal for equal programs."""

    def __init__(self, build: Build, link: Link, *, is_whole: bool) -> None:
        self.build, self.is_whole, self._link = build, is_whole, link
        keeping = ["-fuse-ld=lld", "-Xlinker", f"--lto-obj-path={build.folder / _NATIVE}"]
        started = time.monotonic()
        build.run_link(replace(link, command=[*link.command, *keeping]), self._name(1), 1)
        self.link_seconds = time.monotonic() - started
        self._layouts = {1: self._name(1)}
        shared = sorted(build.tree.top.rglob("*.so*")) if build.manifest.build.command else []
        files = [self._name(1), *(path for path in shared if not path.is_symlink() and _starts_with(path, _ELF))]
        self.binary, self.code_bytes = digest(*files), sum(map(build.code_bytes, files))

    def layout(self, seed: int) -> Path:
        if seed not in self._layouts:
            try:
                self.build.run_link(self._without_optimising(), self._name(seed), seed)
            except ProgramError:
                self.build.run_link(self._link, self._name(seed), seed)
            self._layouts[seed] = self._name(seed)
        return self._layouts[seed]

    def reachable_functions(self) -> int:
        """Those that the linker keeps when it drops all that nothing refers to."""
        link, target = self._without_optimising(), self._name(0)
        self.build.run_link(replace(link, command=[*link.command, "-Wl,--gc-sections"]), target)
        functions = self.build.functions(target)
        target.unlink()
        return functions

    def _name(self, seed: int) -> Path:
        # Beside the executable, so that libraries that it finds through $ORIGIN are still found.
        return self._link.output.with_name(f"{self._link.output.name}.layout{seed}")

    def _without_optimising(self) -> Link:
        """With LTO, linking is most of the compilation. Another layout needs only the machine code that it made."""
        native = [str(path) for path in sorted(self.build.folder.glob(f"{_NATIVE}*")) if path.stat().st_size]
        if not native:
            return self._link
        driver, *words = self._link.command
        return replace(self._link, command=[driver, *native, *(word for word in words if not self._is_compiled(word))])

    def _is_compiled(self, word: str) -> bool:
        path = self._link.directory / word
        return (path.suffix in SOURCE_SUFFIXES - {".s", ".S"} and _starts_with(path, b"")) or _starts_with(
            path, _BITCODE
        )


def _starts_with(path: Path, magic: bytes) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(magic)) == magic
    except OSError:
        return False
