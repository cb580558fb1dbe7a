"""Installs the builder: its jars, the headers that are not published with them, and our feature."""

import functools
import re
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path

from compilers.errors import ToolchainError
from compilers.graal import plugin
from compilers.graal.image.libraries import libraries_key, output_of, write_headers
from compilers.graal.releases import NEWEST
from compilers.graal.toolchain import GraalToolchain, fetched
from compilers.native import BuildCache, digest, files_in
from timing import process

# In Graal's groups, and of the compiler's version.
_JARS = {
    "nativeimage:svm": "283f4d24bbb1634772ed4bf01b456b4e04dd74889dcdb38c4f29f825f530428c",
    "nativeimage:pointsto": "117d728ed5cbd118916dff3d699097425dfbd6a2e3d3861c152cdb022e188240",
    "nativeimage:objectfile": "e52dc4f55ce27cc34c07f86d1fd1f380a9e2619cf41343ae13fffab4f7bfe261",
    "nativeimage:native-image-base": "b0312ea07d22ff4aca5ba751cd05d93c8879fc7f98599ab47975431ee9d9e33f",
    "nativeimage:svm-configure": "14f00d18323ea391808f1e8982dfaabd7f82083df1bd22f11cdd37203dfb156f",
    "nativeimage:svm-capnproto-runtime": "a39c960e80eb476793c9822c716e6c32a2f2a18987abadb54ce7a0fe9c583aab",
    "espresso:espresso-svm": "e0327ad8d966e192722de10d0d50a8fdce0c13901f5c226ebd1e6cb2c76e7648",
    "sdk:nativeimage": "ab30dea76d42dd78f1755faa062af0f0b853df2b3aaac92a0f912e7eebec3971",
    "sdk:nativeimage-libgraal": "df2b91706efdf0f6fadd026f530351daabca7973ab904de98b9ecb18a923f01d",
}
_HERE = Path(__file__).parent
_PATCH = _HERE / "ProgressReporterCHelper.java"
_SHARED = [plugin.SOURCES / f"{name}.java" for name in ("Adviser", "Call", "Network", "Server", "Settings")]
_SOURCES = [*files_in(_HERE / "feature", suffixes=[".java"]), *_SHARED]
BUILDER = "org.graalvm.nativeimage.builder"
_POINTS_TO = "org.graalvm.nativeimage.pointsto"
_MODULES = (BUILDER, _POINTS_TO, *(f"org.graalvm.nativeimage.{name}" for name in ("base", "configure", "objectfile")))
# The builder reaches into these.
_JDK_MODULES = ("java.base", plugin.JVMCI, "java.management", "jdk.management", "jdk.jfr")


@dataclass(frozen=True)
class Installation:
    """`modules` is a file of the JVM's arguments that load the builder, and `libraries` holds `include/`."""

    toolchain: GraalToolchain
    build_cache: BuildCache
    modules: Path
    libraries: Path
    feature: Path


def code_key() -> str:
    return digest(
        *_SOURCES, *files_in(_HERE, suffixes=[".py", ".java"]), *sorted(_HERE.rglob("*.[ch]")), plugin.calls_text()
    )


def install(toolchain: GraalToolchain, build_cache: BuildCache) -> Installation:
    """The static libraries are built when an image is first linked."""
    if toolchain.release is not NEWEST:
        raise ToolchainError(
            f"the Native Image builder needs a JDK {NEWEST.java}, and not {toolchain.name}."
            " Unset GRAALVM_HOME and FORKWISE_GRAAL to have one installed."
        )
    if not shutil.which("gcc"):
        raise ToolchainError("the Native Image builder needs gcc on the PATH. On Debian, install the package gcc.")
    wanted = {f"org.graalvm.{name}:{toolchain.version}": sha256 for name, sha256 in _JARS.items()}
    jars = fetched(build_cache.folder, maven=wanted)
    key = digest(toolchain.identity, str(jars), code_key())
    paths = [*toolchain.graal_flags, f"--module-path={jars}"]

    @functools.cache
    def exports() -> list[str]:
        ours = _exports(toolchain, paths, (BUILDER, _POINTS_TO, NEWEST.module, plugin.JVMCI), "ALL-UNNAMED")
        return [*_exports(toolchain, paths, _JDK_MODULES, ",".join((*_MODULES, NEWEST.module))), *ours]

    def write_patch(target: Path) -> None:
        with zipfile.ZipFile(target, "w") as jar:
            plugin.compile_into(jar, toolchain, build_cache, {_PATCH.name: _PATCH.read_text()}, [])

    patch = build_cache.made(f"image-patch-{key}.jar", write_patch)

    def write_modules(target: Path) -> None:
        words = [*paths, f"--patch-module={BUILDER}={patch}", *exports()]
        words += [f"--add-opens={BUILDER}/com.oracle.svm.hosted=ALL-UNNAMED"]
        target.write_text("\n".join('"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"' for word in words))

    def write_feature(target: Path) -> None:
        with zipfile.ZipFile(target, "w") as jar:
            jar.writestr(f"{plugin.MODULE}/calls.txt", plugin.calls_text())
            # The builder's modules name others that it does not need here.
            options = [*paths, f"--add-modules={BUILDER},{plugin.JVMCI}", "-Xlint:-module", *exports()]
            plugin.compile_into(jar, toolchain, build_cache, {s.name: s.read_text() for s in _SOURCES}, options)

    modules = build_cache.made(f"image-{key}.args", write_modules)
    feature = build_cache.made(f"forkwise-image-{key}.jar", write_feature)
    libraries = build_cache.folder / "toolchains" / f"image-{libraries_key(toolchain)}"
    write_headers(toolchain, jars / "svm.jar", libraries)
    return Installation(toolchain, build_cache, modules, libraries, feature)


def peak_tool(build_cache: BuildCache) -> Path:
    """What measures a run's own peak memory. Java needs no clang, so gcc builds it."""
    source = _HERE.parents[1] / "timer" / "peak.c"

    def build(target: Path) -> None:
        build_cache.run(["gcc", "-O2", source, "-o", target], "build the tool that measures memory")

    return build_cache.made(f"peak-gcc-{digest(source)}", build)


def _exports(toolchain: GraalToolchain, paths: list[str], modules: tuple[str, ...], to: str) -> list[str]:
    """For all concealed packages of these modules."""
    found = []
    for module in modules:
        text = output_of(process.run([toolchain.java, *paths, "--describe-module", module]))
        packages = re.findall(r"^(?:contains|qualified exports|qualified opens) (\S+)", text, re.MULTILINE)
        found += [f"--add-exports={module}/{package}={to}" for package in sorted(set(packages))]
    return found
