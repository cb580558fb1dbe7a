"""Starts a Java program on the user's JDK with a file of flags."""

import shlex
import zipfile
from collections.abc import Sequence
from pathlib import Path

from compilers.graal import plugin
from compilers.graal.builds import JavaBuild
from compilers.jvm.toolchain import Jdk
from compilers.native import digest, shared_cache

_LAUNCHER = [plugin.SOURCES / f"{name}.java" for name in ("Launcher", "SteadyState", "Turns", "Compiled")]
# A collector's work falls into few calls, so none of them may be dropped as an outlier.
_EVERY_CALL = "-Dforkwise.mean=true"


def launcher_jar(jdk: Jdk) -> Path:
    """The part of the Graal plug-in that calls main many times."""

    def build(target: Path) -> None:
        with zipfile.ZipFile(target, "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", plugin.JAR_MANIFEST)
            plugin.compile_into(jar, jdk, shared_cache(), {path.name: path.read_text() for path in _LAUNCHER}, [])

    return shared_cache().made(f"forkwise-launcher-{digest(jdk.identity, *_LAUNCHER)}.jar", build)


def write_script(jdk: Jdk, build: JavaBuild, flags: Sequence[str], target: Path) -> Path:
    """An executable that stands for the program. The flags include the manifest's own."""
    stated, jars = build.manifest.build, build.libraries()
    if build.manifest.run.calls:
        # Graal's flags put the plug-in in this jar's place.
        flags = [*plugin.module_flags(launcher_jar(jdk)), _EVERY_CALL, *flags]
    # Only -jar heeds what else a jar's manifest says.
    is_jar = len(jars) == 1 and not (stated.main or stated.sources or build.manifest.run.calls)
    program = ["-jar", str(jars[0])] if is_jar else build.program_words(class_path=class_path(build))
    target.write_text(f'#!/bin/sh\nexec {shlex.join([str(jdk.java), *flags, *program])} "$@"\n')
    target.chmod(0o755)
    return target


def class_path(build: JavaBuild) -> str:
    """An archive of classes cannot have a folder on it."""
    whole = build.class_path()
    return whole if build.manifest.build.sources else whole.partition(":")[2]
