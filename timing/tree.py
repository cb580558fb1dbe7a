import tempfile
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Tree:
    """A private copy of a program's files. `root` stands for the manifest's folder, and lies at or below `top`.

    What shows a failure of the program is kept under `failures`.
    """

    top: Path
    root: Path
    failures: Path | None = None

    def moved_to(self, top: Path) -> "Tree":
        return replace(self, top=top, root=top / self.root.relative_to(self.top))

    def evidence(self, name: str) -> Path:
        """The place for a file or folder that outlasts the command."""
        folder = self.failures or Path(tempfile.mkdtemp(prefix="forkwise-failure-"))
        folder.mkdir(parents=True, exist_ok=True)
        return folder / name
