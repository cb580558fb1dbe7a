"""Programs, archives and a mirror that the tests make for themselves."""

import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from corpus.manifest import load_manifest


@pytest.fixture
def write(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return write


@pytest.fixture
def program(tmp_path, write):
    def program(build='sources = ["*.c"]', run="", source="", folder="app"):
        text = f'name = "app"\n[build]\n{build}\n[run]\ntrain = "{{exe}} 1"\nvalidate = "{{exe}} 2"\n{run}\n'
        write({f"{folder}/program.toml": text + (f"[source]\n{source}" if source else "")})
        return load_manifest(tmp_path / folder / "program.toml")

    return program


@pytest.fixture
def make_tar():
    def make_tar(path, members):
        """Members are bytes, or a tar type with a link's target. Returns the archive's hash."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(path, "w:gz") as tar:
            for name, content in members.items():
                info = tarfile.TarInfo(name)
                if isinstance(content, bytes):
                    info.size = len(content)
                    tar.addfile(info, io.BytesIO(content))
                else:
                    info.type, info.linkname = content
                    tar.addfile(info)
        return hashlib.sha256(path.read_bytes()).hexdigest()

    return make_tar


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A loopback server that stands in for the package index, and for Debian's mirror and archives."""
    folder = tmp_path / "mirror"
    folder.mkdir()
    requests = []
    # Each download of an archive takes one item, and then ends after so many bytes.
    breaks = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def copyfile(self, source, target):
            target.write(source.read(breaks.pop() if breaks and self.path.endswith(".gz") else -1))

        def end_headers(self):
            # As some real mirrors do.
            if self.path.endswith(".gz"):
                self.send_header("Content-Encoding", "gzip")
            super().end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        address = f"127.0.0.1:{server.server_port}"
        monkeypatch.setenv("PIP_INDEX_URL", f"http://{address}/simple")
        monkeypatch.setenv("FORKWISE_DEBIAN_MIRROR", f"http://{address}")
        monkeypatch.setenv("FORKWISE_DEBIAN_ARCHIVES", f"http://{address}/archive http://{address}/snapshot/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield SimpleNamespace(folder=folder, requests=requests, breaks=breaks, address=address)
        server.shutdown()
        thread.join()
