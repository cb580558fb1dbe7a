"""A model that has not passed promotion is off unless it is asked for."""

import json
import shutil

import polars as pl
import pytest

from compilers.inline_policy import INLINE_CARD, INLINE_FILE
from compilers.native import BuildCache
from compilers.policy_file import CARD_FILE, POLICY_FILE, PolicyModel, narrowed, policy_with, read_policy, write_policy
from learning.inlining import promotion as inlining
from learning.promotion import objection
from warehouse.store import open_store
from workflows import policies, releases
from workflows.shipping import ship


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


@pytest.mark.parametrize("compiler", policies.SHIPPED)
def test_every_shipped_model_that_is_on_passes_promotion_by_its_own_card(compiler):
    card = policies.card(policies.SHIPPED[compiler])
    mean = card["held_out"]["real_programs"]
    programs = pl.DataFrame(card["held_out"]["programs"]).filter(policy=mean["policy"])
    assert not card["on"] or objection(programs, mean, None) is None
    for level, own in policies.card(policies.SHIPPED[compiler], INLINE_CARD)["levels"].items():
        rows = [row for row in own["programs"] if row["policy"] == own["network"]]
        assert not own["on"] or inlining.objection(level, own["held_out"], rows) is None


def test_a_model_that_was_only_trained_acts_only_when_it_is_named(trained):
    assert "unroll" in policies.selected("llvm").off
    assert read_policy(policies.unseen_by_champion("llvm", "any")) == []
    assert policies.selected("llvm", "latest").on == ["unroll"]


def test_a_model_ships_switched_on_only_while_a_run_has_promoted_it(store, trained, tmp_path):
    assert ship("latest", "llvm", tmp_path) == []
    assert policies.card(tmp_path)["off"] == {"unroll": "it did not pass promotion"}
    releases.use(store, "new")
    assert ship("promoted", "llvm", tmp_path) == []
    releases.roll_back(store, "llvm", "trained")
    releases.switch(store, "llvm", "trained", "promoted", "new", "1.100 times as fast as the plain compiler")
    assert ship("latest", "llvm", tmp_path) == policies.card(tmp_path)["on"] == ["unroll"]
    releases.roll_back(store, "llvm", "trained")
    assert ship("latest", "llvm", tmp_path) == []


def test_a_level_of_inlining_ships_switched_on_only_if_it_was_promoted(store, tmp_path):
    def write(folder):
        shutil.copy(policies.SHIPPED["llvm"] / INLINE_FILE, folder)
        card = policies.card(policies.SHIPPED["llvm"], INLINE_CARD)
        card["levels"]["Os"]["held_out"]["size"] = 0.99
        (folder / INLINE_CARD).write_text(json.dumps(card))

    store.artefacts.ensure(releases.KIND, "new", write)
    releases.switch(store, "llvm", "inline", "made", "new", "forkwise evolve")
    assert ship("inline-latest", "llvm", tmp_path) == ["Oz"]


def test_a_policy_with_every_model_off_never_stands_in_for_the_whole_one(tmp_path):
    write_policy(path := tmp_path / POLICY_FILE, models := [PolicyModel("unroll", ["unroll2"], 0.0)])
    build_cache = BuildCache(tmp_path / "cache")
    assert read_policy(narrowed(build_cache, path, [], "llvm")) == []
    assert read_policy(policy_with(build_cache, path.read_bytes())) == models
