"""A model that has not passed promotion is off unless it is asked for."""

import json
import os
import shutil
from unittest.mock import patch

import polars as pl
import pytest

from compilers.errors import ToolchainError
from compilers.inline_policy import INLINE_CARD, INLINE_FILE
from compilers.native import BuildCache
from compilers.policy_file import CARD_FILE, POLICY_FILE, PolicyModel, narrowed, policy_with, read_policy, write_policy
from compilers.registry import COMPILERS
from learning.inlining import promotion as inlining
from learning.promotion import objection
from warehouse.store import open_store
from workflows import policies, releases
from workflows.shipping.ship import differences, rebuild, ship
from workflows.subjects import plain_subjects

LLVM = COMPILERS["llvm"]


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("FORKWISE_HOME", str(tmp_path / "home"))
    return open_store(tmp_path / "home")


@pytest.fixture
def trained(store):
    def write(folder):
        write_policy(folder / POLICY_FILE, [PolicyModel("unroll", ["unroll2"], 0.0)])
        (folder / CARD_FILE).write_text(json.dumps({"format": 2, "on": ["unroll"], "off": {}}))

    store.artefacts.ensure(releases.KIND, "new", write)
    releases.switch(store, "llvm", "trained", "made", "new", "forkwise run quick")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_every_shipped_model_that_is_on_passes_promotion_by_its_own_card(compiler):
    card = policies.card(COMPILERS[compiler].shipped)
    mean = card["held_out"]["real_programs"]
    programs = pl.DataFrame(card["held_out"]["programs"]).filter(policy=mean["policy"])
    assert not card["on"] or objection(programs, mean, None) is None
    for level, own in policies.card(COMPILERS[compiler].shipped, INLINE_CARD)["levels"].items():
        rows = [row for row in own["programs"] if row["policy"] == own["network"]]
        assert not own["on"] or inlining.objection(level, own["held_out"], rows) is None


def test_a_model_that_was_only_trained_acts_only_when_it_is_named(trained):
    assert policies.selected("llvm").name == "shipped"
    assert policies.unseen_by_champion("llvm", "any") == policies.selected("llvm", "shipped").file
    assert policies.selected("llvm", "latest").on == ["unroll"]


def test_a_model_is_refused_unless_a_run_has_promoted_it(store, trained, tmp_path):
    def refusal(model="latest"):
        with pytest.raises(ToolchainError) as raised:
            ship(plain_subjects(), LLVM, model, tmp_path / "package")
        return str(raised.value)

    releases.refuse(store, "new", "it is slow")
    assert "it did not pass promotion: it is slow" in refusal()
    releases.use(store, "new")
    assert "did not pass promotion" in refusal("promoted")
    releases.roll_back(store, "llvm", "trained")
    releases.switch(store, "llvm", "trained", "promoted", "new", "1.100 times as fast as the plain compiler")
    assert "does not name its seed" in refusal()
    releases.roll_back(store, "llvm", "trained")
    assert "did not pass promotion" in refusal()
    assert not (tmp_path / "package").exists()


def test_a_model_ships_with_the_tables_that_give_it_again(copied):
    copied.forkwise("run")
    with patch.dict(os.environ, copied.env):
        subjects, package = plain_subjects(), copied.folder / "package"
        release = policies.link("llvm", "latest").resolve().name
        releases.switch(subjects.store, "llvm", "trained", "promoted", release, "as by a run")
        assert "unroll" in ship(subjects, LLVM, "latest", package)
    card = policies.card(package)
    assert (card["seed"], len(card["commit"].removesuffix("-dirty"))) == (0, 40)
    (package / CARD_FILE).write_text(json.dumps(card | {"seed": 1}))
    assert "differs on" in differences(LLVM, package)[0]
    forks = package / "tables" / "forks.parquet"
    pl.read_parquet(forks).head(5).write_parquet(forks)
    with pytest.raises(ToolchainError, match="not the tables that the card names"):
        differences(LLVM, package)


def test_an_evolved_network_ships_with_the_genomes_that_give_it_again(session):
    words = "--level", "Oz", "--generations", 2, "--population", 4, "--no-rivals"
    session.json("evolve", "blur", *words)
    with patch.dict(os.environ, session.env):
        with pytest.raises(ToolchainError, match="no level of it has passed promotion"):
            ship(plain_subjects(), LLVM, "inline-latest", package := session.folder / "package")
        assert ship(plain_subjects(), LLVM, "inline-latest", package, off=True) == []
    card = policies.card(package, INLINE_CARD)
    assert {"commit", "seed", "tables"} <= set(card["levels"]["Oz"])
    card["levels"]["Oz"]["seed"] = 1
    (package / INLINE_CARD).write_text(json.dumps(card))
    assert differences(LLVM, package) == ["the inlining network for Oz is another"]


def test_a_level_of_inlining_ships_switched_on_only_if_it_was_promoted(store, tmp_path):
    def write(folder):
        shutil.copy(LLVM.shipped / INLINE_FILE, folder)
        card = policies.card(LLVM.shipped, INLINE_CARD)
        card["levels"]["Os"]["held_out"]["size"] = 0.99
        (folder / INLINE_CARD).write_text(json.dumps(card))

    store.artefacts.ensure(releases.KIND, "new", write)
    releases.switch(store, "llvm", "inline", "made", "new", "forkwise evolve")
    assert ship(plain_subjects(), LLVM, "inline-latest", tmp_path) == ["Oz"]


def test_a_policy_with_every_model_off_never_stands_in_for_the_whole_one(tmp_path):
    write_policy(path := tmp_path / POLICY_FILE, models := [PolicyModel("unroll", ["unroll2"], 0.0)])
    build_cache = BuildCache(tmp_path / "cache")
    assert read_policy(narrowed(build_cache, path, [], "llvm")) == []
    assert read_policy(policy_with(build_cache, path.read_bytes())) == models


def test_the_shipped_models_are_made_again_from_their_tables_and_predict_the_same(toolchain):
    assert "with the same predictions" in rebuild(LLVM)[0]
    tables = [path for compiler in COMPILERS.values() for path in compiler.shipped.glob("tables/**/*")]
    assert sum(path.stat().st_size for path in tables) < 30_000_000
