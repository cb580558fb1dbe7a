"""Turns choices into a Cargo config file, and the script that it puts in rustc's place.

Cargo's own `rustflags` would not do. They give way to RUSTFLAGS, reach build scripts, and cannot name a nearby file.
"""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from compilers.native import digest
from compilers.tuner import HERE

# Cargo takes a config file's paths from the folder above it.
CONFIG, RUSTC = "cargo/config.toml", "rustc"
Kind = Literal["library", "shared", "executable"]
_SCRIPT = """\
#!/bin/sh
# Written by `forkwise tune`. Cargo calls this in place of rustc. FORKWISE_RUSTC names another rustc.
{here}rustc=${{FORKWISE_RUSTC:-rustc}}
{version}crate= kind= level= hashed= origin= last=
for word; do
  case "$last $word" in
    '--crate-name '*) crate=$word ;;
    '--crate-type lib' | '--crate-type rlib') kind=${{kind:-library}} ;;
    '--crate-type bin') kind=executable ;;
    '--crate-type proc-macro') exec "$rustc" "$@" ;;
    '--crate-type '*) kind=shared ;;
    '-C opt-level='*) level=yes ;;
    '-C metadata='*) hashed=yes ;;
    '--cap-lints '*) origin=fetched ;;
  esac
  last=$word
done
# Build scripts, the crates that only they and macros need, and their probes stay as they are.
case $level$hashed$crate in yesyesbuild_script_*) exec "$rustc" "$@" ;; yesyes?*) ;; *) exec "$rustc" "$@" ;; esac
kind=${{kind:-executable}}
{noting}{tuning}exec "$rustc" "$@"
"""
_VERSION = """\
# Cargo builds everything again when this line changes.
if [ "$*" = -vV ] && [ -z "$OUT_DIR" ]; then
  "$rustc" -vV && echo "forkwise: {}"
  exit
fi
"""
_STABLE_NAMES = """\
# Cargo's hash goes into every symbol, and changes with any setting or dependency. The profile must outlast that.
case $CARGO_PKG_VERSION in
  0.0.*) series=$CARGO_PKG_VERSION ;;
  0.*) series=0.$CARGO_PKG_VERSION_MINOR ;;
  *) series=$CARGO_PKG_VERSION_MAJOR ;;
esac
case $CARGO_MANIFEST_DIR in */git/checkouts/*) origin=git ;; esac
last=
for word; do
  shift
  case "$last $word" in '-C metadata='*) word=metadata=$CARGO_PKG_NAME-$series-$origin ;; esac
  set -- "$@" "$word"
  last=$word
done
"""


@dataclass(frozen=True)
class Recipe:
    """The flags for all crates, for the `hot_crates`, for single ones, and for those that are linked.

    `profile` has the keys of Cargo's profile, and `files` are those that the flags name.
    """

    profile: Mapping[str, str | int] = field(default_factory=dict)
    every: Sequence[str] = ()
    hot: Sequence[str] = ()
    hot_crates: Sequence[str] = ()
    local: Mapping[str, Sequence[str]] = field(default_factory=dict)
    linked: Sequence[str] = ()
    executable: Sequence[str] = ()
    files: Mapping[Path, str] = field(default_factory=dict)
    # Whether symbols get names that do not depend on Cargo's settings.
    renames: bool = False

    def flags(self, crate: str, kind: Kind) -> list[str]:
        """All that decides how this crate differs from the plain one, beside Cargo's profile."""
        is_linked = kind != "library"
        hot = self.hot if is_linked or crate in self.hot_crates else ()
        last = [*self.linked] * is_linked + [*self.executable] * (kind == "executable")
        return [*["renamed"] * self.renames, *self.every, *hot, *last, *self.local.get(crate, ())]

    def texts(self, profile_names: Sequence[str] = (), notes: Path | None = None) -> dict[str, str]:
        """With `notes`, each compilation leaves its command there. Without, the `files` lie beside the script."""
        config = "# Written by `forkwise tune`. Give this file to Cargo's --config.\n"
        if self == Recipe() and not notes:
            return {CONFIG: config}
        config += f'[build]\nrustc = "./{RUSTC}"\n'
        if keys := "".join(f"{key} = {json.dumps(value)}\n" for key, value in self.profile.items()):
            config += "".join(f"\n[profile.{name}]\n{keys}" for name in profile_names)
        tuning = replace(self, files={} if notes else self.files)._tuning()
        noting = f"""printf '%s\\0' "$crate" "$kind" "$@" > "$(mktemp -p {shlex.quote(str(notes))})"\n""" * bool(notes)
        version = "" if notes else _VERSION.format(digest(tuning))
        return {CONFIG: config, RUSTC: _SCRIPT.format(here=HERE, version=version, noting=noting, tuning=tuning)}

    def _tuning(self) -> str:
        def quoted(word: str) -> str:
            path = next((path for path in self.files if word.endswith(str(path))), None)
            return f'{word.removesuffix(str(path))}"$here"/{self.files[path]}' if path else shlex.quote(word)

        def adding(words: Sequence[str], subject: str = "", pattern: str = "") -> str:
            line = f'set -- "$@" {" ".join(map(quoted, words))}'
            return "" if not words else f"case {subject} in {pattern}) {line} ;; esac\n" if subject else f"{line}\n"

        hot = " | ".join(["shared:*", "executable:*", *(f"*:{shlex.quote(crate)}" for crate in self.hot_crates)])
        return "".join(
            (
                _STABLE_NAMES * self.renames,
                adding(self.every),
                adding(self.hot, "$kind:$crate", hot),
                adding(self.linked, "$kind", "shared | executable"),
                adding(self.executable, "$kind", "executable"),
                *(adding(flags, "$crate", shlex.quote(crate)) for crate, flags in self.local.items()),
            )
        )
