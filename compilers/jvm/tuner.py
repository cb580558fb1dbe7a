"""Tuning the flags of the user's own JVM."""

import functools
import os
import shlex
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compilers.errors import ToolchainError
from compilers.graal.builds import JavaBuild
from compilers.jvm import delivery, launching, options, toolchain
from compilers.jvm.delivery import ARCHIVE, FLAGS, PREPARE
from compilers.jvm.graal import Graal, graal_on
from compilers.jvm.toolchain import Jdk
from compilers.native import digest
from compilers.tuner import Files, FirstBuild, Tuner
from corpus.manifest import Manifest

if TYPE_CHECKING:
    from compilers.jvm.builder import JvmBuilder
    from compilers.subject import Subject

_USUAL = {"time": {options.COLLECTOR: "serial", "young": "32", options.SHARING: "program"}}
# Graal first has to compile itself, and the concurrent collectors trade speed for short pauses.
_BELIEFS = {"jit=graal": (-0.2, 0.15), "collector=z": (-0.15, 0.1), "collector=shenandoah": (-0.1, 0.1)}


class JvmTuner(Tuner):
    name, family, most_memory = "jvm", "JDK", 1.0
    options, usual, beliefs = options.OPTIONS, _USUAL, _BELIEFS
    file_names = (FLAGS, PREPARE)
    ignore_rules = ("!*.jar", "!profile-*.classes", ARCHIVE)

    @property
    def toolchain(self) -> Jdk:
        return toolchain.find()

    @functools.cached_property
    def _graal(self) -> Graal | ToolchainError | None:
        heuristics = self.options[options.JIT].values["graal"].models
        if options.JIT in self.wishes.without or not (models := self.wishes.policy("graal", heuristics)):
            return None
        try:
            return graal_on(self.toolchain, models)
        except ToolchainError as error:
            return error

    def prepare(self, *, forks: bool) -> None:
        _ = self.toolchain, self._graal
        if self.manifest.run.calls:
            launching.launcher_jar(self.toolchain)

    def _classes(self, subject: "Subject[Any]", scratch: Path) -> JavaBuild:
        (folder := scratch / "classes").mkdir()
        (build := JavaBuild(self.toolchain, self.manifest, subject.tree, folder)).make(subject.timer.cores)
        return build

    def first_build(self, subject: "Subject[Any]", folder: Path) -> FirstBuild:
        from compilers.jvm.builder import own_build

        started, jdk, flags = time.monotonic(), self.toolchain, self.manifest.build.jvm_flags
        build = self._classes(subject, folder)

        def script(stated: Manifest) -> Path:
            return launching.write_script(jdk, replace(build, manifest=stated), flags, folder / "program")

        own = own_build(jdk, toolchain.listed(jdk, flags))
        return FirstBuild(subject.timer.cores, build.tree, script, own, time.monotonic() - started)

    def builder(self, subject: "Subject[Any]", cleanup: ExitStack, *, will_profile: bool = False) -> "JvmBuilder":
        from compilers.bench import scratch_folder
        from compilers.jvm.builder import JvmBuilder

        graal, classes = self._graal, self._classes(subject, scratch_folder(cleanup))
        found = JvmBuilder(
            subject, self.toolchain, classes, graal if isinstance(graal, Graal) else None, self.wishes, cleanup
        )
        if isinstance(graal, ToolchainError):
            found.warnings.append(f"Graal is left out: {graal}")
        return found

    def plain_files(self, subject: "Subject[Any]", folder: Path) -> Files:
        flags = toolchain.own_flags(self.manifest.build.jvm_flags, subject.tree.root)
        return Files({FLAGS: delivery.argument_file(flags, folder)})

    def about(self) -> dict[str, Any]:
        stated = self.manifest.build
        return {"java": str(self.toolchain.java), "class_path": list(stated.class_path), "main": stated.main}

    @classmethod
    def usage(cls, result: Mapping[str, Any], folder: Path) -> str:
        jars, main = result["class_path"], result["main"]
        is_jar = len(jars) == 1 and not main
        program = f"-jar {shlex.quote(jars[0])}" if is_jar else f"-cp CLASSPATH {main or 'MAIN'}"
        text = f"Run it with: java {shlex.quote(f'@{folder / FLAGS}')} {program}"
        if os.path.lexists(folder / PREPARE):
            when = "If the folder moves, or the JDK or a jar changes, first run" if is_jar else "Before that, run"
            text += f"\n{when}: {shlex.quote(str(folder / PREPARE))}{' CLASSPATH' * (not is_jar)}"
        return text

    @classmethod
    def file_hash(cls, path: Path) -> str:
        """`prepare` rewrites the paths in the flags."""
        if path.name != FLAGS:
            return super().file_hash(path)
        return digest(delivery.without_places(path.read_text(errors="replace")))[:16]


TUNER = JvmTuner
