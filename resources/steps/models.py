"""Stage 7: every heuristic's models, on one set of folds."""

import functools
import json
from pathlib import Path

import polars as pl

from corpus.errors import ProgramError
from learning.training import Training, assign_folds
from resources.backends import LLVM, Backend
from resources.lab import Lab
from resources.programs import catalogue
from resources.steps.branch_models import train_branch_models
from resources.steps.branches import BRANCHES
from resources.steps.loop_models import train_loop_models
from resources.steps.model_files import saved_table
from resources.steps.observations import FEATURES
from resources.steps.sources import PROGRAMS
from resources.steps.stages import BASELINES, FORKS, RAW_OBSERVATIONS, SITES
from warehouse.files import key_of


def usable_programs(lab: Lab, backend: Backend) -> list[str]:
    """The corpus's programs that reached the features, in whichever job, with today's sources, compiler and machine."""
    names = [name for name in catalogue().of(backend.name) if not lab.failure(name, before="validation_runs")]
    return lab.current(names, [FEATURES, RAW_OBSERVATIONS, FORKS, SITES, BASELINES])


def counted_programs(lab: Lab, usable: list[str]) -> list[str]:
    """Those with current branch counts: the usable ones, and the ones that are only counted."""
    only_counted = lab.store.tables.read("programs", catalogue().entries).filter(role="counted")["program"]
    names = [*usable, *(name for name in only_counted if not lab.failure(name, before="validation_runs"))]
    return lab.current(names, [BRANCHES, PROGRAMS])


def train_models(lab: Lab, backend: Backend, training: Training) -> pl.DataFrame:
    """Fill `models`, and the tables that say how good they are."""
    store, names = lab.store, usable_programs(lab, backend)
    if not names:
        causes = "\n".join(store.tables.read("failures", catalogue().of(backend.name))["cause"])
        raise ProgramError(f"no program reached the features, so there is nothing to learn from.\n{causes}".strip())
    counted = counted_programs(lab, names) if backend is LLVM else []
    # Programs that are only counted are dealt out last, so every heuristic holds a timed program out in the same fold.
    folds = assign_folds(store.tables.read("programs", sorted({*names, *counted})), training)
    made = {train_loop_models(lab, backend, names, training): ["evaluations"]}
    if backend is LLVM:
        made[train_branch_models(lab, counted, folds, training)] = ["branch_quality", "branch_features"]
    key = key_of(*(folder.name for folder in made))

    def note_folds(folder: Path) -> None:
        (folder / "folds.json").write_text(json.dumps(list(folds.items())))

    store.artefacts.ensure("models", key, note_folds)
    for folder, tables in made.items():
        for table in tables:
            lab.refresh_whole(table, backend, folder.name, functools.partial(saved_table, folder, table))
    return lab.refresh_whole("models", backend, key, lambda: pl.concat(saved_table(f, "models") for f in made))
