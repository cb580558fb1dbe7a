import hashlib

import pytest

from benchmarks.toolchains.projects import names
from corpus.catalogue import APPLICATIONS, SHIPPED, SHIPPED_JAVA, find_manifests
from corpus.manifest import load_manifest
from corpus.tree import source_key
from warehouse.knowledge import read_knowledge
from workflows.tuning.knowledge import SHIPPED_FILE


def test_broken_manifests_are_listed_under_safe_names(tmp_path, program, write):
    good = program(folder="good")
    write({"my draft.toml": "oops", "broken/program.toml": "", ".hidden/program.toml": ""})
    assert find_manifests(tmp_path) == {
        "app": good.path,
        "broken": tmp_path / "broken/program.toml",
        "my-draft": tmp_path / "my draft.toml",
    }


def test_a_manifest_that_is_saved_again_is_listed_anew(tmp_path, program):
    path = program().path
    assert list(find_manifests(tmp_path)) == ["app"]
    path.write_text(path.read_text().replace('"app"', '"new"'))
    assert list(find_manifests(tmp_path)) == ["new"]


def test_a_duplicate_name_hides_no_program(tmp_path, program, write):
    first, second = program(folder="one"), program(folder="two")
    write({"app-2.toml": "oops"})
    assert find_manifests(tmp_path) == {"app": first.path, "app-2": tmp_path / "app-2.toml", "app-3": second.path}


def test_shipped_programs_are_pinned_and_have_two_workloads():
    manifests = [load_manifest(path) for path in find_manifests(SHIPPED).values()]
    for manifest in manifests:
        assert manifest.name == manifest.path.parent.name
        assert manifest.source and manifest.licence and manifest.description
        assert manifest.run.command("train") != manifest.run.command("validate")
    assert len({source_key(manifest) for manifest in manifests}) == len(manifests)
    assert sum(manifest.learning.role == "train" for manifest in manifests) >= 26
    assert sum(manifest.learning.role == "counted" for manifest in manifests) >= 26
    assert sum(manifest.learning.quick for manifest in manifests) == 6
    assert [manifest.name for manifest in manifests if manifest.learning.role == "test"] == [
        "armadillo",
        "blitz",
        "tsvc",
    ]


def test_the_java_corpus_is_libraries_from_maven():
    manifests = [load_manifest(path) for path in find_manifests(SHIPPED_JAVA).values()]
    assert len(manifests) >= 20
    for manifest in manifests:
        assert (manifest.compiler, manifest.name) == ("graal", manifest.path.parent.name)
        assert manifest.source.maven and manifest.licence and manifest.run.calls
        assert manifest.run.command("train") != manifest.run.command("validate")
    assert not find_manifests(SHIPPED).keys() & find_manifests(SHIPPED_JAVA).keys()


def test_a_third_of_the_applications_are_the_test_set_by_the_hashes_of_their_names():
    manifests = {name: load_manifest(path) for name, path in find_manifests(APPLICATIONS).items()}
    tested = {name for name in manifests if hashlib.sha256(name.encode()).digest()[0] < 256 // 3}
    assert {name for name in manifests if manifests[name].learning.role == "test"} == tested
    assert len(manifests) >= 24 and len(tested) >= 8
    assert not tested & set(read_knowledge(SHIPPED_FILE)["trials"]["program"])
    for manifest in manifests.values():
        assert manifest.source and manifest.licence and manifest.build.command
        assert len({run.command(name) for run in manifest.runs for name in ("train", "validate")}) == 4
    # No model has learned from their archives.
    learned = {load_manifest(path).source.sha256 for path in find_manifests(SHIPPED).values()}
    assert not learned & {manifest.source.sha256 for manifest in manifests.values()}


@pytest.mark.parametrize(("compiler", "family"), [("cargo", "rustc"), ("jvm", "JDK")])
def test_a_toolchain_knows_its_training_programs_and_none_of_its_test_programs(compiler, family):
    trials = read_knowledge(SHIPPED_FILE)["trials"]
    known = set(trials.filter(trials["toolchain"].str.starts_with(family))["program"])
    assert known >= set(names(compiler, "train"))
    assert not known & set(names(compiler, "test"))
