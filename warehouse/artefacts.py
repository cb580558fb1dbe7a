"""Folders of files, each made once and named by the hash of its inputs."""

import io
import json
import shutil
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from warehouse.files import replacing

_RECEIPT = ".receipt.json"


@dataclass(frozen=True)
class Artefacts:
    _folder: Path

    def path(self, kind: str, key: str) -> Path:
        return self._folder / kind / key

    def has(self, kind: str, key: str) -> bool:
        """Whether the artefact was finished, and its files still have the sizes that they had then."""
        folder = self.path(kind, key)
        try:
            sizes: dict[str, int] = json.loads((folder / _RECEIPT).read_text())
            return all((folder / name).stat().st_size == size for name, size in sizes.items())
        except (OSError, ValueError):
            return False

    def ensure(self, kind: str, key: str, make: Callable[[Path], object]) -> Path:
        """The artefact's folder, which `make` fills if need be. It is made in place, since builds record paths."""
        folder = self.path(kind, key)
        if self.has(kind, key):
            return folder
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not self.has(kind, key):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                make(folder)
                files = (path for path in folder.rglob("*") if path.is_file())
                sizes = {str(path.relative_to(folder)): path.stat().st_size for path in files}
                with replacing(folder / _RECEIPT) as draft:
                    draft.write_text(json.dumps(sizes))
        return folder

    def packed(self, kind: str, key: str) -> bytes:
        """For another machine's `unpack`."""
        with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz", compresslevel=1) as archive:
            for path in sorted(self.path(kind, key).iterdir()):
                if path.name != _RECEIPT:
                    archive.add(path, path.name)
        return data.getvalue()

    def unpack(self, kind: str, key: str, data: bytes) -> Path:
        def extract(folder: Path) -> None:
            with tarfile.open(fileobj=io.BytesIO(data)) as archive:
                # Python has it from 3.11.4 on.
                archive.extraction_filter = getattr(tarfile, "data_filter", None)
                archive.extractall(folder)

        return self.ensure(kind, key, extract)
