"""Where Forkwise keeps things."""

import os
from pathlib import Path

import platformdirs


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


def model(which: str, compiler: str = "llvm") -> Path:
    """A link to the folder with the "latest" or the "promoted" policy and its card, or the "inline-latest" one."""
    return home() / "models" / (which if compiler == "llvm" else f"{compiler}-{which}")
