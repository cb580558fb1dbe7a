"""A copy of a program's files that a workload may change, and that is put back before its next run."""

import os
import shutil
import stat
from pathlib import Path

_State = dict[str, tuple[int, ...]]


class Scratch:
    def __init__(self, original: Path, top: Path) -> None:
        self._original, self._top = original, top
        shutil.copytree(original, top, symlinks=True, copy_function=self._copy)
        self._names = sorted(self._state())
        self.mark()

    def mark(self) -> None:
        """Take the files as they are now for unchanged."""
        self._marked = self._state()

    def written(self) -> dict[Path, bool]:
        """The files that a run wrote, and whether each is new."""
        changed = (name for name, state in self._state().items() if state != self._marked.get(name))
        return {self._top / name: name not in self._marked for name in changed if (self._top / name).is_file()}

    def restore(self) -> None:
        """Only what has changed is copied again."""
        now = self._state()
        for name, state in sorted(now.items(), reverse=True):
            if state != self._marked.get(name):
                (shutil.rmtree if stat.S_ISDIR(state[0]) else os.unlink)(self._top / name)
                del now[name]
        for name in (name for name in self._names if name not in now):
            source, target = self._original / name, self._top / name
            if source.is_dir() and not source.is_symlink():
                shutil.copytree(source, target, symlinks=True, copy_function=self._copy, dirs_exist_ok=True)
            elif not os.path.lexists(target):
                self._copy(source, target)

    def _copy(self, source: str | Path, target: str | Path) -> None:
        """A script that the build wrote, as libtool does, must lead to this copy's programs."""
        shutil.copy2(source, target, follow_symlinks=False)
        if (path := Path(target)).is_symlink() or not os.access(path, os.X_OK):
            return
        with path.open("rb") as file:
            text = start + file.read() if (start := file.read(2)) == b"#!" else b""
        if (old := os.fsencode(self._original)) in text:
            path.unlink()
            path.write_bytes(text.replace(old, os.fsencode(self._top)))
            shutil.copystat(source, path)

    def _state(self) -> _State:
        found: _State = {}
        folders = [self._top]
        for folder in folders:
            # A workload may have locked it, which would keep it from being emptied.
            folder.chmod(0o755)
            for path in folder.iterdir():
                about, name = path.lstat(), str(path.relative_to(self._top))
                if stat.S_ISDIR(about.st_mode):
                    folders.append(path)
                    found[name] = (stat.S_IFDIR,)
                else:
                    found[name] = about.st_mode, about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns
        return found
