"""The revision of each piece of Python that decides what is measured. revisions.toml says when one is raised."""

import functools
import tomllib
from pathlib import Path

REVISIONS = Path(__file__).with_suffix(".toml")


@functools.cache
def revision(name: str) -> int:
    return int(tomllib.loads(REVISIONS.read_text())[name]["revision"])
