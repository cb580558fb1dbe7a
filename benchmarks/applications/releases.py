"""How much of its gain a tuned folder keeps on the program's next release, and what `forkwise check` says there."""

import json
import math
import re
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.applications.speed import SECONDS
from benchmarks.tuning.programs import kept, run_forkwise, tuned_afresh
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
        found = kept(locations.home() / "benchmarks" / "releases" / f"{name}.json", partial(_measured, name))
        before, after = found["tuning"], found["check"]
        timing = after["timing"]
        share = math.log(timing["speedup"]) / math.log(before["speedup"]) if timing and before["choices"] else None
        figures = shown(before), timing and shown(timing), share, after["profile_share"], after["decision_share"]
        rows.append([name, *figures, "; ".join(after["problems"]) or "fits"])
    print_table(["application", "tuned", "next release", "gain kept", "profile", "decisions", "check"], rows)


def _measured(name: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        for folder in (name, "common"):
            shutil.copytree(APPLICATIONS / folder, Path(scratch, folder))
        manifest, out = Path(scratch, name, "program.toml"), Path(scratch, "tuned")
        pinned = manifest.read_text()
        earlier, later = (_SOURCE.sub(source, pinned) if source else pinned for source in _RELEASES[name])
        manifest.write_text(earlier)
        tuning, _ = tuned_afresh(manifest, SECONDS, out)
        manifest.write_text(later)
        done = run_forkwise(Path(scratch, "home"), "check", out, "--time", "--min-share", 0.9)
        if done.returncode > 1:
            raise SystemExit(done.stderr)
        return {"tuning": tuning, "check": json.loads(done.stdout)}
