"""Installs the builder: its jars, the headers that are not published with them, and our feature."""

import functools
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

from compilers.errors import ToolchainError
from compilers.graal import plugin
from compilers.graal.releases import NEWEST
from compilers.graal.toolchain import GraalToolchain, maven_jars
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
_POINTS_TO, _JVMCI = "org.graalvm.nativeimage.pointsto", "jdk.internal.vm.ci"
_MODULES = (BUILDER, _POINTS_TO, *(f"org.graalvm.nativeimage.{name}" for name in ("base", "configure", "objectfile")))
# The builder reaches into these.
_JDK_MODULES = ("java.base", _JVMCI, "java.management", "jdk.management", "jdk.jfr")
_PROCESSORS = {"amd64": "AMD64", "aarch64": "AArch64", "riscv64": "RISCV64"}


@dataclass(frozen=True)
class Installation:
    """`modules` is a file of the JVM's arguments that load the builder, and `libraries` holds `include/`."""

    toolchain: GraalToolchain
    modules: Path
    libraries: Path
    feature: Path


def code_key() -> str:
    return digest(*_SOURCES, *files_in(_HERE, _HERE / "include", suffixes=[".py", ".h", ".java"]), plugin.calls_text())


def install(toolchain: GraalToolchain, build_cache: BuildCache) -> Installation:
    if toolchain.release is not NEWEST:
        raise ToolchainError(
            f"the Native Image builder needs a JDK {NEWEST.java}, and not {toolchain.name}."
            " Unset GRAALVM_HOME and FORKWISE_GRAAL to have one installed."
        )
    wanted = {f"org.graalvm.{name}:{toolchain.version}": sha256 for name, sha256 in _JARS.items()}
    jars, key = maven_jars(wanted, build_cache.folder), digest(toolchain.identity, str(toolchain.jars), code_key())
    paths = [*toolchain.graal_flags, f"--module-path={jars}"]

    @functools.cache
    def exports() -> list[str]:
        ours = _exports(toolchain, paths, (BUILDER, _POINTS_TO, NEWEST.module, _JVMCI), "ALL-UNNAMED")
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
            options = [*paths, f"--add-modules={BUILDER},{_JVMCI}", "-Xlint:-module", *exports()]
            plugin.compile_into(jar, toolchain, build_cache, {s.name: s.read_text() for s in _SOURCES}, options)

    modules = build_cache.made(f"image-{key}.args", write_modules)
    feature = build_cache.made(f"forkwise-image-{key}.jar", write_feature)
    headers = {"svm_locale.h": (_HERE / "include" / "svm_locale.h").read_text} | {
        f"{name}cpufeatures.h": functools.partial(_features_header, toolchain, jars, name) for name in _PROCESSORS
    }
    libraries = BuildCache(build_cache.folder / "toolchains" / f"image-{key}", "include")
    for name, text in headers.items():
        libraries.made(name, lambda target, text=text: target.write_text(text()))  # type: ignore[misc]
    return Installation(toolchain, modules, libraries.folder, feature)


def _exports(toolchain: GraalToolchain, paths: list[str], modules: tuple[str, ...], to: str) -> list[str]:
    """For all concealed packages of these modules."""
    found = []
    for module in modules:
        text = _output(toolchain.java, *paths, "--describe-module", module)
        packages = re.findall(r"^(?:contains|qualified exports|qualified opens) (\S+)", text, re.MULTILINE)
        found += [f"--add-exports={module}/{package}={to}" for package in sorted(set(packages))]
    return found


def _features_header(toolchain: GraalToolchain, jars: Path, processor: str) -> str:
    """The structure in which an image keeps its processor's features. A Java interface names each field."""
    interface = f"com.oracle.svm.core.{processor}.{_PROCESSORS[processor]}LibCHelper$CPUFeatures"
    text = _output(toolchain.java.with_name("javap"), "-cp", jars / "svm.jar", interface)
    fields = "".join(f"  char {name};\n" for name in re.findall(r"boolean (\w+)\(\)", text))
    return f"typedef struct {{\n{fields}}} CPUFeatures;\n"


def _output(*command: str | Path) -> str:
    if not (finished := process.run(command)).ok:
        raise ToolchainError(
            f"cannot install the Native Image builder: {command[0]} {finished.ending()}.{finished.excerpt()}"
        )
    return finished.output
