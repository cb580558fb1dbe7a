"""What Forkwise's plugins add to Rust's PGO with fat LTO when they run in the link, on the training programs."""

import random
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.toolchains.projects import folder_of, manifest_of, names
from benchmarks.tuning import summary
from benchmarks.tuning.figures import timed
from benchmarks.tuning.programs import kept, set_up_any
from benchmarks.tuning.summary import CONTROL, USUAL
from compilers.cargo.builder import CargoBuilder
from compilers.cargo.recipes import Recipe
from compilers.llvm.options import KEEP_MOVES, OPTIONS
from compilers.llvm.recipes import Recipe as ClangRecipe
from compilers.llvm.tuner import ClangTuner
from compilers.options import LTO
from workflows.subjects import plain_subjects

_PAIRS = 24


def main() -> None:
    races = {
        name: kept(folder_of("cargo", name) / "in-link.json", partial(_race, manifest_of("cargo", name)))
        for name in names("cargo", "train")
    }
    summary.table(races, [(side, USUAL) for side in next(iter(races.values())) if side != USUAL])


def _race(manifest: Path) -> dict[str, list[float]]:
    with set_up_any(manifest) as setup, tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        cargo = setup.builds
        assert isinstance(cargo, CargoBuilder)
        clang = ClangTuner(setup.bench.program.manifest, plain_subjects().compilers, setup.tuner.wishes)
        usual = cargo.build(setup.usual(), whole=True)

        def plugin_for(option: str, value: str) -> Path:
            """As a build with clang loads it for this choice."""
            recipe = ClangRecipe(manifest.parent.name, clang.parts, [OPTIONS[option].values[value]])
            recipe.write(folder := Path(tempfile.mkdtemp(dir=scratch)), copies=True)
            (plugin,) = folder.glob("*.so")
            return plugin

        def in_link(recipe: Recipe, *plugins: Path) -> Path:
            words = ["-fuse-ld=lld", f"-Wl,-mllvm,{KEEP_MOVES}", *(f"-Wl,--load-pass-plugin={p}" for p in plugins)]
            linking = "-Clinker-plugin-lto", f"-Clinker={clang.toolchain.clang}", *(f"-Clink-arg={w}" for w in words)
            # A function that names no features gets no version.
            every = [*recipe.every, "-Ctarget-feature=+sse2"]
            return cargo.made(replace(recipe, every=every, linked=[*recipe.linked, *linking]), "tuned").exe

        # With fat LTO rustc merges the crates and the standard library, and leaves the vectors to the link. lld's own
        # pipeline for full LTO would call no plugin.
        fat = replace(
            usual.recipe,
            every=[*usual.recipe.every, "-Cno-vectorize-loops", "-Cno-vectorize-slp"],
            linked=[*usual.recipe.linked, "-Clink-arg=-Wl,--lto-newpm-passes=lto-pre-link<O3>"],
        )
        thin = replace(usual.recipe, profile={**usual.recipe.profile, LTO: "thin"})
        newer = replace(usual.recipe, every=[*usual.recipe.every, "-Ctarget-cpu=x86-64-v3"])
        sides = {
            USUAL: usual.exe,
            CONTROL: usual.exe,
            "no plugin": in_link(fat),
            "versions=avx2": in_link(fat, plugin_for("versions", "avx2")),
            "library-calls=shortened": in_link(fat, plugin_for("library-calls", "shortened")),
            "models": in_link(fat, plugin_for("models", "nest+version+unroll")),
            "versions=avx2 with ThinLTO": in_link(thin, plugin_for("versions", "avx2")),
            "x86-64-v3": cargo.made(newer, "tuned").exe,
        }
        return timed(setup.bench, sides, _PAIRS, random.Random(manifest.parent.name))
