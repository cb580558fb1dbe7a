"""The generated programs of the corpus, and their manifests."""

from dataclasses import dataclass
from pathlib import Path

from corpus.kernels.families import FAMILIES, NEST_FAMILIES
from corpus.kernels.source import kernel_source

TARGETS = ("x86-64", "x86-64-v3")
# Few other loops can be reordered, so the families of nests get more programs.
_LAPS, _LAPS_OF_NESTS = 2, 6
KERNELS_PER_PROGRAM = 100

_TARGET_LABELS = {"x86-64": "v1", "x86-64-v3": "v3"}
_MANIFEST = """\
name = "{program.name}"

[build]
sources = ["kernels.c"]
flags = ["-O3", "-march={program.target}", "-fno-math-errno"]
libs = ["-lm"]

[run]
train = ["{{exe}}", "{program.seed}"]
validate = ["{{exe}}", "{validation_seed}"]

[learning]
role = "synthetic"
group = "kernels-{program.family}"
scope = "function"
"""


@dataclass(frozen=True)
class KernelProgram:
    name: str
    family: str
    target: str
    seed: int
    count: int


def kernel_programs() -> list[KernelProgram]:
    """Every program, ordered so that the families and the targets take turns."""
    programs = []
    for position in range(_LAPS_OF_NESTS * len(FAMILIES)):
        lap, place = divmod(position, len(FAMILIES))
        family, target = FAMILIES[place], TARGETS[(lap + place) % len(TARGETS)]
        if lap >= _LAPS and family not in NEST_FAMILIES:
            continue
        name = f"kernels-{family}-{_TARGET_LABELS[target]}-{lap // len(TARGETS):02d}"
        programs.append(KernelProgram(name, family, target, seed=position + 1, count=KERNELS_PER_PROGRAM))
    return programs


def write_program(program: KernelProgram, folder: Path) -> Path:
    """Write kernels.c and program.toml into the folder, and return the manifest's path."""
    source = kernel_source(program.family, program.seed, program.count)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "kernels.c").write_text(source, encoding="utf-8")
    manifest = folder / "program.toml"
    manifest.write_text(_MANIFEST.format(program=program, validation_seed=program.seed + 1_000_000), encoding="utf-8")
    return manifest
