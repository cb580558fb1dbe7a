"""Makes the flags that a set of choices stands for, and the archive of classes that they need."""

import math
import os
import re
import shutil
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from compilers import parts
from compilers.bench import Bench
from compilers.builder import Builder, Built, Counts, Description, Rebuilt
from compilers.graal.builds import JavaBuild
from compilers.jvm import delivery, launching, options
from compilers.jvm.delivery import ARCHIVE, FLAGS, PREPARE, Beside, Flag
from compilers.jvm.graal import Graal
from compilers.jvm.toolchain import Jdk, listed, own_flags, shaping
from compilers.native import digest, numbered_folders
from compilers.subject import Subject
from compilers.tuner import Files, Wishes
from corpus.errors import ProgramError
from learning.tuning.space import Choices
from timing import process
from warehouse.files import key_of

_CLASSES, _COLLECTIONS = "classes", "collections"
_PAUSE = re.compile(r"Pause .* ([\d.]+)ms$", re.MULTILINE)


@dataclass(frozen=True)
class Recipe:
    """`dump` writes the archive, which `has_program`'s classes or only the JDK's. `files` go beside the flags."""

    flags: Sequence[Flag]
    dump: Sequence[Flag]
    has_program: bool
    files: Mapping[str, Path]


@dataclass(frozen=True, kw_only=True)
class JvmBuilt(Built):
    recipe: Recipe


def own_build(jdk: Jdk, states: Mapping[str, str]) -> dict[str, Any]:
    return {
        "level": None,
        "lto": False,
        "pgo": False,
        "jdk": jdk.name,
        "collector": options.collector_of(states),
    }


