import os

import pytest

from corpus import inventory
from corpus.errors import ProgramError
from corpus.tree import lay_out, source_key

MAKE = 'command = "make"\nexe = "app"'


@pytest.fixture
def copy(tmp_path_factory):
    return lambda manifest: lay_out(manifest, tmp_path_factory.mktemp("copy"), tmp_path_factory.mktemp("downloads"))


def test_the_key_does_not_depend_on_where_the_program_lies(program, write):
    write({f"{top}/{name}": "int x;" for top in ("a", "b/ü x") for name in ("app/m.c", "include/m.h")})
    build = 'sources = "*.c"\nflags = "-I../include"'
    assert source_key(program(build, folder="a/app")) == source_key(program(build, folder="b/ü x/app"))


@pytest.mark.parametrize("name", ["app/data.txt", "src/a.c", "include/a.h", "private/b.h", "input.txt"])
def test_whatever_relative_paths_reach_is_copied_and_keyed(program, write, copy, name):
    write(dict.fromkeys(["app/data.txt", "include/a.h", "private/b.h", "input.txt", "unrelated/c.h"], ""))
    write({"src/a.c": '#include "../private/b.h"'})
    manifest = program('sources = "../src/*.c"\nflags = "-I ../include"', 'stdin = "../input.txt"')
    before = source_key(manifest)
    write({name: "changed"})
    assert source_key(manifest) != before
    top = copy(manifest).parent
    assert (top / name).read_text() == "changed"
    assert not (top / "unrelated").exists()


def test_flags_change_the_key(program):
    assert source_key(program()) != source_key(program('sources = ["*.c"]\nflags = "-O2"'))


def test_absolute_sources_are_keyed(tmp_path, program, write):
    write({"lib/a.c": "", "lib/a.h": ""})
    manifest = program(f'sources = "{tmp_path}/lib/*.c"')
    before = source_key(manifest)
    write({"lib/a.h": "int x;"})
    assert source_key(manifest) != before


def test_state_folders_and_other_manifests_are_left_out(program, write, copy):
    manifest = program()
    before = source_key(manifest)
    write(dict.fromkeys(["app/.git/HEAD", "app/env/pyvenv.cfg", "app/state/.forkwise-home"], ""))
    write({"app/other.toml": manifest.path.read_text()})
    assert source_key(manifest) == before
    assert list(copy(manifest).iterdir()) == []


def test_writing_to_the_copy_never_reaches_the_original(tmp_path, program, write, copy):
    manifest = program()
    write({"outside.txt": "original"})
    (tmp_path / "app/link.txt").symlink_to(tmp_path / "outside.txt")
    (tmp_path / "app/cycle").symlink_to(".")
    (tmp_path / "app/dangling").symlink_to("absent")
    os.mkfifo(tmp_path / "app/pipe")
    root = copy(manifest)
    assert [path.name for path in root.iterdir()] == ["link.txt"]
    (root / "link.txt").write_text("changed")
    assert (tmp_path / "outside.txt").read_text() == "original"


def test_an_earlier_build_cannot_stand_in_for_ours(tmp_path, program, write, copy):
    write(dict.fromkeys(["app/configure", "app/a.c", "app/a.o", "app/app", "app/build/CMakeCache.txt"], ""))
    (tmp_path / "app/configure").chmod(0o555)
    root = copy(program(MAKE))
    assert sorted(path.name for path in root.iterdir()) == ["a.c", "a.o", "configure"]
    assert (root / "a.o").stat().st_mtime < (root / "a.c").stat().st_mtime
    assert os.access(root / "configure", os.X_OK)


def test_a_command_may_build_the_parent_folder(program, write, copy):
    write({"Makefile": "all:"})
    assert (copy(program('command = "make -C .."\nexe = "../out/app"')).parent / "Makefile").read_text() == "all:"


@pytest.mark.parametrize("limit", ["MAX_TREE_BYTES", "MAX_TREE_ENTRIES"])
def test_an_oversized_tree_is_refused(program, write, monkeypatch, limit):
    monkeypatch.setattr(inventory, limit, 2)
    write({"app/a.c": "int a;", "app/b.c": "int b;"})
    with pytest.raises(ProgramError, match="holds more than"):
        source_key(program())


def test_a_missing_standard_input_is_reported(program, copy):
    with pytest.raises(ProgramError, match="stdin 'absent' does not exist"):
        copy(program(run='stdin = "absent"'))


def test_a_nested_archive_lands_under_upstream(tmp_path, program, make_tar, copy):
    make_tar(tmp_path / "inner.tgz", {"lib-1/src/a.c": b"int a;", "lib-1/doc/a.txt": b""})
    digest = make_tar(tmp_path / "app/outer.tgz", {"top/inner.tgz": (tmp_path / "inner.tgz").read_bytes()})
    root = copy(program(source=f'archive = "outer.tgz"\nsha256 = "{digest}"\nnested = "inner.tgz"\ninclude = "src"'))
    assert [path for path in root.rglob("*") if path.is_file()] == [root / "upstream/src/a.c"]


@pytest.mark.parametrize(("entry", "name"), [("lib/*.jar", "lib/a.jar"), ("classes", "classes/app/Main.class")])
def test_an_absolute_class_path_is_keyed(tmp_path, program, write, entry, name):
    write({name: ""})
    manifest = program(f'class_path = "{tmp_path}/{entry}"')
    before = source_key(manifest)
    write({name: "rebuilt"})
    assert source_key(manifest) != before
