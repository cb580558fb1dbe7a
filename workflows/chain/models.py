"""Trains every heuristic's models, on one set of folds."""

import functools
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl

from compilers.interface import Compiler
from compilers.native import shared_cache
from corpus.errors import ProgramError
from learning.heuristics import BRANCH, learns_branches, loop_heuristics
from learning.training import Training, assign_folds
from reports import progress
from warehouse.files import code_of, key_of
from warehouse.store import Store
from workflows.chain import training_tables
from workflows.chain.branch_models import train_branch_models
from workflows.chain.loop_models import train_loop_models
from workflows.chain.model_files import saved_table
from workflows.chain.selection import counted_programs, usable_programs
from workflows.chain.training_tables import TrainingTables
from workflows.subjects import Subjects

_SHARED_CODE = ("learning/models", "workflows/chain/training_tables.py")
_LOOP_CODE = (
    *(f"learning/{name}.py" for name in ("labels", "mloop", "evaluation", "training", "worth")),
    *("learning/heuristics/declaration.py", "workflows/chain/loop_models.py", *_SHARED_CODE),
)
_BRANCH_CODE = ("learning/branches", "workflows/chain/branch_models.py", *_SHARED_CODE)


def code_version() -> object:
    return code_of(*_LOOP_CODE, *_BRANCH_CODE, "learning/heuristics")


def current_tables(subjects: Subjects, compiler: Compiler) -> TrainingTables:
    tables, corpus = subjects.store.tables, subjects.catalogue.of(compiler.name)
    if not (usable := usable_programs(subjects, compiler)):
        causes = "\n".join(tables.read("failures", corpus)["cause"])
        raise ProgramError(f"no program reached the features, so there is nothing to learn from.\n{causes}".strip())
    tested = tables.read("programs", corpus).filter(role="test")["group"].to_list()
    counted = counted_programs(subjects, compiler, usable)
    return training_tables.from_warehouse(tables, compiler.name, usable, counted, tested)


def train_models(store: Store, compiler: Compiler, tables: TrainingTables, training: Training) -> pl.DataFrame:
    """Fills `models`, and the tables that say how good they are."""
    programs, heuristics = tables.programs.collect(), loop_heuristics(compiler.name)
    # Programs that are only counted are dealt out last, so every heuristic holds a timed program out in the same fold.
    folds = assign_folds(programs, training)

    def trained(title: str, learned: str, table: str, inputs: object, train: Callable[[Path], None]) -> Path:
        def make(folder: Path) -> None:
            with shared_cache().cores.all():
                train(folder)

        rows = programs.filter(learned).select("program", "role", "group").rows()
        key = key_of([(*row, store.tables.key(table, row[0])) for row in rows], inputs)
        with progress.stage(title):
            return store.artefacts.ensure("models", key, make)

    loops = functools.partial(train_loop_models, tables, heuristics, training)
    inputs: object = training, heuristics, code_of(*_LOOP_CODE)
    made: dict[Path, Sequence[str]] = {
        trained("training on loops", "forked", "features", inputs, loops): ["evaluations"]
    }
    if learns_branches(compiler.name):
        branches = functools.partial(train_branch_models, tables, folds, training.seed)
        inputs = list(folds.items()), training.seed, BRANCH.parts, code_of(*_BRANCH_CODE)
        folder = trained("training on branches", "counted", "branches", inputs, branches)
        made[folder] = ["branch_quality", "branch_features"]
    key = key_of(*(folder.name for folder in made))

    def note(folder: Path) -> None:
        (folder / "folds.json").write_text(json.dumps(list(folds.items())))
        (folder / "seed").write_text(str(training.seed))

    store.artefacts.ensure("models", key, note)
    for folder, names in made.items():
        for table in names:
            store.tables.ensure(table, compiler.partition, folder.name, functools.partial(saved_table, folder, table))
    return store.tables.ensure(
        "models", compiler.partition, key, lambda: pl.concat(saved_table(f, "models") for f in made)
    )


def training_seed(store: Store, compiler: Compiler) -> int | None:
    """That of the current models. The first release did not note it."""
    path = store.artefacts.path("models", store.tables.key("models", compiler.partition) or "") / "seed"
    return int(path.read_text()) if path.exists() else None
