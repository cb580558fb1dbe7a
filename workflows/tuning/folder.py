"""The folder that a tuning leaves: all that the compiler needs to build the winner again, wherever it is moved."""

import json
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from compilers.parts import HASHED
from compilers.registry import COMPILERS, tuner_class, tuners_of
from compilers.tuner import Files, Tuner, Wishes
from corpus.errors import ProgramError
from corpus.manifest import load_manifest
from warehouse.files import replacing
from workflows.tuning.inputs import Inputs, inputs_of

# Version 1 had no configuration file, no inputs and no hashes, and its compilers work only where they were written.
FORMAT = 2
RESULT, _ENVIRONMENT, _INPUTS, _IGNORE = "result.json", "environment", "inputs.json", ".gitignore"
_FIRST_NAMES = ("flags", _ENVIRONMENT, "cc", "c++")
# Version 1 does not list its files, so only their names tell them from the user's.
_FIRST_HASHED = re.compile(
    r"(decisions|order|profile|runtime|forkwise-llvm[\d.]+)-[0-9a-f]{20}\.(so|json|txt|profdata|a)"
)
# It keeps the folder out of the program's files, if it lies among them.
_MARKER = ".forkwise-tuning"
_FIGURES = (
    *("speedup", "ci_low", "ci_high", "p_value", "control", "outputs_match"),
    *("not_surely_better", "portable_cost", "over_pgo_lto", "peak_memory"),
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
    def tuner(self) -> type[Tuner]:
        return tuner_class(str((self.earlier or {}).get("compiler", "clang")))

    @property
    def choices(self) -> dict[str, str]:
        return {entry["choice"]: entry["value"] for entry in self.earlier["choices"]} if self.earlier else {}

    @property
    def own_names(self) -> set[str]:
        """The files that a tuning wrote here."""
        if not self.earlier:
            return set()
        if self.earlier["format"] == 1:
            hashed = (path.name for path in self.path.iterdir() if _FIRST_HASHED.fullmatch(path.name))
            return {RESULT, *_FIRST_NAMES, *hashed}
        return {RESULT, *self.earlier["files"]}

    def texts(self) -> list[str]:
        """What the choices `calls` and `layout` stand for, if the winner has them and nobody has edited them."""
        return [
            (self.path / name).read_text() for name in self.own_names - set(self.altered()) if name.endswith(".txt")
        ]

    def altered(self) -> list[str]:
        """Those of them that are gone, or that someone has edited."""
        hashes = self.earlier.get("files", {}) if self.earlier else {}
        now = {name: self.tuner.file_hash(self.path / name) for name in hashes if (self.path / name).is_file()}
        return [name for name, digest in hashes.items() if now.get(name) != digest]

    def claim(self, tuners: Sequence[Tuner] = ()) -> None:
        """Creates it, and checks that nothing of the user's would be overwritten."""
        intact = self.own_names - set(self.altered())
        names = RESULT, _ENVIRONMENT, _INPUTS, *(name for tuner in tuners for name in tuner.file_names)
        ours = {Path(name).parts[0] for name in intact}
        if taken := [name for name in names if os.path.lexists(self.path / name) and name not in intact]:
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
        self, tuner: Tuner, deliver: Callable[[], Files], inputs: Inputs, result: Mapping[str, Any]
    ) -> dict[str, Any]:
        """`deliver` puts the files that the flags name here. The old flags work until then."""
        self.claim([tuner])
        before, edited = self.own_names, set(self.altered())
        texts = dict((delivered := deliver()).texts)
        texts[_ENVIRONMENT] = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in delivered.env.items())
        texts[_INPUTS] = json.dumps(inputs.model_dump(), indent=1) + "\n"
        if not os.path.lexists(self.path / _IGNORE) or _IGNORE in before - edited:
            texts[_IGNORE] = "".join(f"{rule}\n" for rule in tuner.ignore_rules)
        for name, text in texts.items():
            self._put(name, text)
        files = {name: tuner.file_hash(self.path / name) for name in sorted({*texts, *delivered.placed})}
        stored = {"format": FORMAT, **result, "environment": dict(delivered.env), "files": files}
        self._put(RESULT, json.dumps(stored, indent=1) + "\n")
        for name in before - {RESULT, *files}:
            if name not in edited or HASHED.fullmatch(Path(name).parts[0]):
                self._remove(name)
        delivered.finish()
        return stored

    def _remove(self, name: str) -> None:
        if (path := self.path / name).parent.resolve().is_relative_to(self.path.resolve()):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                os.removedirs(path.parent)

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
            if text.startswith("#!"):
                draft.chmod(0o755)


def valid_result(manifest: Path, path: Path, objective: str) -> dict[str, Any] | None:
    """What the folder holds, if that was measured with today's sources, flags, compiler and machine."""
    folder = Folder(path)
    if not (folder.earlier and folder.inputs) or folder.earlier["verdict"] == "not measured" or folder.altered():
        return None
    now = inputs_of(tuners_of(load_manifest(manifest), COMPILERS, Wishes()), path, folder.own_names)
    is_same = folder.inputs.is_same_state(now) and not folder.inputs.changed_libraries(now)
    is_valid = is_same and folder.earlier["objective"] == objective
    return {"compiler": folder.tuner.name, **folder.earlier, **paths_in(folder.tuner, path)} if is_valid else None


def paths_in(tuner: Tuner | type[Tuner], folder: Path) -> dict[str, str]:
    """The keys of a result that depend on where its folder is."""
    return {"folder": str(folder), "flags": str(folder / tuner.file_names[0])}
