"""`pipelines.definitions` under a name that works from any folder: `dagster job execute -m forkwise.definitions`."""

from pipelines.definitions import defs

__all__ = ["defs"]
