import tarfile
import zipfile

import pytest

from corpus import extract as module
from corpus.extract import ArchiveError, extract


@pytest.fixture
def unpack(tmp_path, make_tar):
    def unpack(members, include=()):
        make_tar(tmp_path / "archive", members)
        out = tmp_path / "out"
        extract(tmp_path / "archive", out, include)
        assert not any(path.is_symlink() for path in out.rglob("*"))
        return {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*") if not path.is_dir()}

    return unpack


def test_the_top_folder_is_stripped(unpack):
    assert unpack({"./lib-1/src/a.c": b"a", "./lib-1/b.c": b"b"}, ["src/*.c"]) == {"src/a.c": b"a"}


def test_an_archive_without_a_top_folder_keeps_its_paths(unpack):
    assert unpack({"src/a.c": b"a", "a.c": b"b", "doc/a.c": b"c"}, ["a.c", "src"]) == {"src/a.c": b"a", "a.c": b"b"}


def test_a_debian_package_unpacks_unless_it_is_cut_short(tmp_path, make_tar):
    make_tar(tmp_path / "data", {"./usr/share/java/a.jar": b"a"})
    parts = {"debian-binary": b"2.0\n", "control.tar": b"odd", "data.tar": (tmp_path / "data").read_bytes()}
    members = (f"{name:48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2) for name, data in parts.items())
    (tmp_path / "a.deb").write_bytes(package := b"!<arch>\n" + b"".join(members))
    extract(tmp_path / "a.deb", tmp_path / "out")
    assert (tmp_path / "out/share/java/a.jar").read_bytes() == b"a"
    (tmp_path / "a.deb").write_bytes(package[:100])
    with pytest.raises(ArchiveError, match="is not a Debian package"):
        extract(tmp_path / "a.deb", tmp_path / "other")


def test_a_zip_archive_unpacks(tmp_path):
    with zipfile.ZipFile(tmp_path / "archive", "w") as archive:
        archive.writestr("lib-1/a.c", "int a;")
    extract(tmp_path / "archive", tmp_path / "out")
    assert (tmp_path / "out/a.c").read_text() == "int a;"


@pytest.mark.parametrize("name", ["../../escaped", "top/../../../escaped", "{tmp}/escaped"])
def test_a_path_outside_is_refused_and_nothing_is_left(tmp_path, unpack, name):
    with pytest.raises(ArchiveError, match="outside"):
        unpack({"top/a.c": b"", name.format(tmp=tmp_path): b""})
    assert [path.name for path in tmp_path.iterdir()] == ["archive"]


def test_inner_links_become_copies_and_other_special_files_vanish(tmp_path, unpack):
    (tmp_path / "private").write_text("private")
    members = {
        "top/soft": (tarfile.SYMTYPE, "a"),
        "top/a": b"a",
        "top/hard": (tarfile.LNKTYPE, "top/a"),
        "top/absolute": (tarfile.SYMTYPE, str(tmp_path / "private")),
        "top/relative": (tarfile.SYMTYPE, "../../../private"),
        "top/device": (tarfile.CHRTYPE, ""),
    }
    assert unpack(members) == {"a": b"a", "soft": b"a", "hard": b"a"}


@pytest.mark.parametrize(
    "members", [{"a": bytes(101)}, {"a": bytes(60), "b": (tarfile.LNKTYPE, "a")}, dict.fromkeys("abcd", b"")]
)
def test_a_bomb_is_refused(unpack, monkeypatch, members):
    monkeypatch.setattr(module, "MAX_UNPACKED_BYTES", 100)
    monkeypatch.setattr(module, "MAX_MEMBERS", 3)
    with pytest.raises(ArchiveError, match="unpacks to more than"):
        unpack(members)


def test_a_name_that_is_both_file_and_folder_is_refused(unpack):
    with pytest.raises(ArchiveError, match="both"):
        unpack({"top/a": b"", "top/a/b": b""})


def test_an_include_that_matches_nothing_is_refused(unpack):
    with pytest.raises(ArchiveError, match="matches 'scr'"):
        unpack({"top/src/a.c": b""}, ["src", "scr"])


def test_a_file_that_is_no_archive_is_refused(tmp_path):
    (tmp_path / "archive").write_text("<html>Sign in</html>")
    with pytest.raises(ArchiveError, match="not a tar or zip"):
        extract(tmp_path / "archive", tmp_path / "out")
