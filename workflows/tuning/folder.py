"""The folder that a tuning leaves: all that plain clang needs to build the winner again, wherever it is moved."""

import json
import os
import re
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from compilers.llvm.compiler import COMPILER
from compilers.llvm.delivery import COMPILERS, CONFIG, FLAGS
from compilers.llvm.recipes import LIBRARY_CONFIG
from compilers.llvm.wrappers import ARCHIVERS
from corpus.errors import ProgramError
from corpus.fetch import file_sha256
from corpus.manifest import load_manifest
from warehouse.files import replacing
from workflows.tuning.inputs import Inputs, inputs_of

# Version 1 had no configuration file, no inputs and no hashes, and its compilers work only where they were written.
FORMAT = 2
RESULT, _ENVIRONMENT, _INPUTS = "result.json", "environment", "inputs.json"
_FIRST_NAMES = (FLAGS, _ENVIRONMENT, *COMPILERS)
_NAMES = (*_FIRST_NAMES, CONFIG, _INPUTS, *ARCHIVERS)
# Most C projects ignore such files, and a clone without them could not build.
_IGNORE, _UNIGNORED = ".gitignore", "!runtime-*.a\n!decisions-*\n!order-*\n!forkwise-llvm*.so\n!profile-*.profdata\n"
# It keeps the folder out of the program's files, if it lies among them.
_MARKER = ".forkwise-tuning"
_HASHED = re.compile(r"(decisions|order|profile|runtime|forkwise-llvm[\d.]+)-[0-9a-f]{20}\.(so|json|txt|profdata|a)")
_HEADERS = f"headers-{'[0-9a-f]' * 20}/{LIBRARY_CONFIG}"
_FIGURES = (
    *("speedup", "ci_low", "ci_high", "p_value", "control", "outputs_match"),
    *("not_surely_better", "portable_cost", "over_pgo_lto"),
)


