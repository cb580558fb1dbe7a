"""Properties of the project's own file formats and exporters, on generated data."""

import json
import lzma
import pickle
import shlex

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from compilers.errors import ToolchainError
from compilers.export import check_equal, probe_rows, to_c
from compilers.export import inlining as inlining_export
from compilers.inline_policy import InlinePolicy, read_inline_policy
from compilers.policy_file import PolicyModel, read_policy, write_policy
from compilers.timer.timings import TimingsError, read_timings
from corpus.compile_database import read_database
from corpus.errors import ProgramError
from corpus.manifest import load_manifest
from learning.inlining.calls import Calls
from learning.inlining.networks import logits
from learning.models import Examples, Settings, fit
from learning.tuning.space import Site
from warehouse.files import WarehouseError
from warehouse.knowledge import IDENTITIES, read_knowledge, write_knowledge
from warehouse.tables import declared_tables

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck), max_examples=50
)
compiled = settings(seeded, max_examples=8)
words = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), min_size=1)
numbers = st.floats(-1000, 1000, width=32)
documents = st.recursive(
    st.none() | st.integers() | st.floats() | words | st.sampled_from([1, 2, "llvm", "forkwise-knowledge", []]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["file", "actions", "heuristic", "parts"]), inner),
    max_leaves=8,
)
READERS = load_manifest, read_database, read_policy, read_inline_policy, read_knowledge
REFUSALS = ProgramError, ToolchainError, WarehouseError


