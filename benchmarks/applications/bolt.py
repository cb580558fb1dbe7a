"""What BOLT adds to PGO with LTO on the three large applications. It needs llvm-bolt and merge-fdata on the PATH."""

import random
import shutil
import subprocess
from functools import partial
from pathlib import Path

from benchmarks.tuning import summary
from benchmarks.tuning.figures import by_hand, timed
from benchmarks.tuning.programs import kept, set_up
from benchmarks.tuning.summary import CONTROL, USUAL
from compilers.bench import Candidate
from compilers.subject import INSTRUMENTED_SLOWDOWN
from corpus.catalogue import APPLICATIONS, find_manifests
from warehouse import locations

_LARGE, _PAIRS, _BOLT = ("cc65", "nasm", "redis"), 40, "BOLT"
_OPTIMISING = "-reorder-blocks=ext-tsp -reorder-functions=cdsort -split-functions -split-all-cold -split-eh"


def main() -> None:
    if not (shutil.which("llvm-bolt") and shutil.which("merge-fdata")):
        raise SystemExit(
            "llvm-bolt and merge-fdata are not on the PATH. Debian's bolt-22 with libbolt-22-dev has them."
        )
    folder, manifests = locations.home() / "benchmarks" / "bolt", find_manifests(APPLICATIONS)
    races = {name: kept(folder / f"{name}.json", partial(_race, manifests[name])) for name in _LARGE}
    summary.table(races, [(CONTROL, USUAL), (_BOLT, USUAL)])


def _race(manifest: Path) -> dict[str, list[float]]:
    with set_up(manifest) as setup:
        usual = by_hand(setup, "-Wl,--emit-relocs")
        folder = usual.build.folder

        def bolted(suffix: str, *options: str) -> Path:
            target = usual.exe.with_name(f"{usual.exe.name}.{suffix}")
            subprocess.run(["llvm-bolt", usual.exe, "-o", target, *options], check=True, stdout=subprocess.DEVNULL)
            return target

        where = f"-instrumentation-file={folder / 'counts'}", "-instrumentation-file-append-pid"
        setup.bench.run(Candidate(bolted("layout1", "-instrument", *where), patience=INSTRUMENTED_SLOWDOWN), "train")
        subprocess.run(["merge-fdata", *folder.glob("counts.*"), "-o", folder / "profile"], check=True)
        optimised = bolted("layout2", f"-data={folder / 'profile'}", *_OPTIMISING.split())
        sides = {USUAL: usual.exe, CONTROL: usual.exe, _BOLT: optimised}
        return timed(setup.bench, sides, _PAIRS, random.Random(manifest.parent.name))
