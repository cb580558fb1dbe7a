"""The notes from which `forkwise-cc` knows its command, and whether that is still the right one."""

import os
import shlex
import shutil
import sysconfig
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from compilers.inline_policy import INLINE_FILE
from compilers.llvm.policy import SHIPPED
from compilers.policy_file import POLICY_FILE
from warehouse import locations
from warehouse.files import replacing
from workflows.policies import link

WRAPPERS = ("forkwise-cc", "forkwise-c++")


def model_conditions(model: str | None) -> list[str]:
    """Shell tests that hold until another model is in use. Take them before the model, in case it changes between."""
    which = model or "promoted"
    conditions = []
    for path in (link("llvm", which) / POLICY_FILE, link("llvm", f"inline-{which}") / INLINE_FILE):
        name, target = shlex.quote(str(path)), shlex.quote(str(path.resolve()))
        conditions.append(f"[ {name} -ef {target} ] && {_unchanged(path)}" if path.exists() else f"[ ! -e {name} ]")
    return [*conditions, *map(_unchanged, sorted(SHIPPED.iterdir()))]


def write_note(key: int, conditions: Sequence[str], clang: Path, flags: Sequence[str]) -> str:
    named = [flag.removeprefix(start) for flag in flags for start in ("-fpass-plugin=", "-B") if flag.startswith(start)]
    note = locations.cache() / "wrappers" / str(key)
    # An installer gives a new clang the time of its build, which may be before the note's.
    with replacing(stamp := note.with_suffix(".clang")) as draft:
        draft.touch()
        os.utime(draft, ns=(clang.stat().st_mtime_ns,) * 2)
    is_same = (f"[ ! {shlex.quote(str(clang))} {test} {shlex.quote(str(stamp))} ]" for test in ("-nt", "-ot"))
    conditions = [*conditions, *is_same, *map(_unchanged, (clang, *map(Path, named)))]
    command = shlex.join([str(clang), *flags])
    text = (
        f"is_current() {{ {' && '.join(conditions)}; }}\n"
        f"describe() {{ printf '%s\\n' {command}; }}\n"
        f'compile() {{ exec {command} "$@"; }}\n'
    )
    with replacing(note) as draft:
        draft.write_text(text, errors="surrogateescape")
    return text


def mark_changed() -> None:
    """ccache knows a compiler by the time of its file, and would otherwise serve the objects of the last model."""
    for name in WRAPPERS:
        for path in filter(None, (shutil.which(name, path=sysconfig.get_path("scripts")), shutil.which(name))):
            with suppress(OSError):
                os.utime(path)


def _unchanged(path: Path) -> str:
    quoted = shlex.quote(str(path))
    return f'[ -e {quoted} ] && [ ! {quoted} -nt "$note" ]'
