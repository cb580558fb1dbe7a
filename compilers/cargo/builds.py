"""Builds a Rust program again and again in one folder, so that Cargo compiles only the crates whose flags changed."""

import os
import re
import shlex
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import cast

from compilers.build import NativeBuild, ShellKey
from compilers.cargo.recipes import CONFIG, Kind, Recipe
from compilers.cargo.toolchain import Rust
from corpus.cargo import TARGET
from corpus.errors import ProgramError
from corpus.tree import is_built
from timing.tree import Tree

_INTERMEDIATE = {"deps", "build", "incremental", ".fingerprint", "maturin"}
# Cargo gives a benchmark no name without a hash.
_BENCHMARK = re.compile(r"^\s*Executable .* \((.+)(-[0-9a-f]{16})\)$", re.MULTILINE)
_CARGO = """\
#!/bin/sh
exec {cargo} --config {config} "$@"
"""


@dataclass(frozen=True)
class Compilation:
    """`flags` are Cargo's, each as one word. `added` is what the recipe gave it, and `profile` what it gave Cargo."""

    crate: str
    kind: Kind
    flags: list[str]
    added: list[str]
    profile: object

    def value(self, start: str) -> str | None:
        return next((flag.removeprefix(start) for flag in reversed(self.flags) if flag.startswith(start)), None)


@dataclass(frozen=True)
class CargoBuild(NativeBuild):
    """`compiled` has the crates in its target folder, by their hashes."""

    toolchain: Rust
    purpose: str = "plain"
    compiled: dict[str, Compilation] = field(default_factory=dict)
    # Whether it leaves the other cores to other builds.
    takes_one_core: bool = False

    @property
    def label(self) -> str:
        return self.purpose

    @property
    def profile_names(self) -> list[str]:
        """Cargo's profiles that the command uses. The others inherit from the first, and may override it."""
        command = self.manifest.build.command or ""
        named = re.findall(r"--profile[= ]([\w-]+)", command)
        return list(dict.fromkeys(["release", *["bench"] * ("cargo bench" in command), *named]))

    def make(self, recipe: Recipe) -> None:
        """Raises ProgramError."""
        for suffix, stale in self.stale(recipe).items():
            for path in (self.tree.root / TARGET).rglob(f"*{stale.crate}{suffix}*"):
                (shutil.rmtree if path.is_dir() else os.unlink)(path)
            del self.compiled[suffix]
        (notes := self.folder / "notes").mkdir(exist_ok=True)
        for name, text in recipe.texts(self.profile_names, notes).items():
            self._write(self.folder / "tuned" / name, text)
        try:
            self.make_with(self.folder / "tuned")
        finally:
            for note in notes.iterdir():
                crate, kind, *words = map(os.fsdecode, note.read_bytes().split(b"\0")[:-1] or [b"", b""])
                flags, own = list(_joined(words)), cast(Kind, kind)
                found = Compilation(crate, own, flags, recipe.flags(crate, own), recipe.profile)
                self.compiled[found.value("-Cextra-filename=") or ""] = found
                note.unlink()
        if not any(found.kind != "library" for found in self.compiled.values()):
            raise ProgramError(
                f"{self.manifest.path}: [build] command `{self.manifest.build.command}` had Cargo link no optimised"
                " program or shared library. Give it --release, and name a binary, an example or a benchmark."
            )

    def make_with(self, folder: Path) -> None:
        """With the config file of this tuned folder."""
        cargo, config = (shlex.quote(str(path)) for path in (self.toolchain.cargo, folder / CONFIG))
        self._write(self.folder / "bin" / "cargo", _CARGO.format(cargo=cargo, config=config))
        self.run_shell("command", self.tree)

    def stale(self, recipe: Recipe) -> dict[str, Compilation]:
        """Those that the recipe would compile otherwise. Cargo may take any of them for up to date."""
        return {suffix: one for suffix, one in self.compiled.items() if one.added != recipe.flags(one.crate, one.kind)}

    def work_for(self, recipe: Recipe) -> float:
        """Roughly the share of the crates that would be compiled, without those that only depend on them."""
        crates = {suffix for suffix, found in self.compiled.items() if found.profile == recipe.profile}
        return len(crates & self.stale(recipe).keys()) / len(crates) if crates else 1.0

    def run_shell(self, key: ShellKey, tree: Tree) -> float:
        text, shim = str(getattr(self.manifest.build, key)), self.folder / "bin" / "cargo"
        env = {
            **tree.environment(shim.parent),
            "CARGO": str(shim if shim.exists() else self.toolchain.cargo),
            "CARGO_TARGET_DIR": str(tree.root / TARGET),
            "CARGO_BUILD_BUILD_DIR": str(tree.root / TARGET),
            "CARGO_TERM_COLOR": "never",
            "CARGO_TERM_QUIET": "false",
            # The copy lies elsewhere, where rustup might choose another toolchain.
            "RUSTUP_TOOLCHAIN": str(self.toolchain.sysroot),
            "FORKWISE_RUSTC": str(self.toolchain.rustc),
            # A cache cannot see the flags that the script adds.
            "RUSTC_WRAPPER": "",
        }
        with self.cores.one() if self.takes_one_core else self.cores.all():
            finished = self._run(["sh", "-c", text], tree.root, env, supervised=True)
        self._checked(finished, f"[build] {key} `{text}`")
        for name, suffix in _BENCHMARK.findall(finished.output):
            made = tree.root / f"{name}{suffix}"
            shutil.copy(made, made.parents[1] / Path(name).name)
        return finished.cpu_seconds

    def copied_to(self, folder: Path) -> "CargoBuild":
        """Another folder to build in, with all that this one has compiled."""
        shutil.copytree(self.tree.top, replace(self, folder=folder).tree.top, symlinks=True)
        return replace(self, folder=folder, compiled=dict(self.compiled))

    def result_in(self, folder: Path, only: Collection[str] | None = None) -> "CargoBuild":
        """The files as the build left them without Cargo's intermediate ones, or else `only` these."""
        kept, target = replace(self, folder=folder), self.tree.root / TARGET

        def left_out(parent: str, names: list[str]) -> list[str]:
            if not Path(parent).is_relative_to(target):
                return []
            paths = (Path(parent, name) for name in names)
            return [p.name for p in paths if (p.name in _INTERMEDIATE if p.is_dir() else not _is_product(p))]

        if only is None:
            shutil.copytree(self.tree.top, kept.tree.top, symlinks=True, ignore=left_out)
        for name in only or ():
            if (self.tree.root / name).is_file():
                (kept.tree.root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(self.tree.root / name, kept.tree.root / name)
        return kept

    def checked(self) -> "CargoBuild":
        self._require_products()
        return self

    @staticmethod
    def _write(path: Path, text: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)


def last_crate(compiled: Collection[Compilation], exe: Path) -> Compilation:
    """The one that became this program or library, as far as its name tells."""
    name = exe.name.partition(".")[0].replace("-", "_")
    return max(compiled, key=lambda found: (found.kind != "library", name in (found.crate, f"lib{found.crate}")))


def _joined(words: Sequence[str]) -> Iterator[str]:
    for last, word in pairwise(["", *words]):
        if word not in ("-C", "--codegen", "--target"):
            flag = {"-C": "-C", "--codegen": "-C", "--target": "--target="}.get(last, "") + word
            yield "-Clto=fat" if flag == "-Clto" else flag


def _is_product(path: Path) -> bool:
    return os.access(path, os.X_OK) and is_built(path)
