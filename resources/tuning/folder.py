"""The folder that a tuning leaves: all that plain clang needs to build the winner again."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from compilers.llvm.builds import COMMON_FLAGS, Build
from compilers.llvm.rebuilds import Rebuilder
from compilers.llvm.recipes import Recipe
from corpus.errors import ProgramError
from corpus.units import Unit
from warehouse.files import replacing

FORMAT = 1
_RESULT, _FLAGS, _ENVIRONMENT = "result.json", "flags", "environment"
_WRAPPERS = {"cc": "clang", "c++": "clang++"}
# It keeps the folder out of the program's files, if it lies among them.
_MARKER = ".forkwise-tuning"
_HASHED = re.compile(r"(decisions|profile|runtime|forkwise-llvm[\d.]+)-[0-9a-f]{20}\.(so|json|profdata|a)")


class Folder:
    """Making one creates the folder, and checks that nothing of the user's would be overwritten."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.mkdir(parents=True, exist_ok=True)
            was_marked = (path / _MARKER).exists()
            with replacing(path / _MARKER) as draft:
                draft.touch()
            # It must not hide the user's own files.
            if not was_marked and not self._is_only_ours():
                (path / _MARKER).unlink()
        except OSError as error:
            raise ProgramError(f"--out {path}: cannot be written: {error.strerror}. Name a folder.") from error
        self.earlier = self._read()
        taken = [name for name in (_RESULT, _FLAGS, _ENVIRONMENT, *_WRAPPERS) if (path / name).exists()]
        if taken and not self.earlier:
            (path / _MARKER).unlink(missing_ok=True)
            raise ProgramError(f"--out {path}: has a file {taken[0]} that is not from a tuning. Name another folder.")

    def _is_only_ours(self) -> bool:
        ours = (_MARKER, _RESULT, _FLAGS, _ENVIRONMENT, *_WRAPPERS)
        return all(path.name in ours or _HASHED.fullmatch(path.name) for path in self.path.iterdir())

    def _read(self) -> dict[str, Any] | None:
        try:
            found = json.loads((self.path / _RESULT).read_text())
            version, choices = found["format"], {entry["choice"]: entry["value"] for entry in found["choices"]}
        except (OSError, ValueError, LookupError, TypeError):
            return None
        if version != FORMAT:
            raise ProgramError(f"{self.path / _RESULT}: has format {version!r}, not {FORMAT}. Upgrade Forkwise.")
        return dict(found) if all(isinstance(word, str) for pair in choices.items() for word in pair) else None

    def write(self, builder: Rebuilder, recipe: Recipe | None, result: Mapping[str, Any]) -> dict[str, Any]:
        """Without a recipe the flags are the program's own. The old ones work until the new ones are whole."""
        plain = builder.plain.build
        words = [*_own_flags(plain, builder.units), "-fuse-ld=lld"]
        if recipe:
            variant = recipe.write(self.path, copies=True)
            words += [*COMMON_FLAGS, *variant.flags, *variant.link_flags]
        words = ["--start-no-unused-arguments", *words, "--end-no-unused-arguments"]
        env = recipe.env if recipe else {}
        where = {"flags": str(self.path / _FLAGS), "clang": str(plain.toolchain.clang), "environment": env}
        stored = {"format": FORMAT, **result, **where}
        self._put(_RESULT, json.dumps(stored, indent=1) + "\n")
        self._put(_FLAGS, text := "".join(re.sub(r"""([\s"'\\])""", r"\\\1", word) + "\n" for word in words))
        self._put(_ENVIRONMENT, "".join(f"export {name}={shlex.quote(value)}\n" for name, value in env.items()))
        for name, driver in _WRAPPERS.items():
            # While it was tuned, the command had these in CFLAGS.
            usual = _for_driver(plain.manifest.build.flags, driver) if plain.manifest.build.command else []
            command = shlex.join([str(plain.toolchain.tool(driver)), *usual]), shlex.quote(f"@{self.path / _FLAGS}")
            # Last, so that they win over the level that a makefile sets.
            self._put(name, '#!/bin/sh\nexec {} "$@" {}\n'.format(*command))
            (self.path / name).chmod(0o755)
        for path in self.path.iterdir():
            if _HASHED.fullmatch(path.name) and path.stem not in text:
                path.unlink()
        return stored

    def _put(self, name: str, text: str) -> None:
        with replacing(self.path / name) as draft:
            draft.write_text(text, errors="surrogateescape")


def _any_language(flags: Sequence[str]) -> list[str]:
    return [flag for flag in flags if not flag.startswith(("-std=", "--std="))]


def _for_driver(flags: Sequence[str], driver: str) -> list[str]:
    return [flag for flag in flags if _any_language([flag]) or ("++" in flag) == ("++" in driver)]


def _own_flags(plain: Build, units: Sequence[Unit]) -> list[str]:
    """A file list has no other place for its flags. The others bring their own, but the level may have been ours."""
    build = plain.manifest.build
    if not build.sources:
        levels = {tuple([flag for flag in unit.flags if flag.startswith("-O")][-1:]) for unit in units}
        added = _any_language(build.flags) if build.compile_commands and "flags" in build.model_fields_set else []
        return [*added, *(levels.pop() if len(levels) == 1 else ()), *(build.libs if build.compile_commands else ())]
    # C and C++ files get different -std flags, and neither accepts the other's.
    shared = [flag for flag in units[0].flags if all(flag in unit.flags for unit in units)]
    return [*shared, *build.libs, *["-lstdc++", "-lm"] * any(unit.cxx for unit in units)]
