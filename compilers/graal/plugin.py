"""Builds the plug-in's jar, and gives the JVM flags that load it."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from compilers.errors import ToolchainError
from compilers.graal.calls import CALL_FEATURES, NODE_TYPES
from compilers.graal.features import loop_features
from compilers.graal.releases import NEWEST, Release
from compilers.graal.toolchain import AnyJdk, GraalToolchain
from compilers.native import BuildCache, digest, files_in
from timing import process

MODULE = "forkwise"
JAR_MANIFEST = f"Manifest-Version: 1.0\nAutomatic-Module-Name: {MODULE}\n"
SOURCES = Path(__file__).parent / "plugin" / MODULE
WARNINGS = ("-Xlint:all", "-Werror")
# A stock JDK needs it before any flag about JVMCI.
UNLOCK = "-XX:+UnlockExperimentalVMOptions"
# The compiler that the tools' own JVM would use takes longer to start than they run.
QUICK_JVM = (UNLOCK, "-XX:-UseJVMCICompiler", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData")
_GRAAL, JVMCI = f"{NEWEST.module}.", "jdk.internal.vm.ci"
# Types of these packages are used without being named.
_IMPLIED = tuple(_GRAAL + name for name in ("debug", "core.common.cfg", "core.common.util", "graph.iterators"))
_SERVICES = {
    "jdk.vm.ci.services.JVMCIServiceLocator": "Locator",
    f"{_GRAAL}hotspot.CompilerConfigurationFactory": "Configuration",
}


def code_key() -> str:
    sources = *files_in(SOURCES, suffixes=[".java"]), Path(__file__).with_name("releases.py")
    return digest(*sources, *loop_features(), calls_text(), *_IMPLIED)


def calls_text() -> str:
    """What Call.java reads from its jar."""
    return "\n".join(map(" ".join, (CALL_FEATURES, NODE_TYPES)))


def plugin_jar(toolchain: GraalToolchain, build_cache: BuildCache) -> Path:
    """Without models, so it forks or leaves every decision to Graal."""
    release = toolchain.release

    def build(target: Path) -> None:
        with zipfile.ZipFile(target, "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", JAR_MANIFEST)
            jar.writestr(f"{MODULE}/features.txt", "\n".join(loop_features()))
            jar.writestr(f"{MODULE}/calls.txt", calls_text())
            for service, provider in _SERVICES.items():
                jar.writestr(f"META-INF/services/{release.ported(service)}", f"{MODULE}.{provider}\n")
            sources = {path.name: release.ported(path.read_text()) for path in files_in(SOURCES, suffixes=[".java"])}
            modules = *toolchain.graal_flags, f"--add-modules={release.module},{JVMCI}"
            compile_into(jar, toolchain, build_cache, sources, [*modules, *_exports(release, "ALL-UNNAMED")])

    return build_cache.made(f"forkwise-graal-{digest(toolchain.identity, code_key())}.jar", build)


def extend_jar(
    toolchain: GraalToolchain, build_cache: BuildCache, plain: Path, sources: Mapping[str, str], target: Path
) -> None:
    """Write a plug-in with more classes, from the text of each file."""
    shutil.copyfile(plain, target)
    with zipfile.ZipFile(target, "a") as jar:
        compile_into(jar, toolchain, build_cache, sources, ["-cp", str(plain)])


def module_flags(jar: Path) -> list[str]:
    """Enough for its launcher, but not to compile through it."""
    return [f"--module-path={jar}", f"--add-modules={MODULE}"]


def jvm_flags(toolchain: GraalToolchain, build_cache: BuildCache, jar: Path) -> list[str]:
    """With these the JVM either compiles through the plug-in or stops with an error."""
    release = toolchain.release
    exports = "\n".join([*_exports(release, MODULE), f"--add-exports=java.base/jdk.internal.misc={release.module}"])

    def write(target: Path) -> None:
        target.write_text(exports)

    listed = build_cache.made(f"exports-{digest(exports)}.args", write)
    # The native build of Graal cannot load Java classes.
    switches = [UNLOCK, "-XX:+EnableJVMCI", "-XX:+UseJVMCICompiler", "-XX:-UseJVMCINativeLibrary", "-XX:+EagerJVMCI"]
    return [*module_flags(jar), f"@{listed}", *toolchain.graal_flags, *switches, f"-Djvmci.Compiler={MODULE}"]


def forking_flags(toolchain: GraalToolchain, *, methods: str = "", settle: int = 0) -> list[str]:
    """Sites are known by their place in the bytecode, which Graal keeps only on request."""
    settings = {"fork": "true", "methods": methods, "settle": settle}
    chosen = [f"-Dforkwise.{name}={value}" for name, value in settings.items() if value]
    return [*chosen, toolchain.release.option("TrackNodeSourcePosition", "true")]


def javac(toolchain: AnyJdk, *words: str | Path, cwd: Path | None = None) -> process.Finished:
    options = [*(f"-J{flag}" for flag in QUICK_JVM), "-encoding", "UTF-8", "-g", "-proc:none"]
    return process.run([toolchain.javac, *options, *words], cwd=cwd)


def _exports(release: Release, to: str) -> list[str]:
    """Graal's packages are concealed. Those that the sources import are opened."""
    text = "".join(path.read_text() for path in files_in(SOURCES, suffixes=[".java"]))
    packages = {*re.findall(r"^import (?:static )?([a-z0-9.]+)\.[A-Z]", text, re.MULTILINE), *_IMPLIED}
    owners = {_GRAAL: release.module, "jdk.vm.ci.": JVMCI, "jdk.internal.misc": "java.base"}
    return [
        f"--add-exports={module}/{release.ported(package)}={to}"
        for package in sorted(packages)
        for prefix, module in owners.items()
        if package.startswith(prefix)
    ]


def compile_into(
    jar: zipfile.ZipFile,
    toolchain: AnyJdk,
    build_cache: BuildCache,
    sources: Mapping[str, str],
    options: Sequence[str],
) -> None:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as classes, build_cache.cores.one():
        for name, text in sources.items():
            Path(classes, name).write_text(text)
        files = [Path(classes, name) for name in sources]
        # Linking a string concatenation at run time would add to every start of the JVM.
        finished = javac(toolchain, *WARNINGS, "-XDstringConcat=inline", *options, "-d", classes, *files)
        if not finished.ok:
            raise ToolchainError(
                f"cannot build the Graal plug-in: javac {finished.ending()}.{finished.excerpt()}\n"
                "  Unset GRAALVM_HOME to have a JDK installed that is known to work."
            )
        for path in sorted(Path(classes).rglob("*.class")):
            jar.write(path, path.relative_to(classes))
