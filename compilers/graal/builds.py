"""Compiles a Java program, and writes the scripts that start it."""

import re
import shlex
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from compilers.graal import plugin
from compilers.graal.toolchain import AnyJdk
from corpus.errors import ProgramError
from corpus.manifest import STEADY_FILE, Manifest
from corpus.units import class_path, expand
from timing.cores import Cores
from timing.tree import Tree

# The program waits for each compilation. So it gets the same profile in every run, and needs no second core.
_BATCH = ("-Xbatch", "-XX:-UsePerfData", "-XX:+DisplayVMOutputToStderr")
# Otherwise the VM compiles later while its queue is long, and Graal fills that queue with its own methods.
_FIXED_THRESHOLDS = ("-XX:Tier3LoadFeedback=100000", "-XX:Tier4LoadFeedback=100000")
# On JDK 25, a thread stops waiting for Graal when any other thread's wait ends. So the threads that clear references
# never wait.
_UNWAITED = tuple(
    f"-XX:CompileCommand=BackgroundCompilation,{name}.ref.*::*,true" for name in ("java.lang", "jdk.internal")
)
MEASURING = (plugin.UNLOCK, "-XX:CompileCommand=quiet", *_BATCH, *_UNWAITED, *_FIXED_THRESHOLDS)
# A heap that grows during a run would be timed with it.
_HEAP = ("-Xms192m", "-Xmn96m", "-XX:+AlwaysPreTouch")


@dataclass(frozen=True)
class JavaBuild:
    """The program's classes, in `folder`. They are the same whichever compiler runs them."""

    toolchain: AnyJdk
    manifest: Manifest
    tree: Tree
    folder: Path

    def make(self, cores: Cores) -> None:
        listed, excluded = (expand(self.manifest, key, self.tree.root) for key in ("sources", "exclude"))
        libraries = self.class_path()
        if files := [self.tree.root / name for name in sorted(listed - excluded)]:
            with cores.one():
                finished = plugin.javac(self.toolchain, "-cp", libraries, "-d", self.folder, *files)
            if not finished.ok:
                raise ProgramError(f"{self.manifest.path}: javac {finished.ending()}:{finished.excerpt()}")
        self.main_class()

    def class_path(self) -> str:
        entries = [str(path) for path in (self.folder, *self.libraries())]
        if broken := [entry for entry in entries if ":" in entry]:
            raise ProgramError(
                f"{self.manifest.path}: Java cannot have {broken[0]} on its class path. Avoid the colon."
            )
        return ":".join(entries)

    def main_class(self) -> str:
        """The manifest's, or else that of the first jar."""
        if self.manifest.build.main:
            return self.manifest.build.main
        try:
            with zipfile.ZipFile(self.libraries()[0]) as jar:
                # A jar's manifest folds long lines.
                text = re.sub(r"\r?\n ", "", jar.read("META-INF/MANIFEST.MF").decode(errors="replace"))
        except (OSError, KeyError, zipfile.BadZipFile):
            text = ""
        if found := re.search(r"^Main-Class: *(\w[\w.$]*)", text, re.MULTILINE):
            return found[1]
        raise ProgramError(
            f"{self.manifest.path}: {self.libraries()[0].name} is not a jar that names a Main-Class. Add [build] main."
        )

    def main_words(self, times: int = 1) -> list[str]:
        """What follows Forkwise's flags for the JVM. `times` multiplies the number of calls."""
        return [*self.manifest.build.jvm_flags, *self.program_words(self.class_path(), times)]

    def program_words(self, class_path: str, times: int = 1) -> list[str]:
        """With [run] calls, the launcher's module must be on the module path."""
        calls, regions = self.manifest.run.calls, self.manifest.run.regions
        timed = [f"-Dforkwise.regions={regions}"] if regions else []
        repeating = [*timed, f"{plugin.MODULE}.Launcher", str(calls * times), STEADY_FILE] if calls else []
        return ["-cp", class_path, *repeating, self.main_class()]

    def write_script(self, flags: Sequence[str], target: Path, times: int) -> None:
        """An executable that stands for the program in a JVM with these flags."""
        has_heap = any(flag.startswith("-Xm") or "Heap" in flag for flag in self.manifest.build.jvm_flags)
        words = [str(self.toolchain.java), *MEASURING, *(() if has_heap else _HEAP), *flags]
        target.write_text(f'#!/bin/sh\nexec {shlex.join([*words, *self.main_words(times)])} "$@"\n')
        target.chmod(0o755)

    def libraries(self) -> list[Path]:
        return class_path(self.manifest, self.tree.root)