class Folder:
    """`earlier` and `inputs` are those of the tuning that it holds."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.earlier = self._read()
        try:
            self.inputs = Inputs.model_validate(json.loads((path / _INPUTS).read_text())) if self.earlier else None
        except (OSError, ValueError):
            self.inputs = None

    @property
    def choices(self) -> dict[str, str]:
        return {entry["choice"]: entry["value"] for entry in self.earlier["choices"]} if self.earlier else {}

    @property
    def own_names(self) -> set[str]:
        """The files that a tuning wrote here."""
        if not self.earlier:
            return set()
        if self.earlier["format"] == 1:
            return {RESULT, *_FIRST_NAMES, *(path.name for path in self.path.iterdir() if _HASHED.fullmatch(path.name))}
        return {RESULT, *self.earlier["files"]}

    def texts(self) -> list[str]:
        """What the choices `calls` and `layout` stand for, if the winner has them and nobody has edited them."""
        return [
            (self.path / name).read_text() for name in self.own_names - set(self.altered()) if name.endswith(".txt")
        ]

    def altered(self) -> list[str]:
        """Those of them that are gone, or that someone has edited."""
        hashes = self.earlier.get("files", {}) if self.earlier else {}
        return [name for name, digest in hashes.items() if _hash(self.path / name) != digest]

    def claim(self) -> None:
        """Creates it, and checks that nothing of the user's would be overwritten."""
        ours = {Path(name).parts[0] for name in self.own_names - set(self.altered())}
        if taken := [name for name in (RESULT, *_NAMES) if os.path.lexists(self.path / name) and name not in ours]:
            what = "was edited since the last tuning" if taken[0] in self.own_names else "is not from a tuning"
            raise ProgramError(
                f"--out {self.path}: has a file {taken[0]} that {what}. Move it, or name another folder."
            )
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            # The marker must not hide the user's own files.
            is_marked = (self.path / _MARKER).exists() or {path.name for path in self.path.iterdir()} <= ours
            with replacing(self.path / _MARKER) as draft:
                draft.touch()
            if not is_marked:
                (self.path / _MARKER).unlink()
        except OSError as error:
            raise ProgramError(f"--out {self.path}: cannot be written: {error.strerror}. Name a folder.") from error

    def withdraw_figures(self) -> None:
        """The flags stay, since they may still serve, but what was measured with them is of another state."""
        if self.earlier and self.earlier.get("speedup") is not None:
            unknown = dict.fromkeys(("contribution", "ci_low", "ci_high"))
            choices = [choice | unknown for choice in self.earlier["choices"]]
            self.earlier |= dict.fromkeys(_FIGURES) | {"verdict": "not measured", "pairs": 0, "choices": choices}
            self.earlier["workloads"] = []
            self._put(RESULT, json.dumps(self.earlier, indent=1) + "\n")

    def write(
        self,
        deliver: Callable[[], Mapping[str, str]],
        env: Mapping[str, str],
        inputs: Inputs,
        result: Mapping[str, Any],
    ) -> dict[str, Any]:
        """`deliver` puts the files that the flags name here, and gives the texts. The old flags work until then."""
        self.claim()
        before, texts = self.own_names, dict(deliver())
        placed = [p.name for p in self.path.iterdir() if _HASHED.fullmatch(p.name) and p.stem in texts[FLAGS]]
        headers = [path.relative_to(self.path) for path in self.path.glob(_HEADERS)]
        placed += [str(header) for header in headers if header.parts[0] in texts[FLAGS]]
        texts[_ENVIRONMENT] = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in env.items())
        texts[_INPUTS] = json.dumps(inputs.model_dump(), indent=1) + "\n"
        if not os.path.lexists(self.path / _IGNORE) or _IGNORE in before - set(self.altered()):
            texts[_IGNORE] = _UNIGNORED
        for name, text in texts.items():
            self._put(name, text)
        files = {name: _hash(self.path / name) for name in sorted([*texts, *placed])}
        stored = {"format": FORMAT, **result, "environment": dict(env), "files": files}
        self._put(RESULT, json.dumps(stored, indent=1) + "\n")
        for name in before - set(files):
            if _HASHED.fullmatch(name) or name in ARCHIVERS:
                (self.path / name).unlink(missing_ok=True)
            elif Path(name) in headers:
                (self.path / name).unlink()
                with suppress(OSError):
                    os.removedirs((self.path / name).parent)
        return stored

    def _read(self) -> dict[str, Any] | None:
        try:
            found = json.loads((self.path / RESULT).read_text())
            version, choices = found["format"], {entry["choice"]: entry["value"] for entry in found["choices"]}
            words = [
                found["program"],
                *choices,
                *choices.values(),
                *(found["files"].values() if version == FORMAT else ()),
            ]
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None
        if version not in (1, FORMAT):
            raise ProgramError(f"{self.path / RESULT}: has format {version!r}, not {FORMAT}. Upgrade Forkwise.")
        return dict(found) if all(isinstance(word, str) for word in words) else None

    def _put(self, name: str, text: str) -> None:
        with replacing(self.path / name) as draft:
            draft.write_text(text, errors="surrogateescape")
            if name in (*COMPILERS, *ARCHIVERS):
                draft.chmod(0o755)


def valid_result(manifest: Path, path: Path, objective: str) -> dict[str, Any] | None:
    """What the folder holds, if that was measured with today's sources, flags, compiler and machine."""
    folder = Folder(path)
    if not (folder.earlier and folder.inputs) or folder.earlier["verdict"] == "not measured" or folder.altered():
        return None
    now = inputs_of(load_manifest(manifest), COMPILER.toolchain, path, folder.own_names)
    is_same = folder.inputs.is_same_state(now) and not folder.inputs.changed_libraries(now)
    is_valid = is_same and folder.earlier["objective"] == objective
    return folder.earlier | {"flags": str(path / FLAGS)} if is_valid else None


def _hash(path: Path) -> str | None:
    return file_sha256(path)[:16] if path.is_file() else None
