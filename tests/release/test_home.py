"""Today's code works with the homes that releases wrote. write_home.py adds that of a new one."""

import json
import shutil
import subprocess
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from tests.conftest import TINY_CORPUS, Session
from tests.release import views
from tests.release.write_home import NEUTRAL

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.removesuffix(".tar.xz"))
def old(request, tmp_path, toolchain):
    with tarfile.open(request.param) as archive:
        # Python has it from 3.11.4 on.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path / "old")
    return Session(tmp_path / "old")


@pytest.fixture
def expected(old):
    return json.loads((old.folder / "expected.json").read_text())


def _only(found, released):
    return {name: found.get(name) for name in released}


def test_every_view_has_the_rows_that_the_release_read(old, expected):
    rows = views.rows(old.sql, expected["columns"])
    assert {view: views.summary(texts) for view, texts in rows.items()} == expected["views"]


def test_the_models_are_listed_as_the_release_listed_them(old, expected):
    listed = zip(old.json("models", "list"), expected["models"], strict=True)
    assert [_only(now, then) for now, then in listed] == expected["models"]


@pytest.mark.parametrize(("options", "model"), [(["--model", "latest"], "latest"), ([], "promoted")])
def test_the_latest_and_the_promoted_model_compile_a_program(old, expected, options, model):
    found = old.json("flags", *options)
    assert (found["model"], found["on"]) == (model, expected["latest"]["on"])
    assert _only(found["card"], expected["latest"]["card"]) == expected["latest"]["card"]
    assert any(flag.startswith("-fpass-plugin=") for flag in found["flags"])

    def output(*flags):
        source, program = old.corpus / "sums" / "sums.c", old.folder / "sums"
        subprocess.run([found["clang"], "-O3", *flags, source, "-o", program], check=True)
        return subprocess.check_output([program, "10"])

    assert output(*found["flags"]) == output()


def test_the_report_keeps_the_old_parts(old):
    parts = {path.stem: json.loads(path.read_text())["sections"] for path in old.home.glob("reports/parts/*.json")}
    (old.home / "reports" / "report.html").unlink()
    page = Path(old.json("report")["report"]).read_text()
    # That part is drawn again from its table.
    assert parts.pop("tuning") and "sums" in page.partition('<section id="search">')[2].partition("</section>")[0]
    assert {"models-llvm", "inlining"} <= set(parts)
    assert [(part, name) for part, sections in parts.items() for name in sections if sections[name] not in page] == []


def test_an_exported_knowledge_base_is_imported_into_a_new_home(old, expected):
    shutil.rmtree(old.home)
    counts = {view: expected["views"][view]["rows"] for view in ("trials", "characterisations", "machines")}
    assert _only(old.json("knowledge", "import", old.folder / "knowledge.json"), counts) == counts


def test_a_tuned_folder_still_fits_its_program(old, toolchain):
    tuned = old.folder / "tuned"
    # A folder of format 1 works only where it was written, and with the clang that was there.
    clang = json.loads((tuned / "result.json").read_text()).get("clang", toolchain.clang)
    for path in (tuned / name for name in ("cc", "c++", "flags")):
        path.write_text(
            path.read_text().replace(str(clang), str(toolchain.clang)).replace(str(NEUTRAL), str(old.folder))
        )
    found = old.json("check", tuned, "--manifest", old.corpus / "sums" / "program.toml")
    assert found["fits"] and found["sources_fit"] and found["outputs_match"]


def test_a_new_audit_loses_no_row_and_no_run(old, expected):
    before, runs = views.rows(old.sql, expected["columns"]), {run.run_id for run in old.dagster_runs()}
    manifest = shutil.copytree(TINY_CORPUS / "blur", old.folder / "blur") / "program.toml"
    assert old.json("audit", manifest, "--runs", 2)["outputs_match"]
    after = views.rows(old.sql, expected["columns"])
    assert [view for view in before if Counter(before[view]) - Counter(after[view])] == []
    assert len(after["observations"]) > len(before["observations"])
    assert runs and runs < {run.run_id for run in old.dagster_runs()}
