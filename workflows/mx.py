"""Loads mx's results into the warehouse, and gives mx the Java corpus."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from compilers.graal import plugin
from compilers.graal.compiler import GraalCompiler
from compilers.graal.mx_results import read_results
from compilers.graal.subject import GraalSubject
from corpus.errors import ProgramError
from resources.mx import Mx
from warehouse.files import key_of
from warehouse.store import Store
from workflows.subjects import Subjects

_SUITE = Path(plugin.__file__).with_name("mx_suite")


def run_benchmark(store: Store, mx: Mx, name: str, arguments: Sequence[str]) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        mx.benchmark(name, arguments, results := Path(scratch, "bench-results.json"))
        return load_results(store, results)


def load_results(store: Store, path: Path) -> list[dict[str, Any]]:
    """A file that is loaded twice is stored once."""
    rows = read_results(path)
    table = pl.DataFrame(rows, infer_schema_length=None).with_columns(results_key=pl.lit(key := key_of(rows)))
    store.tables.write("mx_results", key, key, table)
    store.database.publish()
    return table.drop("record").to_dicts()


def write_suite(subjects: Subjects, folder: Path) -> list[str]:
    """Build the Java programs that have [run] calls and no regions or stdin, and return their names."""
    programs = {}
    for name in subjects.catalogue.of(GraalCompiler.name):
        subject: GraalSubject = subjects.of(subjects.named(name).program)
        run = subject.program.manifest.run
        if run.calls and not (run.regions or run.stdin) and run.validation[0] == "{exe}":
            build = subject.java_build()
            copy = build.tree.moved_to(folder / "programs" / name)
            shutil.copytree(build.tree.top, copy.top, dirs_exist_ok=True)
            module, words = plugin.module_flags(subject.compiler.plugin()), [*build.main_words(), *run.validation[1:]]
            programs[name] = {"folder": str(copy.root), "module": module, "words": words}
    if not programs:
        raise ProgramError(
            "the corpus has no Java program with [run] calls and without regions or stdin, so the suite would be empty."
        )
    shutil.copytree(_SUITE, folder / "mx.forkwise", dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "mx.forkwise" / "programs.json").write_text(json.dumps(programs, indent=1))
    # mx wants a suite to be under version control, or marked as if it were.
    (folder / ".mx_vcs_root").touch()
    return list(programs)
