"""A tuning's artefacts as assets."""

import json
import shutil

import pytest

from tests.dagster_runs import materialisations, python
from tests.tuning import FASTER_WITHOUT_PIE, only, program, tune

PHASES = ["profiles", "characterisations", "trials", "confirmations", "tuned_folders"]


def test_a_tuning_shows_its_result_and_its_last_assets_can_be_made_again_alone(session):
    manifest, out = program(session, FASTER_WITHOUT_PIE), session.folder / "out dir"
    words = only("pie", "pgo")
    found = tune(session, manifest, *words)
    assert [[event["partition"] for event in materialisations(session, name)] for name in PHASES] == [["app"]] * 5
    (folder,) = materialisations(session, "tuned_folders")
    assert (folder["speedup"], folder["verdict"], folder["folder"]) == (1.25, "faster", str(out))
    assert "pie=" in folder["choices"]
    page = (session.home / "reports" / "report.html").read_text()
    assert "Next, build app with" in page.partition('id="overview"')[2].partition("</section>")[0]

    flags = (out / "flags").read_text()
    shutil.rmtree(out)
    python(session, 'materialise("tuned_folders", partition="app"); print(0)')
    remade = json.loads((out / "result.json").read_text())
    assert (out / "flags").read_text() == flags
    assert (remade["tuning"], remade["speedup"]) == (found["tuning"], pytest.approx(1.25))
    assert len(session.sql("FROM tunings")) == len(materialisations(session, "trials")) == 1

    python(session, 'materialise("confirmations", partition="app"); print(0)')
    assert session.sql("SELECT verdict FROM tunings") == [{"verdict": "faster"}] * 2
    assert json.loads((out / "result.json").read_text()) == remade

    assert tune(session, manifest, *words, "--if-stale")["tuning"] == found["tuning"]
    manifest.with_name("main.c").write_text(manifest.with_name("main.c").read_text().replace("20000000", "50000000"))
    assert tune(session, manifest, *words, "--if-stale")["speedup"] == pytest.approx(2)
