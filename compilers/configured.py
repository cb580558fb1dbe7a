"""A program's files as the manifest's `setup` leaves them. It runs once, and every build starts from a copy."""

import functools
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from compilers import relocation
from compilers.build import NativeBuild
from corpus.tree import tree_key
from timing.tree import Tree
from warehouse.artefacts import Artefacts
from warehouse.files import key_of

KIND = "setups"
# A long name leaves room for the path of a build in a binary file. Autoconf would split one of 148 characters.
_TEMPORARY = "forkwise-setup".ljust(80, "-")
_tree_key = functools.cache(tree_key)


def configured(plain: NativeBuild, artefacts: Artefacts) -> Tree:
    """A change of the workloads or of the command does not run it again."""
    sources, stated = plain.sources, plain.manifest.build
    if not stated.setup:
        return sources

    def make(folder: Path) -> None:
        (prefix := folder / "prefix").mkdir()
        with tempfile.TemporaryDirectory(prefix=_TEMPORARY) as scratch:
            build = replace(plain, folder=Path(scratch).resolve())
            tree = replace(sources.moved_to(build.folder / "tree"), prefix=prefix)
            shutil.copytree(sources.top, tree.top, symlinks=True)
            build.run_shell("setup", tree)
            shutil.move(tree.top, folder)
        relocation.record(folder, build.folder)

    root = str(sources.root.relative_to(sources.top))
    key = key_of(
        _tree_key(sources.top), root, stated.setup, stated.command_flags, stated.libs, plain.toolchain.identity
    )
    folder = artefacts.ensure(KIND, key, make)
    return replace(sources.moved_to(folder / "tree"), prefix=folder / "prefix")
