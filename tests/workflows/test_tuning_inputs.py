from workflows.tuning.inputs import Inputs


def test_another_upstream_release_is_an_edit_of_the_sources_and_not_of_the_flags():
    def inputs(release):
        rest = {"run": {}, "files": {}, "built": {}, "compiler": "clang", "machine": "here"}
        return Inputs(manifest="m", tuned_manifest="m", build={"command": "make", "source": {"pypi": release}}, **rest)

    old, new = inputs("a==1"), inputs("a==2")
    assert (old.changed_files(new), old.changed_settings(new)) == (["[source]"], [])
    assert old.changed_files(old) == []
    assert not old.is_same_state(new)
