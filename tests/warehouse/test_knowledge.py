import json

import pytest

from warehouse.files import WarehouseError
from warehouse.knowledge import merge, read_knowledge, stored_knowledge, write_knowledge
from warehouse.store import open_store
from workflows.tuning.knowledge import SHIPPED_FILE, known_programs

FEEDBACK = "forkwise-feedback 1\tapp\ta.c|f|12-0|a.c:3\tunroll4,default\t1\t900\t1250\t7-1\n"


@pytest.fixture(scope="module")
def shipped():
    return read_knowledge(SHIPPED_FILE)


@pytest.fixture
def document(shipped, tmp_path):
    write_knowledge(tmp_path / "small.json", {table: rows.head(3) for table, rows in shipped.items()})
    return json.loads((tmp_path / "small.json").read_text())


def test_the_shipped_base_describes_the_corpus(shipped):
    known = known_programs(shipped, "time")
    assert len({program.program for program in known}) >= 25
    assert all(len(program.samples) >= 4 and "dynamic_loads" in program.features for program in known)


def test_a_base_survives_export_and_a_second_import_adds_nothing(shipped, tmp_path):
    tables = open_store(tmp_path).tables
    half = shipped | {"trials": shipped["trials"].head(100)}
    assert merge(tables, half)["trials"] == 100
    assert merge(tables, shipped)["trials"] == len(shipped["trials"]) - 100
    assert not any(merge(tables, shipped).values())
    write_knowledge(tmp_path / "out.json", stored_knowledge(tables))
    again = read_knowledge(tmp_path / "out.json")
    assert again["trials"].sort("tuning", "number").equals(shipped["trials"].sort("tuning", "number"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=2), "has version 2"),
        (lambda d: d.update(format="other"), "is not a knowledge base"),
        (lambda d: d.update(trials={}), "trials: Input should be a valid list"),
        (lambda d: d["trials"][1].update(speedup=float("nan")), r"trials\[1\].speedup"),
        (lambda d: d["trials"][0].update(rounds=[]), "differ in length"),
        (lambda d: d["trials"][2].pop("choices"), r"trials\[2\].choices: Field required"),
        (lambda d: d["machines"][0].update(level_bytes=[]), r"machines\[0\].level_bytes"),
    ],
)
def test_a_bad_base_is_refused_with_the_place(document, tmp_path, change, message):
    change(document)
    (tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(WarehouseError, match=message):
        read_knowledge(tmp_path / "bad.json")


@pytest.mark.parametrize("data", [b"", b"\x80\x04pickle", b"[" * 100_000, SHIPPED_FILE.read_bytes()[:-40]], ids=len)
def test_other_files_are_refused(tmp_path, data):
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(WarehouseError, match="cannot be read"):
        read_knowledge(tmp_path / "bad")


def test_feedback_is_read_up_to_its_last_whole_line(tmp_path):
    (tmp_path / "feedback").write_text(FEEDBACK + FEEDBACK[:30])
    assert read_knowledge(tmp_path / "feedback")["feedback"]["action", "speedup"].rows() == [("default", 1.25)]
    (tmp_path / "feedback").write_text(FEEDBACK + FEEDBACK.replace("\t1\t900", "\t5\t900"))
    with pytest.raises(WarehouseError, match="line 2"):
        read_knowledge(tmp_path / "feedback")
