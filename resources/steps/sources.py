"""Stage 1: a program's files, fetched and copied once."""

from pathlib import Path

import polars as pl

from corpus.tree import lay_out
from resources import locations
from resources.lab import Lab, Step
from resources.programs import Program
from timing.tree import Tree


def source_tree(lab: Lab, program: Program) -> Tree:
    def copy(folder: Path) -> None:
        (folder / "tree").mkdir()
        root = lay_out(program.manifest, folder / "tree", locations.cache() / "downloads")
        (folder / "root").write_text(str(root.relative_to(folder)))

    folder = lab.store.artefacts.ensure("sources", program.key, copy)
    return Tree(folder / "tree", folder / (folder / "root").read_text(), lab.store.artefacts.path("failures", ""))


def _describe(lab: Lab, program: Program) -> pl.DataFrame:
    source_tree(lab, program)
    manifest = program.manifest
    row = {"role": program.role, "group": manifest.learning.group, "source_key": program.key}
    return pl.DataFrame(
        [row | {"description": manifest.description, "licence": manifest.licence, "manifest": str(manifest.path)}]
    )


def _inputs(lab: Lab, program: Program) -> object:
    return program.manifest.path, program.manifest.description, program.manifest.licence


PROGRAMS = Step("programs", (), _inputs, _describe, skips=())
