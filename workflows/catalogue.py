"""The programs that the pipeline knows: the user's, the shipped ones and the generated kernels."""

from dataclasses import dataclass
from pathlib import Path

from corpus.catalogue import APPLICATIONS, SHIPPED, SHIPPED_JAVA, find_manifests, likely_compiler, listed_manifest
from corpus.errors import ProgramError
from corpus.java_kernels import JavaKernels, java_kernel_programs, write_java_program
from corpus.kernels import KernelProgram, kernel_programs, write_program
from corpus.manifest import load_manifest
from corpus.program import Program, load_program
from warehouse import locations
from warehouse.artefacts import Artefacts
from warehouse.files import code_of, key_of
from workflows.job_names import JOBS

_KERNEL_ACTION_SHARE = 0.35
# Six small programs have too few nests to learn from.
_QUICK_KERNELS = ("kernels-matrix-v1-00", "kernels-window-v1-00")

Source = Path | KernelProgram | JavaKernels


@dataclass(frozen=True)
class Catalogue:
    """The programs by name, and the names that each job takes."""

    entries: dict[str, Source]
    jobs: dict[str, list[str]]

    def of(self, compiler: str) -> list[str]:
        return self.jobs[JOBS[compiler][-1]]

    def compiler_of(self, name: str) -> str:
        return next(compiler for compiler in JOBS if name in self.of(compiler))

    def load(self, name: str, artefacts: Artefacts) -> Program:
        entry = self.entries[name]
        if isinstance(entry, Path):
            return load_program(entry, name)
        if isinstance(entry, JavaKernels):
            key = key_of(entry, code_of("corpus/java_kernels"))
            folder = artefacts.ensure("kernels", key, lambda folder: write_java_program(entry, folder))
            return Program(name, load_manifest(folder / "program.toml"), key, "kernel_", 1, entry.validated)
        key = key_of(entry, code_of("corpus/kernels"))
        folder = artefacts.ensure("kernels", key, lambda folder: write_program(entry, folder))
        return Program(name, load_manifest(folder / "program.toml"), key, "kernel_", _KERNEL_ACTION_SHARE)


def own_name(manifest: Path) -> str:
    """The partition of a user's program. The corpus's results of that name must stay those of held-out models."""
    name = load_manifest(manifest).name
    return f"{name}.own" if name in catalogue().entries else name


def require_timed(manifest: Path) -> None:
    (found := load_manifest(manifest)).require_learned()
    if (role := found.learning.role) in ("synthetic", "counted"):
        raise ProgramError(f'{manifest}: has role = "{role}", which is only trained on. Remove the role.')


def load_own(manifest: Path) -> Program:
    """A user's program, which need not be in the corpus."""
    require_timed(manifest)
    return load_program(manifest, own_name(manifest))


def own_versions() -> dict[str, str]:
    """The manifests in the user's corpus folder, each with what changes when it is saved again."""
    found = find_manifests(locations.corpus() or locations.home() / "corpus")
    return {name: key_of(path, path.lstat().st_mtime_ns) for name, path in found.items()}


def catalogue() -> Catalogue:
    shipped: dict[str, Source] = {}
    if folder := locations.corpus():
        if not (own := find_manifests(folder)):
            raise ProgramError(f"FORKWISE_CORPUS: {folder} holds no *.toml and no */program.toml.")
    else:
        own = find_manifests(locations.home() / "corpus")
        generated: list[KernelProgram | JavaKernels] = [*kernel_programs(), *java_kernel_programs()]
        # The test set of applications is left to the benchmarks, so that no promotion rests on it.
        applications = {
            n: p for n, p in find_manifests(APPLICATIONS).items() if listed_manifest(p).learning.role != "test"
        }
        shipped = {
            **find_manifests(SHIPPED),
            **applications,
            **find_manifests(SHIPPED_JAVA),
            **{p.name: p for p in generated},
        }
    every = {**own, **{name: entry for name, entry in shipped.items() if name not in own}}
    facts = {name: _compiler_and_quick(entry) for name, entry in every.items()}
    jobs: dict[str, list[str]] = {}
    for compiler, (quick, full) in JOBS.items():
        names = [name for name in every if facts[name][0] == compiler]
        jobs[quick] = [name for name in names if name in own or facts[name][1]]
        jobs[full] = jobs[quick] + [name for name in names if name not in jobs[quick]]
    return Catalogue({name: every[name] for _, full in JOBS.values() for name in jobs[full]}, jobs)


def _compiler_and_quick(entry: Source) -> tuple[str, bool]:
    if isinstance(entry, KernelProgram):
        return "llvm", entry.name in _QUICK_KERNELS
    if isinstance(entry, JavaKernels):
        return "graal", entry.quick
    try:
        manifest = listed_manifest(entry)
    except ProgramError:
        # A manifest that does not load is reported by the job that its author would run.
        return likely_compiler(entry), False
    return manifest.compiler, manifest.learning.quick
