import hashlib

import pytest

from corpus import fetch
from corpus.errors import ProgramError
from corpus.tree import lay_out, source_key

PYPI = 'pypi = "lib==1.0"'
DEBIAN = 'debian = "main/lib-1.0.tar.gz"'


@pytest.fixture
def digest(mirror, make_tar, write):
    write({"mirror/simple/lib/index.html": '<a href="/pool/main/lib-1.0.tar.gz">lib-1.0.tar.gz</a>'})
    return make_tar(mirror.folder / "pool/main/lib-1.0.tar.gz", {"lib-1.0/a.c": b"int a;"})


@pytest.fixture
def get(tmp_path, tmp_path_factory, program):
    def get(origin, sha256):
        manifest = program(source=f'{origin}\nsha256 = "{sha256}"')
        return (lay_out(manifest, tmp_path_factory.mktemp("copy"), tmp_path / "downloads") / "upstream/a.c").read_text()

    return get


@pytest.mark.parametrize("origin", [PYPI, DEBIAN])
def test_an_archive_is_downloaded_once(mirror, digest, get, origin):
    assert get(origin, digest) == "int a;"
    mirror.requests.clear()
    assert get(origin, digest) == get(origin + '\ninclude = "*.c"', digest) == "int a;"
    assert mirror.requests == []


def test_the_key_needs_no_download(mirror, program):
    assert len({source_key(program(source=f'{PYPI}\nsha256 = "{digit * 64}"')) for digit in "01"}) == 2
    assert mirror.requests == []


def test_a_wrong_hash_is_reported_and_nothing_is_cached(tmp_path, digest, get):
    with pytest.raises(ProgramError, match=f"has sha256 {digest}"):
        get(PYPI, "0" * 64)
    assert list((tmp_path / "downloads").iterdir()) == []


def test_a_damaged_cache_entry_is_downloaded_again(digest, get, write):
    write({f"downloads/{digest}": "damaged"})
    assert get(DEBIAN, digest) == "int a;"


@pytest.mark.parametrize(
    ("origin", "cause"),
    [
        ('pypi = "lib==2.0"', "no source archive"),
        ('pypi = "absent==1.0"', "no source archive"),
        ('debian = "main/absent.tar.xz"', "FORKWISE_DEBIAN_MIRROR"),
        ('archive = "absent.tar"', "does not exist"),
    ],
)
def test_a_missing_archive_is_reported(digest, get, origin, cause):
    with pytest.raises(ProgramError, match=cause):
        get(origin, digest)


def test_a_mirrors_password_stays_out_of_the_message(mirror, digest, get, monkeypatch):
    monkeypatch.setenv("FORKWISE_DEBIAN_MIRROR", f"http://user:example-password@{mirror.address}")
    with pytest.raises(ProgramError, match="404") as error:
        get('debian = "main/absent.tar.xz"', digest)
    assert "example-password" not in str(error.value)


def test_an_oversized_download_is_stopped(digest, get, monkeypatch):
    monkeypatch.setattr(fetch, "MAX_DOWNLOAD_BYTES", 10)
    with pytest.raises(ProgramError, match="larger than 10 bytes"):
        get(DEBIAN, digest)


@pytest.mark.parametrize("archive", ["archive", "snapshot"])
def test_a_file_that_left_debians_pool_comes_from_an_archive_and_its_hash_is_checked(mirror, digest, get, archive):
    (mirror.folder / archive).mkdir()
    (mirror.folder / "pool").rename(mirror.folder / archive / "pool")
    assert get(DEBIAN, digest) == "int a;"
    assert mirror.requests[0] == "/pool/main/lib-1.0.tar.gz"
    with pytest.raises(ProgramError, match=f"has sha256 {digest}"):
        get(DEBIAN, "0" * 64)


def test_the_archives_can_be_switched_off(mirror, digest, get, monkeypatch):
    monkeypatch.setattr(fetch, "DEBIAN_ARCHIVES", f"http://{mirror.address}/archive")
    monkeypatch.setenv("FORKWISE_DEBIAN_ARCHIVES", "")
    with pytest.raises(ProgramError, match="404"):
        get('debian = "main/absent.tar.xz"', digest)
    assert mirror.requests == ["/pool/main/absent.tar.xz"]


@pytest.mark.parametrize("origin", [PYPI, DEBIAN])
def test_a_download_that_breaks_off_is_tried_three_times(tmp_path, mirror, digest, get, origin):
    mirror.breaks += [0, 20, 40]
    with pytest.raises(ProgramError, match="broke off 3 times"):
        get(origin, digest)
    assert list((tmp_path / "downloads").iterdir()) == []
    mirror.breaks += [0, 20]
    assert get(origin, digest) == "int a;"


def test_jars_come_from_maven_whole_and_once(mirror, program, write, tmp_path, monkeypatch):
    monkeypatch.setenv("FORKWISE_MAVEN_MIRROR", f"http://{mirror.address}/")
    write({"mirror/org/example/lib/1.0/lib-1.0.jar": "lib", "mirror/x/other-core/2/other-core-2.jar": "other"})
    lib, other = (hashlib.sha256(text).hexdigest() for text in (b"lib", b"other"))
    manifest = program(source=f'[source.maven]\n"org.example:lib:1.0" = "{lib}"\n"x:other-core:2" = "{other}"')
    for copy in "first", "second":
        mirror.requests.clear()
        jars = (lay_out(manifest, tmp_path / copy, tmp_path / "downloads") / "upstream").iterdir()
        assert {jar.name: jar.read_text() for jar in jars} == {"lib.jar": "lib", "other-core.jar": "other"}
        assert len(mirror.requests) == (2 if copy == "first" else 0)
    for version, cause in ("1.0", f"has sha256 {lib}"), ("2.0", "FORKWISE_MAVEN_MIRROR"):
        manifest = program(source=f'maven = {{"org.example:lib:{version}" = "{"0" * 64}"}}')
        with pytest.raises(ProgramError, match=cause):
            lay_out(manifest, tmp_path / version, tmp_path / "downloads")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ('maven = {"a:b" = "HASH"}', "must be group:artifact:version"),
        ('maven = {"a:../b:1" = "HASH"}', "must be group:artifact:version"),
        ('maven = {"a:b:1" = "HASH", "a:b:2" = "HASH"}', "one artifact twice"),
        ('maven = {"a:b:1" = "HASH"}\nsha256 = "HASH"', "has sha256, which maven does not use"),
        ('maven = "a:b:1"', r"\[source\] maven needs a table"),
    ],
)
def test_a_bad_table_of_jars_is_refused(program, source, cause):
    with pytest.raises(ProgramError, match=cause):
        program(source=source.replace("HASH", "0" * 64))
