"""A private copy of a program's files, and what a build command makes in it."""

import os
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from corpus.manifest import Manifest
from corpus.tree import LEFT_OVER_TIME, is_built
from corpus.units import matches

# Other links of the program, and what build systems make to test the compiler.
_OURS, _PROBES = re.compile(r"\.(layout\d+|order\d+|reachable)"), {"CMakeFiles", "meson-private"}


def is_library(path: Path) -> bool:
    return ".so" in path.suffixes


@dataclass(frozen=True)
class Tree:
    """A private copy of a program's files. `root` stands for the manifest's folder, and lies at or below `top`.

    What shows a failure of the program is kept under `failures`. `prefix` has what the manifest's setup installed.
    """

    top: Path
    root: Path
    failures: Path | None = None
    prefix: Path | None = None

    def environment(self, *first: Path) -> dict[str, str]:
        """For commands that run here. They find the programs in these folders, and those that the setup installed."""
        folders = [*first, *([self.prefix / "bin"] if self.prefix else [])]
        found = {"PATH": os.pathsep.join([*map(str, folders), os.environ.get("PATH", os.defpath)])} if folders else {}
        return found | ({"FORKWISE_PREFIX": str(self.prefix)} if self.prefix else {})

    def libraries(self, manifest: Manifest) -> list[str]:
        """The shared libraries that the manifest's globs match, by their paths from the root and without links."""
        root = self.root.resolve()
        files = {(root / name).resolve() for pattern in manifest.build.library for name in matches(pattern, root)}
        built = (path for path in files if path.is_file() and is_built(path) and not _OURS.fullmatch(path.suffix))
        return sorted(os.path.relpath(path, root) for path in built if path.suffix not in (".a", ".o"))

    def main_product(self, manifest: Manifest) -> str | None:
        """What {exe} stands for in a program that a command builds: its `exe`, or else its first library."""
        return (
            os.path.normpath(manifest.build.exe) if manifest.build.exe else min(self.libraries(manifest), default=None)
        )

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
