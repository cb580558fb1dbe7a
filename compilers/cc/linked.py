"""A compiled program, linked as its build links it, and in as many other layouts as are asked for."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from compilers.cc.builds import CcBuild, shuffling
from compilers.cc.links import Link
from compilers.cc.wrappers import LLD
from compilers.native import digest
from corpus.units import SOURCE_SUFFIXES
from timing.tree import is_library

_BITCODE = b"BC\xc0\xde"
_NATIVE = "optimised.o"


class Linked:
    """`is_whole` says that every file was compiled with the build's flags. `binary` is equal for equal programs.

    `exe` is what the user's build would give. Unless the program `shuffles`, it also serves for every layout.
    """

    def __init__(self, build: CcBuild, link: Link, *, is_whole: bool, shuffles: bool = True) -> None:
        self.build, self.is_whole, self.link, self.exe, self.shuffles = build, is_whole, link, link.output, shuffles
        self._keeping = link.adding("-Xlinker", f"--lto-obj-path={build.folder / _NATIVE}")
        if not self.exe.exists():
            build.run_link(self._keeping if build.variant.needs_lld else link, self.exe)
        self._layouts: dict[int, Path] = {}
        products = build.tree.products() if build.manifest.build.command else []
        self._files = list(dict.fromkeys([self.exe, *products]))
        self.binary = digest(*self._files)
        self.code_bytes = sum(map(build.code_bytes, [self.exe, *filter(is_library, self._files[1:])]))

    def layout(self, seed: int) -> Path:
        """With the functions in a random order, so that a search does not chase the luck of one layout."""
        if self.shuffles and seed not in self._layouts:
            if found := self.relinked(f"layout{seed}", shuffling(seed)):
                self._layouts[seed] = found
            else:
                self.shuffles = False
        return self._layouts[seed] if self.shuffles else self.exe

    def relinked(self, suffix: str, flags: Sequence[str]) -> Path | None:
        """The same code, linked by lld with these flags, if that works."""
        links = filter(None, [self._without_optimising(), self._keeping])
        return next(filter(None, (self.build.relinked(link, suffix, flags) for link in links)), None)

    def hot_functions(self) -> list[str]:
        """Those that the compiler marked as hot, from a profile."""
        apart = self.relinked("order0", ["-Wl,-z,keep-text-section-prefix"])
        return self.build.functions_in(apart, ".text.hot") if apart else []

    @functools.cached_property
    def shuffles_quickly(self) -> bool:
        """Whether another layout can do without optimising the whole program again."""
        flags = [*self.build.own_flags, *self.build.variant.flags]
        is_cached = any("--thinlto-cache-dir" in word for word in self.build.variant.link_flags)
        return is_cached or not any(flag.startswith("-flto") for flag in flags) or bool(self._without_optimising())

    def discard_layouts(self) -> None:
        while self._layouts:
            self._layouts.popitem()[1].unlink()

    def code_digest(self) -> str:
        """Unlike `binary`, it does not depend on where the program was built."""
        return digest(*map(self.build.code_and_data, self._files))

    def reachable_functions(self) -> int:
        """Those that the linker keeps when it drops all that nothing refers to."""
        target = self.exe.with_name(f"{self.exe.name}.reachable")
        self.build.run_link((self._without_optimising() or self.link).adding(*LLD, "-Wl,--gc-sections"), target)
        functions = self.build.functions(target)
        target.unlink()
        return functions

    def _without_optimising(self) -> Link | None:
        """With LTO, linking is most of the compilation. Another layout needs only the machine code that it made."""
        native = [str(path) for path in sorted(self.build.folder.glob(f"{_NATIVE}*")) if path.stat().st_size]
        # What ThinLTO takes from its cache is not among them.
        if not native or "-flto=thin" in self.build.variant.flags:
            return None
        return replace(self.link, words=[*native, *(word for word in self.link.words if not self._is_compiled(word))])

    def _is_compiled(self, word: str) -> bool:
        path = self.link.path(word)
        is_source = path.suffix in SOURCE_SUFFIXES - {".s", ".S"}
        return _starts_with(path, b"" if is_source else _BITCODE)


def _starts_with(path: Path, magic: bytes) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(magic)) == magic
    except OSError:
        return False
