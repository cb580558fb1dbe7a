"""Builds mimalloc from Debian's source, for the choice that replaces the C library's allocator."""

import tempfile
from pathlib import Path

from compilers.native import BuildCache, CCompiler, digest
from corpus.upstream import pinned

_SOURCE = {
    "debian": "main/m/mimalloc/mimalloc_2.0.9+ds.orig.tar.xz",
    "sha256": "cbc9d207ff105ad1f0cb739c378076143a6452b8d0624309cea0abfb040e972b",
}
_FLAGS = ("-O3", "-w", "-fPIC", "-DNDEBUG", "-DMI_MALLOC_OVERRIDE", "-fno-builtin-malloc", "-ftls-model=initial-exec")
# Its operator new aborts where the standard's throws. The C++ library's own calls malloc, and so gets there too.
_WITHOUT_NEW = ("--wildcard", "--localize-symbol=_Z*")


def mimalloc(toolchain: CCompiler, build_cache: BuildCache) -> Path:
    """An archive whose licence goes into every program that links it. Raises ProgramError if it cannot be fetched."""

    def build(target: Path) -> None:
        source, purpose = pinned(Path(__file__), build_cache.folder / "downloads", **_SOURCE), "build mimalloc"
        with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
            compiled = Path(scratch, "mimalloc.o")
            files = "-I", source / "include", f"-ffile-prefix-map={source}=mimalloc", source / "src" / "static.c"
            build_cache.run([toolchain.cc, *_FLAGS, "-c", *files, "-o", compiled], purpose)
            licence = f"--add-section=.mimalloc.license={source / 'LICENSE'}"
            build_cache.run([toolchain.binutil("objcopy"), *_WITHOUT_NEW, licence, compiled], purpose)
            build_cache.run([toolchain.binutil("ar"), "rcs", target, compiled], purpose)

    return build_cache.made(f"runtime-{digest(toolchain.identity, repr([_SOURCE, _FLAGS, _WITHOUT_NEW]))}.a", build)
