"""Keeps Forkwise's folders apart from a user's folders of the same names.

Names such as `assets` and `resources` are the custom in Dagster projects, and one process can hold only one module of
each name. So Forkwise's are loaded as `forkwise._app.assets` and so on, and their own import statements lead there.
For all other code the short name is the user's module if there is one, and otherwise stands for Forkwise's.
"""

import builtins
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType

# In a wheel the folders lie under _app, so that it claims only one name. In a checkout they lie beside this package.
_PACKED = Path(__file__).resolve().parent / "_app"
ROOT = _PACKED if _PACKED.is_dir() else _PACKED.parents[1]
FOLDERS = (
    *("pipelines", "assets", "checks", "workflows", "resources", "reports", "compilers", "timing"),
    *("learning", "warehouse", "corpus"),
)
_PRIVATE = "forkwise._app"
_SELF = "forkwise/imports.py"


def _import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    if level or (folder := name.partition(".")[0]) not in FOLDERS:
        return builtins.__import__(name, globals, locals, fromlist, level)
    module = builtins.__import__(f"{_PRIVATE}.{name}", globals, locals, fromlist)
    return module if fromlist else sys.modules[f"{_PRIVATE}.{folder}"]


class _OwnLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
        super().exec_module(module)


class _AliasLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(f"{_PRIVATE}.{module.__name__}")


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        package, *below = name.split(".")
        if name == _PRIVATE:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(ROOT)]
            return spec
        if package == "forkwise":
            if (own := PathFinder.find_spec(name, path)) and own.origin and isinstance(own.loader, SourceFileLoader):
                own.loader = _OwnLoader(name, own.origin)
            return own
        if package not in FOLDERS:
            return None
        ours = ROOT.joinpath(package, *below)
        is_ours = ours.is_dir() or ours.with_suffix(".py").is_file()
        return self._users(name, path) or (ModuleSpec(name, _AliasLoader()) if is_ours else None)

    def _users(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """What Python would find if no copy of Forkwise were on its path."""

        def is_forkwises(folder: Path) -> bool:
            return folder.is_relative_to(ROOT / name.partition(".")[0]) or folder == ROOT or (folder / _SELF).exists()

        elsewhere = [folder for folder in path or sys.path if not is_forkwises(Path(folder).resolve())]
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        found = (finder.find_spec(name, elsewhere if path or finder is PathFinder else None) for finder in others)
        return next(filter(None, found), None)


def redirect(name: str) -> None:
    """For a folder that Python found by its short name before `forkwise` was imported."""
    if name in FOLDERS:
        del sys.modules[name]
        import_module(name)


sys.meta_path.insert(0, _Finder())
