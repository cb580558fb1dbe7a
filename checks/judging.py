"""Applies the schemas and the suites to the warehouse. What has passed is remembered, so only new rows cost time."""

import json
from pathlib import Path

import polars as pl

from compilers.interface import Compiler
from learning.forking import DEFAULT
from warehouse.files import code_of, key_of
from warehouse.store import Store
from workflows.catalogue import catalogue
from workflows.chain.running import current
from workflows.chain.stages import BRANCHES, MEASURING, SITES
from workflows.subjects import Subjects

# The suites judge so many programs' latest measurements, and the reference keeps so many forks of each.
_JUDGED_PROGRAMS, _JUDGED_BYTES, _REFERENCE_FORKS = 100, 8_000_000, 2000


def _programs(store: Store, compiler: Compiler, only: str | None = None) -> list[str]:
    """Without those that failed, whose rows are left from an older run and are not used."""
    tables = store.tables
    return [name for name in ([only] if only else catalogue().of(compiler.name)) if not tables.key("failures", name)]


def schema_problems(subjects: Subjects, compiler: Compiler, table: str, only: str | None = None) -> list[str]:
    store, problems = subjects.store, []
    partitions = None if table == "failures" else [compiler.partition, *_programs(store, compiler, only)]
    code = code_of("checks", "workflows/chain/stages.py", "warehouse/schema.sql"), compiler.code_version()
    for path in store.tables.current_files(table, partitions):
        status = path.stat()
        passed = store.artefacts.path("checks", key_of(path, status.st_size, status.st_mtime_ns, code))
        # Features of an older plugin are not trained on.
        stage = {"branches": BRANCHES, "features": SITES}.get(table)
        if passed.exists() or (stage and not current([stage], subjects, [path.parent.name])):
            continue
        from checks.schemas import violations

        if found := violations(table, pl.read_parquet(path, glob=False, hive_partitioning=False)):
            problems += [f"{path.parent.name}: {problem}" for problem in found]
        else:
            passed.parent.mkdir(parents=True, exist_ok=True)
            passed.touch()
    return problems


def _latest(store: Store, compiler: Compiler, only: str | None = None) -> list[str]:
    files = store.tables.current_files("filtered_observations", _programs(store, compiler, only))
    names, room = [], _JUDGED_BYTES
    for path in sorted(files, key=lambda path: -path.stat().st_mtime_ns)[:_JUDGED_PROGRAMS]:
        if room > 0:
            names.append(path.parent.name)
            room -= path.stat().st_size
    return sorted(names)


def noise_problems(store: Store, compiler: Compiler, only: str | None = None) -> list[str]:
    tables, names = ("raw_observations", "filtered_observations"), _latest(store, compiler, only)

    def judge(folder: Path) -> None:
        from checks.expectations import unmet_expectations

        unmet = unmet_expectations(*(store.tables.scan(table, names) for table in tables))
        (folder / "unmet.json").write_text(json.dumps(unmet))

    # Importing the library takes longer than all else in a run that has nothing to do.
    files = [(path, path.stat().st_mtime_ns) for table in tables for path in store.tables.current_files(table, names)]
    folder = store.artefacts.ensure("expectations", key_of(files, code_of("checks/expectations.py")), judge)
    return [f"not so: {expectation}" for expectation in json.loads((folder / "unmet.json").read_text())]


def before_training(subjects: Subjects, compiler: Compiler) -> dict[str, list[str]]:
    from checks.expectations import drift

    store = subjects.store
    broken = [problem for stage in MEASURING for problem in schema_problems(subjects, compiler, stage.table)]
    drifted = drift(store.tables.read("reference_forks", [compiler.partition]), _forks(store, _latest(store, compiler)))
    return {
        "schemas": broken,
        "noise": noise_problems(store, compiler),
        "drift": [f"not so: {text}" for text in drifted],
    }


def keep_as_reference(store: Store, compiler: Compiler) -> None:
    latest, earlier = (
        _forks(store, _latest(store, compiler)),
        store.tables.read("reference_forks", [compiler.partition]),
    )
    rows = pl.concat([earlier.join(latest, on="program", how="anti"), latest], how="diagonal_relaxed")
    store.tables.replace("reference_forks", compiler.partition, "reference", rows)


def _forks(store: Store, names: list[str]) -> pl.DataFrame:
    tables = store.tables
    timer = pl.col("probe_ticks").median(), pl.col("measured_at").max()
    runs = tables.scan("raw_observations", names).filter(action=DEFAULT).group_by("program").agg(*timer)
    return (
        tables.scan("filtered_observations", names)
        .drop_nulls(["gain", "twin_gap"])
        .select("program", "site", "scope", "action", "gain", "twin_gap")
        .sort("program", "site", "scope", "action")
        .group_by("program")
        .head(_REFERENCE_FORKS)
        .join(runs, on="program")
        .join(tables.scan("programs", names).select("program", "source_key"), on="program")
        .collect()
    )
