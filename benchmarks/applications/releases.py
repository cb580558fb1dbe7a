"""How much of its gain over the program's own build a folder keeps on the next release, and what `check` says."""

import json
import math
import re
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.applications.speed import SECONDS, folder_of, tuning
from benchmarks.tuning.programs import kept, run_forkwise, tuned_afresh
from benchmarks.tuning.summary import WINNER
from corpus.catalogue import APPLICATIONS
from forkwise.output import print_table
from learning.verdict import shown
from warehouse import locations

# The [source] of the earlier and of the later release. None is the corpus's.
_RELEASES: dict[str, tuple[str | None, str | None]] = {
    "nasm": (
        None,
        'debian = "main/n/nasm/nasm_2.16.03.orig.tar.xz"\n'
        'sha256 = "1412a1c760bbd05db026b6c0d1657affd6631cd0a63cddb6f73cc6d4aa616148"',
    ),
    "regex": (
        'pypi = "regex==2026.9.29"\nsha256 = "8b5fcc4771732191b2b7d1dd68d8f0353f47f8d90b6150f6dce58bf1112442cb"',
        None,
    ),
    "tidy": (
        None,
        'debian = "main/t/tidy-html5/tidy-html5_5.8.0.orig.tar.gz"\n'
        'sha256 = "2fc78c4369cde9a80f4ae3961880bd003ac31e8b160f6b9422645bab3be5a6cf"',
    ),
}
_SOURCE = re.compile(r"(?<=\[source\]\n).*\nsha256 = .*")


def main() -> None:
    rows = []
    for name in _RELEASES:
        folder = locations.home() / "benchmarks" / "releases" / name
        found = kept(folder / "check.json", partial(_measured, name, folder))
        before, after = found["tuning"], found["check"]
        timing = after["timing"]
        share = math.log(timing["speedup"]) / math.log(before["speedup"]) if timing and before["choices"] else None
        figures = shown(before), timing and shown(timing), share, after["profile_share"], after["decision_share"]
        rows.append([name, *figures, "; ".join(after["problems"]) or "fits"])
    print_table(["application", "tuned", "next release", "gain kept", "profile", "decisions", "check"], rows)


def _measured(name: str, folder: Path) -> dict[str, Any]:
    earlier, later = (_release(name, source, folder / str(number)) for number, source in enumerate(_RELEASES[name]))
    if earlier.is_relative_to(APPLICATIONS):
        result, out = tuning(earlier), folder_of(earlier) / WINNER
    else:
        out = folder / WINNER
        result = kept(out.with_suffix(".json"), lambda: tuned_afresh(earlier, SECONDS, out)[0])
    with tempfile.TemporaryDirectory(prefix="forkwise-") as home:
        done = run_forkwise(Path(home), "check", out, "--manifest", later, "--time", "--min-share", 0.9)
    if not done.stdout:
        raise SystemExit(done.stderr)
    return {"tuning": result, "check": json.loads(done.stdout)}


def _release(name: str, source: str | None, folder: Path) -> Path:
    """Its manifest."""
    if not source:
        return APPLICATIONS / name / "program.toml"
    for part in (name, "common"):
        shutil.copytree(APPLICATIONS / part, folder / part, dirs_exist_ok=True)
    manifest = folder / name / "program.toml"
    manifest.write_text(_SOURCE.sub(source, manifest.read_text()))
    return manifest