@seeded
@given(st.lists(words, max_size=4), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_a_manifest_and_a_database_keep_any_words_however_they_are_saved(tmp_path, flags, encoding, newline):
    flags = [f"-D{flag}" for flag in flags]
    for given_as in (flags, shlex.join(flags)):
        text = f'name = "a"\n[build]\nsources = "a b.c"\nflags = {json.dumps(given_as, ensure_ascii=False)}\n'
        (tmp_path / "m").write_text(text + '[run]\ntrain = "{exe}"\nvalidate = "{exe}"\n', encoding, newline=newline)
        assert list(load_manifest(tmp_path / "m").build.flags) == flags
    entry = {"directory": "é f", "file": "a b.c", "command": shlex.join(["cc", *flags, "-c", "a b.c"])}
    (tmp_path / "d").write_text(json.dumps([entry], indent=1, ensure_ascii=False), encoding, newline=newline)
    assert list(read_database(tmp_path / "d")[0].flags) == flags


@seeded
@given(
    st.fixed_dictionaries(dict.fromkeys(["format", "version", "compiler", "models", "networks", "trials"], documents))
)
def test_any_document_is_read_or_refused_with_a_message(tmp_path, document):
    refused = 0
    for data in (text := json.dumps(document).encode(), lzma.compress(text, preset=0), text[: len(text) // 2]):
        (tmp_path / "file").write_bytes(data)
        for reader in READERS:
            try:
                reader(tmp_path / "file")
            except REFUSALS as error:
                refused += str(tmp_path / "file") in str(error)
    assert refused >= 2 * len(READERS)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("reader", READERS)
def test_a_pickle_is_refused_and_never_run(tmp_path, reader):
    for data in (trap := pickle.dumps(Trap(tmp_path / "ran")), lzma.compress(trap)):
        (tmp_path / "file").write_bytes(data)
        with pytest.raises(REFUSALS):
            reader(tmp_path / "file")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("reader", [load_manifest, read_database])
@pytest.mark.parametrize(
    "text",
    ["a = " + "[" * 33, "a" + ".b" * 200_000 + " = 1", "[" * 900_000, f"a = '''\n{']' * 999}'''\nb = " + "[" * 999],
    ids=len,
)
def test_deep_nesting_is_refused_with_the_limit(tmp_path, reader, text):
    (tmp_path / "file").write_text(text)
    with pytest.raises(ProgramError, match="deeper than the limit of 32"):
        reader(tmp_path / "file")


@seeded
@given(
    st.lists(st.tuples(st.from_regex("[a-z0-9+]+", fullmatch=True), numbers), max_size=3),
    st.floats(0, 1, exclude_max=True),
)
def test_a_policy_reads_back_and_no_part_of_it_does(tmp_path, rules, share):
    models = [PolicyModel("unroll", [action], threshold) for action, threshold in rules]
    write_policy(path := tmp_path / "policy", models)
    assert read_policy(path) == models
    path.write_bytes((data := path.read_bytes())[: int(share * len(data))])
    with pytest.raises(ToolchainError):
        read_policy(path)


@seeded
@given(st.dictionaries(words, numbers), words, st.builds(Site, words, words, words, words))
def test_a_knowledge_base_reads_back_any_names(tmp_path, features, name, site):
    row = dict.fromkeys(["program", "group", "source_key", "machine"], name)
    row |= {"counters": "none", "features": json.dumps(features | {site.name: 1.0}, sort_keys=True)}
    knowledge = {table: declared_tables()[table] for table in IDENTITIES} | {"characterisations": pl.DataFrame([row])}
    write_knowledge(tmp_path / "base.json", knowledge)
    assert read_knowledge(tmp_path / "base.json")["characterisations"].to_dicts() == [row]
    assert Site.named(site.name) == site


@seeded
@given(st.lists(st.integers(0, 2**40), min_size=1, max_size=9), st.integers(2, 400))
def test_a_timer_file_sums_up_and_one_that_is_cut_short_is_refused(tmp_path, counts, missing):
    text = "forkwise-timings 1\nclock 20 10 5\n" + "".join(f"count site {count} 1 1\n" for count in counts) + "end\n"
    (tmp_path / "1").write_text(text)
    assert read_timings(tmp_path).counts["entries"].item() == sum(counts)
    (tmp_path / "1").write_text(text[:-missing])
    with pytest.raises(TimingsError):
        read_timings(tmp_path)


@compiled
@given(
    arrays(
        np.float32, (40, 3), elements=st.floats(-(2.0**100), 2.0**100, width=32) | st.just(np.nan), fill=st.nothing()
    )
)
def test_exported_trees_equal_xgboost_on_any_data(toolchain, features):
    targets = np.nan_to_num(np.sign(features[:, :2]), nan=3).astype(np.float32)
    model = fit(
        "trees", Examples(features, list("abc"), targets, np.ones_like(targets), "regression"), 0, Settings(trees=4)
    )
    rows = probe_rows(model.portable(), features, seed=0)
    code = to_c(model.portable(), "predict")
    assert check_equal(code, "predict", model.portable(), rows, model.predict(rows), toolchain.clang).mismatches == 0


@compiled
@given(
    st.lists(st.lists(st.tuples(st.integers(0, 99), st.floats(-2, 2)), max_size=4), min_size=1, max_size=5),
    arrays(np.float32, (9, 2), elements=numbers),
)
def test_an_inlining_network_reads_back_and_its_c_equals_it(toolchain, tmp_path, links, features):
    nodes = [
        {"bias": 0.1, "links": [[source % (2 + place), weight] for source, weight in own]}
        for place, own in enumerate(links)
    ]
    network = {
        "kind": "feed-forward",
        "inputs": [{"name": name, "mean": 0.5, "scale": 0.3} for name in "ba"],
        "nodes": nodes,
    }
    (tmp_path / "policy").write_text(
        InlinePolicy(compiler="llvm", networks={"n": network}, levels={}).model_dump_json()
    )
    assert read_inline_policy(tmp_path / "policy").network("n") == network
    graphs = [np.array([1, 0, 0], np.int32)] * len(features)
    expected = logits(network, Calls(["a", "b"], 1, features, graphs, features[:, 0] > 0)).astype(np.float32)
    weights, calls = inlining_export.flat_weights(network, ["a", "b"]), list(zip(features, graphs, strict=True))
    found = inlining_export.check_equal(weights, calls, expected, clang=toolchain.clang, jdk=None)
    assert [equality.mismatches for equality in found.values()] == [0]
