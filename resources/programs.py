"""The programs that the pipeline knows: the user's, the shipped ones and the generated kernels."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from corpus.catalogue import SHIPPED, SHIPPED_JAVA, find_manifests, listed_manifest
from corpus.errors import ProgramError
from corpus.java_kernels import JavaKernels, java_kernel_programs, write_java_program
from corpus.kernels import KernelProgram, kernel_programs, write_program
from corpus.manifest import MAX_MANIFEST_BYTES, Manifest, load_manifest
from corpus.text import read_text
from corpus.tree import source_key
from resources import locations
from resources.job_names import JOBS
from warehouse.artefacts import Artefacts
from warehouse.files import code_of, key_of

_KERNEL_ACTION_SHARE = 0.35

Entry = Path | KernelProgram | JavaKernels


@dataclass(frozen=True)
class Program:
    """`name` is its partition. Only loops of functions that start with `function_prefix` are forked."""

    name: str
    manifest: Manifest
    key: str
    function_prefix: str = ""
    action_share: float = 1.0
    validates_kernels: bool = False

    @property
    def compiler(self) -> str:
        return self.manifest.compiler

    @property
    def validated(self) -> bool:
        return self.role in ("train", "test") or self.validates_kernels

    @property
    def role(self) -> str:
        return self.manifest.learning.role


@dataclass(frozen=True)
class Catalogue:
    """The programs in partition order. A job runs a range of them, so each compiler's quick ones come first."""

    entries: dict[str, Entry]
    jobs: dict[str, list[str]]

    def of(self, compiler: str) -> list[str]:
        return self.jobs[JOBS[compiler][-1]]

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


def load_program(path: Path, name: str | None = None) -> Program:
    manifest = load_manifest(path)
    return Program(name or manifest.name, manifest, source_key(manifest))


def load_own(manifest: Path) -> Program:
    """A user's program, which need not be in the corpus."""
    program = load_program(manifest)
    if program.role in ("synthetic", "counted"):
        raise ProgramError(f'{manifest}: has role = "{program.role}", which is only trained on. Remove the role.')
    # The corpus's results of that name must stay those of held-out models.
    return replace(program, name=f"{program.name}.own") if program.name in catalogue().entries else program


def own_versions() -> dict[str, str]:
    """The manifests in the user's corpus folder, each with what changes when it is saved again."""
    found = find_manifests(locations.corpus() or locations.home() / "corpus")
    return {name: key_of(path, path.lstat().st_mtime_ns) for name, path in found.items()}


def catalogue() -> Catalogue:
    shipped: dict[str, Entry] = {}
    if folder := locations.corpus():
        if not (own := find_manifests(folder)):
            raise ProgramError(f"FORKWISE_CORPUS: {folder} holds no *.toml and no */program.toml.")
    else:
        own = find_manifests(locations.home() / "corpus")
        generated: list[KernelProgram | JavaKernels] = [*kernel_programs(), *java_kernel_programs()]
        shipped = {**find_manifests(SHIPPED), **find_manifests(SHIPPED_JAVA), **{p.name: p for p in generated}}
    every = {**own, **{name: entry for name, entry in shipped.items() if name not in own}}
    facts = {name: _compiler_and_quick(entry) for name, entry in every.items()}
    jobs: dict[str, list[str]] = {}
    for compiler, (quick, full) in JOBS.items():
        names = [name for name in every if facts[name][0] == compiler]
        jobs[quick] = [name for name in names if name in own or facts[name][1]]
        jobs[full] = jobs[quick] + [name for name in names if name not in jobs[quick]]
    return Catalogue({name: every[name] for _, full in JOBS.values() for name in jobs[full]}, jobs)


def _compiler_and_quick(entry: Entry) -> tuple[str, bool]:
    if isinstance(entry, KernelProgram):
        return "llvm", False
    if isinstance(entry, JavaKernels):
        return "graal", entry.quick
    try:
        manifest = listed_manifest(entry)
    except ProgramError:
        # A manifest that does not load is reported by the job that its author would run.
        with suppress(ProgramError):
            if re.search(r"class_path|jvm_flags|\.java\b", read_text(entry, MAX_MANIFEST_BYTES)):
                return "graal", False
        return "llvm", False
    return manifest.compiler, manifest.learning.quick
