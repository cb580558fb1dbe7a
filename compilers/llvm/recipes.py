"""Turns choices into flags, and into the files that the flags name."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compilers.llvm import pgo
from compilers.llvm.builds import Variant
from compilers.llvm.features import KEEP_NAMES
from compilers.llvm.options import Setting
from compilers.native import digest
from compilers.policy_file import BRANCH

DECISIONS_FORMAT = 1
# A static function's counts are otherwise filed under its file's path, which users write in many ways.
PROFILE_NAMES = ("-mllvm", "-static-func-full-module-prefix=false")


@dataclass(frozen=True)
class Parts:
    """Forkwise's own files. `models` has a plugin for each set of heuristics."""

    plugin: Path
    runtime: Path
    models: Mapping[tuple[str, ...], Path]


@dataclass(frozen=True)
class Recipe:
    """`sites` are the local decisions, as the tuned plugin reads them."""

    program: str
    parts: Parts
    settings: Sequence[Setting] = ()
    passes: Sequence[str] = ()
    sites: Sequence[Mapping[str, Any]] = field(default_factory=list)
    profile: Path | None = None

    @property
    def env(self) -> dict[str, str]:
        """What the program needs when it runs."""
        return {name: value for setting in self.settings for name, value in setting.env.items()}

    def key(self, unit: str) -> str:
        """All that decides the object of the source file with this name."""
        own = [site for site in self.sites if site["unit"] == Path(unit).name]
        models = [setting.models for setting in self.settings if setting.models]
        return digest(repr([self._flags(), self._decisions(own), models, self.profile]))

    def write(self, folder: Path, *, copies: bool = False, with_plugin: bool = False) -> Variant:
        """Put what the flags name into the folder: links, or else `copies` that outlast Forkwise's cache.

        Each name has a hash of the contents, so that compiler caches see new decisions as new flags.
        """

        def place(source: Path, name: str) -> Path:
            (target := folder / name).unlink(missing_ok=True)
            if copies:
                shutil.copy(source, target)
            else:
                target.symlink_to(source)
            return target

        flags = self._flags()
        if self.profile:
            flags += [*pgo.using_flags(place(self.profile, f"profile-{digest(self.profile)}.profdata")), *PROFILE_NAMES]
        if (decisions := self._decisions(self.sites)) or with_plugin:
            head = {"format": DECISIONS_FORMAT, "program": self.program}
            text = json.dumps(
                head | {"versions": "", "passes": "", "everywhere": [], "locals": []} | decisions, indent=1
            )
            plugin = place(self.parts.plugin, f"decisions-{digest(self.parts.plugin.name, text)}.so")
            plugin.with_suffix(".json").write_text(text + "\n")
            flags.append(f"-fpass-plugin={plugin}")
        for names in (tuple(setting.models) for setting in self.settings if setting.models):
            plugin = place(self.parts.models[names], self.parts.models[names].name)
            flags += [f"-fpass-plugin={plugin}", *([KEEP_NAMES] if BRANCH in names else [])]

        link = [word for setting in self.settings for word in setting.link]
        link += [f"-Wl,-mllvm,{word}" for setting in self.settings for word in setting.llvm]
        if any(s.needs_runtime for s in self.settings) or any(len(site["actions"]) > 1 for site in self.sites):
            link += ["-Xlinker", str(place(self.parts.runtime, self.parts.runtime.name))]
        return Variant("tuned", flags, link_flags=link)

    def _flags(self) -> list[str]:
        flags = [word for setting in self.settings for word in setting.flags]
        return flags + [part for setting in self.settings for word in setting.llvm for part in ("-mllvm", word)]

    def _decisions(self, sites: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {"passes": ",".join(self.passes), "locals": list(sites)}
        for name, value in (item for setting in self.settings for item in setting.decisions.items()):
            found[name] = [*found.get(name, []), *value] if isinstance(value, list) else value
        return {name: value for name, value in found.items() if value}
