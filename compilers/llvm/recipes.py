"""Turns choices into flags, and into the files that the flags name."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from compilers import parts
from compilers.cc.builds import Variant
from compilers.llvm import pgo
from compilers.llvm.features import KEEP_NAMES
from compilers.llvm.options import UNCOUNTED_SELECTS
from compilers.native import digest
from compilers.options import Setting
from compilers.policy_file import BRANCH

DECISIONS_FORMAT = 1
# A static function's counts are otherwise filed under its file's path, which users write in many ways.
_PROFILE_NAMES = ("-mllvm", "-static-func-full-module-prefix=false")
PROFILE_OPTIONS = (*_PROFILE_NAMES, "-mllvm", UNCOUNTED_SELECTS)
_ADAPT_SYMBOL = "forkwise_adapt_end"


def ordering_flags(file: Path) -> list[str]:
    """With the code on pages of its own, its place in them does not depend on the data that comes before it."""
    return ["-Wl,-z,separate-code,--no-warn-symbol-ordering", "-Xlinker", f"--symbol-ordering-file={file}"]


@dataclass(frozen=True)
class Parts:
    """Forkwise's own files. `models` has a plugin for each set of heuristics."""

    plugin: Path
    runtime: Path
    models: Mapping[tuple[str, ...], Path]
    # The plugin that advises the inliner, which is built only when it is asked for.
    inliner: Callable[[], Path] | None = None
    mimalloc: Callable[[], Path] | None = None


@dataclass(frozen=True)
class Recipe:
    """`sites` are the local decisions, as the tuned plugin reads them."""

    program: str
    parts: Parts
    settings: Sequence[Setting] = ()
    passes: Sequence[str] = ()
    sites: Sequence[Mapping[str, Any]] = field(default_factory=list)
    profile: Path | None = None
    # Profiles of the first release did, and those that count them have other hashes.
    counts_selects: bool = False
    # The inliner's answers, as its plugin reads them.
    answers: str | None = None
    # The functions that come first in the program, one a line.
    order: str | None = None

    @property
    def profile_options(self) -> tuple[str, ...]:
        """What both the build that counts and the build that uses the counts need."""
        counts_selects = self.counts_selects or any(setting.counts_selects for setting in self.settings)
        return _PROFILE_NAMES if counts_selects else PROFILE_OPTIONS

    @property
    def env(self) -> dict[str, str]:
        """What the program needs when it runs."""
        return {name: value for setting in self.settings for name, value in setting.env.items()}

    def key(self, unit: str) -> str:
        """All that decides the object of the source file with this name."""
        own = [site for site in self.sites if site["unit"] == Path(unit).name]
        models = [setting.models for setting in self.settings if setting.models]
        flags = replace(self, settings=[s for s in self.settings if not (self._is_lto and s.is_for_codegen)])._flags()
        return digest(
            repr([flags, self._exe_flags(), self._decisions(own), models, self.profile, self.counts_selects]),
            (self.answers or "") + "".join(text for setting in self.settings for text in setting.headers.values()),
        )

    def write(self, folder: Path, *, copies: bool = False, with_plugin: bool = False) -> Variant:
        """Put what the flags name into the folder: links, or else `copies` that outlast Forkwise's cache."""

        def place(source: Path, name: str) -> Path:
            return parts.place(source, folder / name, copies=copies)

        flags = [*self._flags(), *parts.header_flags(self.settings, folder)]
        if self.profile:
            flags += pgo.using_flags(place(self.profile, f"profile-{digest(self.profile)}.profdata"))
            flags += self.profile_options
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

        link = [word for s in self.settings if not s.executables_only for word in s.link]
        exe_link = [word for s in self.settings if s.executables_only for word in s.link]
        if self.answers is not None and self.parts.inliner:
            plugin = place(inliner := self.parts.inliner(), f"decisions-{digest(inliner.name, self.answers)}.so")
            plugin.with_suffix(".txt").write_text(self.answers)
            flags.append(f"-fpass-plugin={plugin}")
            link += ["-Xlinker", f"--load-pass-plugin={plugin}"] * self._is_lto
        adapts = any(len(site["actions"]) > 1 for site in self.sites)
        if adapts or any(setting.needs_runtime for setting in self.settings):
            runtime = ["-Xlinker", str(place(self.parts.runtime, self.parts.runtime.name))]
            # It is asked for by name, since a configuration file's archive may come before the program's objects.
            link += [f"-Wl,-u,{_ADAPT_SYMBOL}", *runtime] * adapts
            exe_link += runtime if any(s.needs_runtime and s.executables_only for s in self.settings) else []
        if self.parts.mimalloc and any(setting.needs_mimalloc for setting in self.settings):
            exe_link += ["-Xlinker", str(place(archive := self.parts.mimalloc(), archive.name))]
        if self.order:
            (order := folder / f"order-{digest(self.order)}.txt").write_text(self.order)
            link += ordering_flags(order)
        return Variant(
            "tuned",
            flags,
            link_flags=link,
            exe_flags=self._exe_flags(),
            exe_link_flags=exe_link,
            needs_lld=bool(self.order) or any(setting.needs_lld for setting in self.settings),
        )

    @property
    def _is_lto(self) -> bool:
        return any(flag.startswith("-flto") for flag in self._flags())

    def _flags(self) -> list[str]:
        flags = [word for setting in self.settings if not setting.executables_only for word in setting.flags]
        return flags + [part for setting in self.settings for word in setting.llvm for part in ("-mllvm", word)]

    def _exe_flags(self) -> list[str]:
        return [word for setting in self.settings if setting.executables_only for word in setting.flags]

    def _decisions(self, sites: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {"passes": ",".join(self.passes), "locals": list(sites)}
        for name, value in (item for setting in self.settings for item in setting.decisions.items()):
            found[name] = [*found.get(name, []), *value] if isinstance(value, list) else value
        return {name: value for name, value in found.items() if value}
