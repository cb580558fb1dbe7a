"""Where Forkwise keeps things."""

import errno
import os
import tempfile
from pathlib import Path

import platformdirs

from warehouse.files import WarehouseError


def _from_environment(name: str) -> Path | None:
    return Path(value).expanduser().resolve() if (value := os.environ.get(name)) else None


def home() -> Path:
    """The warehouse, artefacts, reports and Dagster's run history."""
    return _from_environment("FORKWISE_HOME") or platformdirs.user_data_path("forkwise").resolve()


def cache() -> Path:
    """Downloads, toolchains and plugins, all of which can be fetched or built again."""
    return _from_environment("FORKWISE_CACHE") or platformdirs.user_cache_path("forkwise").resolve()


def corpus() -> Path | None:
    """A folder of manifests that takes the place of the shipped corpus."""
    return _from_environment("FORKWISE_CORPUS")


def models() -> Path:
    """The links to the latest models and to those in use."""
    return home() / "models"


def require_writable(*folders: Path) -> None:
    """For folders in the home or the cache, before work that would otherwise fail halfway or blame a program."""
    for folder in folders:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise WarehouseError(_unwritable(folder, error) or str(error)) from error


def explained(error: Exception) -> str:
    """The error's message, or one with the way out if it comes from a home or cache that cannot be written."""
    if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS) and isinstance(error.filename, str):
        return _unwritable(Path(error.filename), error) or str(error)
    return str(error)


def _unwritable(path: Path, error: OSError) -> str | None:
    for variable, folder in (("FORKWISE_CACHE", cache()), ("FORKWISE_HOME", home())):
        if path.is_relative_to(folder) or folder.is_relative_to(path):
            return f"cannot write {path}: {error.strerror}. Make it writable, or set {variable} to a folder that is."
    return None
