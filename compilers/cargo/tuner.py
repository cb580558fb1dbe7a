"""Tuning with Cargo and stable Rust."""

import functools
import re
import shlex
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compilers.cargo import options, toolchain
from compilers.cargo.builds import CargoBuild, last_crate
from compilers.cargo.recipes import CONFIG, RUSTC, Recipe
from compilers.cargo.toolchain import Rust
from compilers.errors import ToolchainError
from compilers.native import shared_cache
from compilers.options import LTO, PGO
from compilers.runtime.library import runtime_library
from compilers.tuner import Files, FirstBuild, Stage, Tuner
from corpus.manifest import CARGO_COMMAND
from learning.tuning.space import LOCAL

if TYPE_CHECKING:
    from compilers.cargo.builder import CargoBuilder
    from compilers.subject import Subject

_USUAL = {
    "time": {options.LEVEL: "3", PGO: "on", LTO: "fat", options.UNITS: "1", "selects": "stock"},
    "size": {options.LEVEL: "z", LTO: "fat", options.UNITS: "1", "panic": "abort"},
}
_STAGES = {LOCAL: Stage((options.LEVEL,), "this choice, for each of the hottest crates alone")}
_BELIEFS = {"level=s": (-0.15, 0.05), "level=z": (-0.3, 0.1)}


class CargoTuner(Tuner):
    name, family = "cargo", "rustc"
    options, stages, usual, beliefs = options.OPTIONS, _STAGES, _USUAL, _BELIEFS
    file_names = (CONFIG, RUSTC)
    ignore_rules = ("!runtime-*.a", "!profile-*.profdata")

    @functools.cached_property
    def toolchain(self) -> Rust:
        if re.search(r"\bcargo\s+\+", self.manifest.build.command or ""):
            raise ToolchainError(
                f"{self.manifest.path}: [build] command chooses a toolchain. Name that in rust-toolchain.toml instead."
            )
        return toolchain.find(self.manifest.path.parent)

    @property
    def c_compiler(self) -> Rust:
        return self.toolchain

    def prepare(self, *, forks: bool) -> None:
        runtime_library(self.toolchain, shared_cache())
        # Without one, the tuning goes on without profiles, and says why.
        with suppress(ToolchainError):
            if PGO not in self.wishes.without:
                toolchain.profdata(self.toolchain)

    def _new_build(self, subject: "Subject[Any]", scratch: Path) -> CargoBuild:
        from compilers.configured import configured

        (folder := scratch / "source").mkdir()
        plain = CargoBuild(self.toolchain, subject.timer.cores, self.manifest, subject.tree, folder=folder)
        return replace(plain, sources=configured(plain, subject.store.artefacts))

    def first_build(self, subject: "Subject[Any]", folder: Path) -> FirstBuild:
        from compilers.cargo.builder import own_build

        build, started = self._new_build(subject, folder), time.monotonic()
        build.copy_sources()
        build.make(Recipe())
        seconds, result = time.monotonic() - started, build.result_in(folder)
        own = own_build(last_crate(build.compiled.values(), result.exe))
        return FirstBuild(build.cores, result.tree, lambda stated: replace(result, manifest=stated).exe, own, seconds)

    def builder(self, subject: "Subject[Any]", cleanup: ExitStack, *, will_profile: bool = False) -> "CargoBuilder":
        from compilers.bench import scratch_folder
        from compilers.cargo.builder import CargoBuilder

        return CargoBuilder(subject, self._new_build(subject, scratch_folder(cleanup)), self.wishes, cleanup)

    def plain_files(self, subject: "Subject[Any]", folder: Path) -> Files:
        return Files(Recipe().texts())

    @classmethod
    def usage(cls, result: Mapping[str, Any], folder: Path) -> str:
        config, command = f"--config {shlex.quote(str(folder / CONFIG))}", result["command"]
        if "maturin" in command:
            return f"Build its wheel with: maturin build --release {config}"
        if command.startswith("cargo ") and not set(command) & set(";&|"):
            return f"Build it with: {command} {config}"
        return f"Build it with {config} after each cargo command, as in: {CARGO_COMMAND} {config}"


TUNER = CargoTuner
