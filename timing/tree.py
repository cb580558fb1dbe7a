from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Tree:
    """A private copy of a program's files. `root` stands for the manifest's folder, and lies at or below `top`."""

    top: Path
    root: Path

    def moved_to(self, top: Path) -> "Tree":
        return Tree(top, top / self.root.relative_to(self.top))
