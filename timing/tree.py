import os
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from corpus.tree import LEFT_OVER_TIME, is_built

# Other links of the program, and what build systems make to test the compiler.
_OURS, _PROBES = re.compile(r"\.(layout\d+|reachable)"), {"CMakeFiles", "meson-private"}


def is_library(path: Path) -> bool:
    return ".so" in path.suffixes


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

    def products(self) -> list[Path]:
        """The programs and shared libraries that a build command has made here."""
        return [
            path
            for path in sorted(self.top.rglob("*"))
            if path.is_file()
            and not path.is_symlink()
            and (is_library(path) or os.access(path, os.X_OK))
            and not (
                _OURS.fullmatch(path.suffix) or _PROBES & set(path.parts) or path.stat().st_mtime == LEFT_OVER_TIME
            )
            and is_built(path)
        ]

    def evidence(self, name: str) -> Path:
        """The place for a file or folder that outlasts the command."""
        folder = self.failures or Path(tempfile.mkdtemp(prefix="forkwise-failure-"))
        folder.mkdir(parents=True, exist_ok=True)
        return folder / name