class JvmBuilder(Builder[JvmBuilt]):
    def __init__(
        self, subject: Subject[Any], jdk: Jdk, build: JavaBuild, graal: Graal | None, wishes: Wishes, cleanup: ExitStack
    ) -> None:
        self._jdk, self._build, self._graal, self._manifest = jdk, build, graal, build.manifest
        self._new_folder, self._dumping = numbered_folders(build.folder.parent), threading.Lock()
        self._own = own_flags(build.manifest.build.jvm_flags, build.tree.root)
        with subject.timer.cores.all():
            states = listed(jdk, self._own)
            super().__init__(options.offered(jdk, wishes.opted_in, self._own, states), own_build(jdk, states))
        self._leave_out_what_cannot_apply()
        files = (file for path in (build.folder, *build.libraries()) for file in (path, *sorted(path.rglob("*"))))
        self._code = [file for file in files if file.is_file()]
        self.plain = replace(self._made(Recipe(self._own, (), False, {})), is_plain=True)
        # A JVM sizes its heap and chooses its collector by the processors that it finds.
        self.bench = Bench(subject, self.plain.exe, build.tree, cleanup, has_threads=True)
        if not states:
            raise ProgramError(f"{self._manifest.path}: {jdk.java} does not list its flags under [build] jvm_flags.")

    def _leave_out_what_cannot_apply(self) -> None:
        if not self._graal:
            self.offered.pop(options.JIT, None)
        if self._manifest.run.calls:
            self.offered.pop(options.SHARING, None)
        is_jars = not self._manifest.build.sources and all(path.is_file() for path in self._build.libraries())
        if sharing := self.offered.get(options.SHARING):
            values = {value: setting for value, setting in sharing.values.items() if (value == "program") == is_jars}
            self.offered[options.SHARING] = replace(sharing, values=values)

    def build(self, choices: Choices, *, whole: bool) -> JvmBuilt:
        return self._made(self._recipe(choices)) if choices else self.plain

    def discard(self, built: JvmBuilt) -> None:
        if built is not self.plain:
            shutil.rmtree(built.exe.parent, ignore_errors=True)

    def profile(self, choices: Choices) -> Path:
        """The classes that the training workloads load."""
        return self._observed() / _CLASSES

    def counts(self, profile: Path) -> Counts:
        return {(line.split()[0], ""): 1 for line in profile.read_text().splitlines() if line[:1] not in "#@"}

    def describe(self, built: JvmBuilt, choices: Choices) -> Description:
        observed, finished = self._observed(), self.bench.reference["train"].finished
        pauses = [
            float(ms) / 1000 for log in observed.glob(f"{_COLLECTIONS}*") for ms in _PAUSE.findall(log.read_text())
        ]
        features = {
            "steady": float(bool(self._manifest.run.calls)),
            "seconds": math.log(finished.wall_seconds),
            "busy_cores": finished.cpu_seconds / finished.wall_seconds,
            "working_set": math.log1p(finished.peak_bytes),
            "classes": math.log1p(len(self.counts(observed / _CLASSES)) / finished.wall_seconds),
            "collections": math.log1p(len(pauses) / finished.wall_seconds),
            "paused_share": math.sqrt(sum(pauses) / finished.wall_seconds),
        }
        return Description(features, "none", [], built.seconds)

    def code_digest(self) -> str:
        return digest(*self._code)

    def deliver(self, built: JvmBuilt, folder: Path) -> Files:
        recipe, texts = built.recipe, {FLAGS: delivery.argument_file(built.recipe.flags, folder)}
        for name, path in recipe.files.items():
            parts.place(path, folder / name, copies=True)
        if not recipe.files:
            return Files(texts, finish=lambda: (folder / ARCHIVE).unlink(missing_ok=True))
        root, home = self._build.tree.root, self._manifest.path.parent
        jars = [
            home / os.path.relpath(jar, root) if jar.is_relative_to(self._build.tree.top) else jar
            for jar in self._build.libraries()
        ]
        from_folder = [os.path.relpath(jar, folder.resolve()) for jar in jars] if recipe.has_program else None
        texts[PREPARE] = delivery.prepare_script(recipe.flags, recipe.dump, from_folder)
        # Jars from [source] are only in Forkwise's own copy.
        class_path = [] if all(jar.exists() for jar in jars) else [launching.class_path(self._build)]
        return Files(texts, parts.named_in(texts[PREPARE], folder), finish=lambda: self._prepare(folder, class_path))

    def built_by(self, folder: Path, choices: Mapping[str, str]) -> Rebuilt:
        copy = shutil.copytree(folder, self._new_folder(), dirs_exist_ok=True)
        if (copy / PREPARE).exists():
            self._prepare(copy, [launching.class_path(self._build)])
        return Rebuilt(launching.write_script(self._jdk, self._build, [f"@{copy / FLAGS}"], copy / "program"))

    def _prepare(self, folder: Path, words: Sequence[str]) -> None:
        self._checked(["sh", folder / PREPARE, *words], f"{folder / PREPARE}")

    def _checked(self, command: Sequence[str | Path], what: str) -> None:
        with self.bench.subject.timer.cores.all():
            finished = process.run(command, cwd=self._build.tree.root, env={"JAVA_HOME": str(self._jdk.home)})
        if not finished.ok:
            raise ProgramError(f"{self._manifest.path}: {what} {finished.ending()}:{finished.excerpt()}")

    def _recipe(self, choices: Choices) -> Recipe:
        settings, chosen = self.settings(choices).values(), dict(choices)
        flags: list[Flag] = [*delivery.QUIET, *self._own, *(flag for setting in settings for flag in setting.flags)]
        if self._graal and options.JIT in chosen:
            return Recipe([*flags, *self._graal.flags], (), False, self._graal.files)
        if options.SHARING not in chosen:
            return Recipe(flags, (), False, {})
        name = f"profile-{digest(classes := self.profile(choices))}.classes"
        dump = delivery.dumping(
            [*shaping(self._own), *(flag for s in settings if s.own_profile for flag in s.flags)], name
        )
        flags.append(Beside("-XX:SharedArchiveFile=", ARCHIVE))
        return Recipe(flags, dump, chosen[options.SHARING] == "program", {name: classes})

    def _made(self, recipe: Recipe) -> JvmBuilt:
        started, folder = time.monotonic(), self._new_folder()
        for name, path in {**recipe.files, **({ARCHIVE: self._archive(recipe)} if recipe.dump else {})}.items():
            parts.place(path, folder / name, copies=False)
        (folder / FLAGS).write_text(delivery.argument_file(recipe.flags, folder))
        return JvmBuilt(
            recipe=recipe,
            exe=launching.write_script(self._jdk, self._build, [f"@{folder / FLAGS}"], folder / "program"),
            binary=digest(repr([recipe.flags, recipe.has_program])),
            code_bytes=max(1, sum(path.stat().st_size for path in self._code)),
            seconds=time.monotonic() - started,
            env={},
        )

    def _archive(self, recipe: Recipe) -> Path:
        folder = self._build.folder.parent / f"archive-{digest(repr([recipe.dump, recipe.has_program]))}"
        with self._dumping:
            if not (done := folder / "done").exists():
                folder.mkdir(exist_ok=True)
                for name, path in recipe.files.items():
                    parts.place(path, folder / name, copies=False)
                (folder / FLAGS).write_text(delivery.argument_file(recipe.dump, folder))
                jars = launching.class_path(self._build) if recipe.has_program else ""
                self._checked([self._jdk.java, f"@{folder / FLAGS}", "-cp", jars], "writing the archive of classes")
                done.touch()
        return folder / ARCHIVE

    def _observed(self) -> Path:
        """A folder with what the JVMs of a training run logged."""

        def observe(kept: Path) -> None:
            # Each JVM of the run writes files of its own.
            logs = f'-XX:DumpLoadedClassList="$FORKWISE_LOGS/{_CLASSES}-$$"'
            logs += f' -Xlog:gc:file="$FORKWISE_LOGS/{_COLLECTIONS}-$$"'
            script = launching.write_script(self._jdk, self._build, [*self._own, "@LOGS@"], kept / "program")
            folder = self._new_folder()
            script.write_text(script.read_text().replace("@LOGS@", logs, 1))
            self._count(script, {"FORKWISE_LOGS": str(folder)})
            lists = sorted(folder.glob(f"{_CLASSES}-*"))
            lines = (re.sub(r" id: \d+$", "", line) for path in lists for line in path.read_text().splitlines())
            # Classes of other loaders are numbered, and cannot be merged.
            (kept / _CLASSES).write_text(
                "".join(f"{line}\n" for line in dict.fromkeys(lines) if " source: " not in line)
            )
            for log in folder.glob(f"{_COLLECTIONS}-*"):
                shutil.move(log, kept)
            script.unlink()

        return self.bench.subject.store.artefacts.ensure(
            "profiles", key_of(self.bench.program.key, self._jdk.identity), observe
        )
