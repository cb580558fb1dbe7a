"""What the user asked of `forkwise init`."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus.errors import ProgramError

MANIFEST = "forkwise.toml"
# A workload as the user would type it, under the keys `train`, `validate` and perhaps `server`.
Commands = Mapping[str, str]


@dataclass(frozen=True)
class Request:
    """Each of `validations` goes with the workload at the same place in `runs`."""

    folder: Path
    runs: Sequence[str] = ()
    validations: Sequence[str] = ()
    server: str | None = None
    metric: str | None = None
    exe: str | None = None
    system: str | None = None
    force: bool = False
    status: int = 0
    compiler: str | None = None
    calls: int | None = None

    def __post_init__(self) -> None:
        if not self.folder.is_dir():
            raise ProgramError(f"{self.folder}: is not a folder. Name the project's top folder, unpacked.")
        if len(self.validations) > len(self.runs) or ((self.server or self.metric) and not self.runs):
            raise ProgramError("--validate, --server and --metric each go with a --run. Give that too.")
        if os.path.lexists(self.manifest) and not self.force:
            raise ProgramError(f"{self.manifest}: exists. Edit it, or give --force to write it anew.")
        if not os.access(self.folder, os.W_OK):
            raise ProgramError(f"{self.folder}: cannot be written to, so it cannot get a {MANIFEST}. Use a copy.")

    @property
    def manifest(self) -> Path:
        return self.folder.resolve() / MANIFEST

    @property
    def name(self) -> str:
        """That of the folder, without a version."""
        plain = re.sub(r"[-_]v?\d[\w.+~-]*$", "", self.manifest.parent.name)
        return re.sub(r"[^A-Za-z0-9_+]+", "-", plain).strip("_+-")[:64] or "program"

    @property
    def workloads(self) -> list[Commands]:
        validations = [*self.validations, *self.runs[len(self.validations) :]]
        server = {"server": self.server} if self.server else {}
        given = [{"train": a, "validate": b, **server} for a, b in zip(self.runs, validations, strict=True)]
        # A workload runs in a copy, and an absolute path would lead it back to the user's own files.
        folders = "|".join(re.escape(f"{folder}/") for folder in (self.folder.absolute(), self.folder.resolve()))
        return [{key: re.sub(rf"(?<![\w/.])({folders})", "./", text) for key, text in each.items()} for each in given]
