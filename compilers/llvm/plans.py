"""Tells the measuring plugin what to instrument, and reads what it logged."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal


@dataclass(frozen=True)
class Plan:
    """Counting logs which of `actions` each site allows. Forking gives each of `sites` its list of forks."""

    mode: Literal["count", "loop", "nest", "function", "count calls", "calls"]
    actions: Sequence[str] = ()
    sites: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def write(self, folder: Path, sources: Path) -> dict[str, str]:
        """Save the plan for a build of the tree at `sources`, and return the environment that selects it."""
        (folder / "log").mkdir()
        path = folder / "plan.json"
        path.write_text(json.dumps(vars(self) | {"root": str(sources.resolve()), "log": str(folder / "log")}))
        return {"FORKWISE_PLAN": str(path)}


def read_log(folder: Path) -> list[dict[str, Any]]:
    """The plugin's records: a site each after counting, a fork each after forking."""
    return [record for path in sorted((folder / "log").iterdir()) for record in json.loads(path.read_text())]
