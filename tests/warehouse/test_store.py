import subprocess
import sys

import polars as pl
import pytest

from warehouse.files import WarehouseError
from warehouse.store import open_store
from warehouse.tables import declared_tables


@pytest.fixture
def store(tmp_path):
    return open_store(tmp_path / "it's a [home]*? %20")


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


def test_a_column_that_a_table_has_gained_is_null_in_older_files(store):
    def sizes():
        stored = store.tables.read("inlining_runs")["binary_bytes"].to_list()
        assert store.database.query("SELECT binary_bytes FROM inlining_runs")[1] == [(size,) for size in stored]
        return stored

    rows = pl.DataFrame([{"binary_bytes": 7}], declared_tables()["inlining_runs"].schema)
    store.tables.write("inlining_runs", "a", "old", rows)
    with store.tables.current_files("inlining_runs")[0].open("wb") as file:
        rows.drop("binary_bytes").write_parquet(file)
    assert sizes() == [None]
    store.tables.write("inlining_runs", "b", "new", rows)
    assert sizes() == [None, 7]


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


@pytest.mark.parametrize("wrapper", ["{}", "EXPLAIN ANALYZE {}", "/* é */ explain (analyze, format json) {};"])
@pytest.mark.parametrize(
    "query",
    [
        "DROP VIEW programs",
        "SELECT 1; SELECT 2",
        "SELEC",
        "COPY (SELECT 1) TO 'x.csv'",
        "WITH x AS (COPY (SELECT 1) TO 'x.csv') SELECT 1",
        "FROM (WITH x AS (COPY (SELECT 1) TO 'x.csv') FROM x)",
        "PREPARE p AS COPY (SELECT 1) TO 'x.csv'",
        "EXECUTE p",
        "EXPORT DATABASE 'x'",
        "ATTACH 'x.duckdb' (READ_WRITE)",
        "INSTALL './absent.duckdb_extension'",
        "CREATE TEMP TABLE x AS SELECT 1",
        "SET log_query_path = 'x.log'",
        "PRAGMA enable_profiling",
        "CALL enable_logging(storage = 'file', storage_path = 'x')",
        "FROM range(1), (FROM main.\"Enable_Logging\"(storage = 'file', storage_path = 'x'))",
        "SUMMARIZE FROM enable_profiling(save_location = 'x.json')",
        "FROM query('FROM enable_logging(storage = ''file'', storage_path = ''x'')')",
        "FROM json_execute_serialized_sql(json_serialize_sql('FROM checkpoint()'))",
    ],
)
def test_no_query_writes_or_changes_anything(store, tmp_path, monkeypatch, wrapper, query):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(WarehouseError, match=r"read-only|syntax error"):
        store.database.query(wrapper.format(query))
    assert list(tmp_path.iterdir()) == [store.home]


@pytest.mark.parametrize("wrapper", ["{}", "EXPLAIN {}", "-- é\nEXPLAIN ANALYZE {};", "EXPLAIN (FORMAT json) {}"])
def test_every_kind_of_reading_query_runs(store, tmp_path, wrapper):
    store.tables.write("failures", "p", "one", failure("COPY"))
    (tmp_path / "own.csv").write_text("name\np\n")
    for query in (
        "SHOW TABLES",
        "DESCRIBE programs",
        "SUMMARIZE stored.failures",
        "(FROM programs WHERE error = 'COPY') UNION ALL FROM programs",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 3) FROM n, range(2), unnest([1])",
        "PIVOT programs ON status IN ('ok', 'failed') USING count(*)",
        "FROM duckdb_views(), information_schema.tables LIMIT 1",
        f"FROM programs JOIN read_csv('{tmp_path}/own.csv') USING (name)",
    ):
        assert store.database.query(wrapper.format(query))[1]


def test_a_newer_format_is_refused(store):
    (store.home / ".forkwise-home").write_text("99")
    with pytest.raises(WarehouseError, match="format '99'"):
        open_store(store.home)


def test_a_home_that_duckdb_cannot_name_is_refused(tmp_path):
    with pytest.raises(WarehouseError, match="backslash"):
        open_store(tmp_path / "a\\b")
