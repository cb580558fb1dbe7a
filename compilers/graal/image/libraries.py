"""Makes the C headers and static libraries that come with a GraalVM, and that no registry has."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from compilers.errors import ToolchainError
from compilers.graal import plugin
from compilers.graal.toolchain import GraalToolchain, fetched
from compilers.native import WARNINGS, BuildCache, digest, files_in
from timing import process

_SUPPORT, _LOCALE = Path(__file__).with_name("support"), "svm_locale.h"
_PROCESSORS = {"amd64": "AMD64", "aarch64": "AArch64", "riscv64": "RISCV64"}
_OPENJDK = {
    "debian": "main/o/openjdk-25/openjdk-25_25.0.5+8.orig.tar.xz",
    "sha256": "bacc6c3e249011cbb759e90af568b647b1c4ae1581f6248974f53e5a549ed7a7",
    "include": ["src/java.base/*/native", "src/hotspot/share/include", "src/hotspot/os/posix/include"],
}
_JDK_LIBRARIES = ("java", "nio", "net", "zip")
# It is for a newer class Console than our JDK has. support/jvm/console.c takes its place.
_NEWER = "Console_md.c"
# The most specific comes first.
_SYSTEMS = ("linux", "unix", "share")
_FLAGS = ("-O2", "-fPIC", "-ffunction-sections", "-fdata-sections", "-D_GNU_SOURCE")
_JDK_FLAGS = ("-w", "-fno-strict-aliasing", "-DSTATIC_BUILD", "-DLINUX", "-D_LITTLE_ENDIAN", "-D_LARGEFILE64_SOURCE")


def libraries_key(toolchain: GraalToolchain) -> str:
    return digest(toolchain.identity, Path(__file__), *sorted(_SUPPORT.rglob("*.[ch]")))


def write_headers(toolchain: GraalToolchain, builder_jar: Path, libraries: Path) -> None:
    """The builder compiles these to learn the layout of structures, even for an analysis."""

    def write_features(processor: str, target: Path) -> None:
        # A Java interface names each field.
        interface = f"com.oracle.svm.core.{processor}.{_PROCESSORS[processor]}LibCHelper$CPUFeatures"
        text = output_of(process.run([toolchain.java.with_name("javap"), "-cp", builder_jar, interface]))
        fields = "".join(f"  char {name};\n" for name in re.findall(r"boolean (\w+)\(\)", text))
        target.write_text(f"typedef struct {{\n{fields}}} CPUFeatures;\n")

    def write_locale(target: Path) -> None:
        shutil.copyfile(_SUPPORT / _LOCALE, target)

    headers = BuildCache(libraries, "include")
    headers.made(_LOCALE, write_locale)
    for name in _PROCESSORS:
        headers.made(f"{name}cpufeatures.h", partial(write_features, name))


def build_libraries(toolchain: GraalToolchain, libraries: Path, build_cache: BuildCache) -> None:
    """Two are ours, in place of the builder's and the JVM's. The JDK's are built from OpenJDK's source."""
    ours, made = (
        [*_FLAGS, *WARNINGS, f"-I{libraries / 'include'}", *_jni_includes(toolchain)],
        BuildCache(libraries, "."),
    )
    for name in ("libchelper", "jvm"):
        made.made(f"lib{name}.a", partial(_archive, build_cache, files_in(_SUPPORT / name, suffixes=[".c"]), ours))
    for name in _JDK_LIBRARIES:
        made.made(f"lib{name}.a", partial(_build_jdk, toolchain, build_cache, name))


def _build_jdk(toolchain: GraalToolchain, build_cache: BuildCache, name: str, target: Path) -> None:
    top = fetched(build_cache.folder, **_OPENJDK) / "src"
    roots = [top / "java.base" / system / "native" for system in _SYSTEMS]
    own = [
        path
        for root in roots
        for path in sorted((root / f"lib{name}").rglob("*.[ch]"))
        if "zlib" not in path.parts[-2:]
    ]
    sources = list({path.name: path for path in reversed(own) if path.suffix == ".c" and path.name != _NEWER}.values())
    shared = [root / folder for root in roots for folder in ("libjava", "libnet", "include")]
    folders = [*dict.fromkeys(path.parent for path in own), *shared, *top.glob("hotspot/**/include")]
    defined = {"LIBRARY_NAME": name, "ARCHPROPNAME": '"amd64"', "VERSION_STRING": f'"{toolchain.java_version}"'}
    with tempfile.TemporaryDirectory(prefix="forkwise-") as headers:
        _write_jni_headers(toolchain, own, Path(headers))
        includes = [f"-I{folder}" for folder in (headers, *folders)]
        flags = [*_FLAGS, *_JDK_FLAGS, *(f"-D{key}={value}" for key, value in defined.items()), *includes]
        _archive(build_cache, sources, [*flags, *_jni_includes(toolchain)], target)


def _write_jni_headers(toolchain: GraalToolchain, files: Sequence[Path], folder: Path) -> None:
    """Those that these files include. They come from the Java sources of the JDK that is in use."""
    text = "".join(path.read_text(errors="replace") for path in files)
    # The header of a nested class continues the name of its file.
    wanted = set(re.findall(r'#include [<"]((?:java|jdk|sun)_[a-z_]+_[A-Z][A-Za-z0-9]*)\w*\.h', text))
    try:
        with zipfile.ZipFile(toolchain.home / "lib" / "src.zip") as archive:
            names = {f"java.base/{name.replace('_', '/')}.java" for name in wanted} & set(archive.namelist())
            sources = [archive.extract(name, folder) for name in sorted(names)]
    except (OSError, zipfile.BadZipFile) as error:
        raise ToolchainError(f"linking an image needs the JDK's sources: {error}. Unset GRAALVM_HOME.") from error
    patch = f"--patch-module=java.base={folder / 'java.base'}"
    output_of(plugin.javac(toolchain, "-nowarn", patch, "-h", folder, "-d", folder / "classes", *sources))


def _jni_includes(toolchain: GraalToolchain) -> list[str]:
    return [f"-I{toolchain.home / folder}" for folder in ("include", "include/linux")]


def _archive(build_cache: BuildCache, sources: Sequence[Path], flags: Sequence[str], target: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch, build_cache.cores.one():
        output_of(process.run(["gcc", "-c", *flags, *sources], cwd=Path(scratch)))
        output_of(process.run(["ar", "rcsD", target, *sorted(Path(scratch).iterdir())]))


def output_of(finished: process.Finished) -> str:
    if not finished.ok:
        raise ToolchainError(
            f"cannot install the Native Image builder: a tool {finished.ending()}.{finished.excerpt()}\n"
            "  It needs gcc and the headers of zlib (on Debian, the packages gcc and zlib1g-dev)."
        )
    return finished.output
