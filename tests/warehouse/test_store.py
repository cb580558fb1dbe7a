import subprocess
import sys

import polars as pl
import pytest

from warehouse.files import WarehouseError
from warehouse.store import open_store


@pytest.fixture
def store(tmp_path):
    return open_store(tmp_path / "it's a [home]*")


def failure(cause):
    return pl.DataFrame({"program": ["p"], "stage": ["sites"], "cause": [cause]})


def causes(store):
    return store.database.query("SELECT error FROM programs")[1]


def test_an_empty_warehouse_has_the_public_views(store):
    for view in ("sites", "observations", "models", "validations"):
        assert store.database.query(f"SELECT compiler, heuristic FROM {view}") == (["compiler", "heuristic"], [])
    assert causes(store) == []


def test_earlier_contents_are_never_overwritten(store):
    store.tables.write("failures", "p", "one", failure("first"))
    store.tables.write("failures", "p", "two", failure("second"))
    assert causes(store) == [("second",)]
    store.tables.write("failures", "p", "one", failure("changed"))
    assert causes(store) == [("first",)]


def test_a_truncated_table_counts_as_missing_and_is_made_again(store):
    store.tables.write("failures", "p", "one", failure("first"))
    (path,) = store.tables.current_files("failures")
    path.write_bytes(path.read_bytes()[:50])
    assert causes(store) == []
    store.tables.write("failures", "p", "one", failure("again"))
    assert causes(store) == [("again",)]


def test_an_unfinished_or_truncated_artefact_is_made_again(store):
    def fail(folder):
        (folder / "half").write_text("x")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.artefacts.ensure("builds", "k", fail)
    folder = store.artefacts.ensure("builds", "k", lambda folder: (folder / "exe").write_text("whole"))
    assert not (folder / "half").exists()
    store.artefacts.ensure("builds", "k", fail)
    (folder / "exe").write_text("who")
    store.artefacts.ensure("builds", "k", lambda folder: (folder / "exe").write_text("again"))
    assert (folder / "exe").read_text() == "again"


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_reader_blocks_nothing(store, read_only):
    store.database.publish()
    hold = f"import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only={read_only}); print(flush=True); input()"
    command = [sys.executable, "-c", hold, store.database.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as reader:
        reader.stdout.readline()
        assert causes(store) == []
        store.tables.write("failures", "p", "one", failure("new"))
        assert causes(store) == [("new",)]
        reader.communicate("\n")


def test_a_damaged_database_file_is_published_again(store):
    store.tables.write("failures", "p", "one", failure("kept"))
    store.database.publish()
    store.database.path.write_bytes(b"torn")
    assert causes(store) == [("kept",)]


def test_a_moved_home_still_opens(store, tmp_path):
    store.tables.write("failures", "p", "one", failure("kept"))
    store.database.publish()
    assert causes(open_store(store.home.rename(tmp_path / "elsewhere"))) == [("kept",)]


@pytest.mark.parametrize("query", ["DROP VIEW programs", "SELECT 1; SELECT 2", "COPY (SELECT 1) TO 'x.csv'", "SELEC"])
def test_only_one_reading_statement_runs(store, query):
    with pytest.raises(WarehouseError, match=r"read-only|syntax error"):
        store.database.query(query)


def test_a_newer_format_is_refused(store):
    (store.home / ".forkwise-home").write_text("99")
    with pytest.raises(WarehouseError, match="format '99'"):
        open_store(store.home)
