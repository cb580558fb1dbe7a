"""The programs that the pipeline knows: the user's, the shipped ones and the generated kernels."""

from dataclasses import dataclass
from pathlib import Path

from corpus.catalogue import SHIPPED, find_manifests
from corpus.errors import ProgramError
from corpus.kernels import KernelProgram, kernel_programs, write_program
from corpus.manifest import Manifest, load_manifest
from corpus.tree import source_key
from resources import locations
from warehouse.artefacts import Artefacts
from warehouse.files import code_of, key_of

_KERNEL_ACTION_SHARE = 0.35


@dataclass(frozen=True)
class Program:
    """`name` is its partition. Only loops of functions that start with `function_prefix` are forked."""

    name: str
    manifest: Manifest
    key: str
    function_prefix: str = ""
    action_share: float = 1.0

    @property
    def role(self) -> str:
        return self.manifest.learning.role


@dataclass(frozen=True)
class Catalogue:
    """The programs in partition order. Those of the quick job come first, because a job runs a range."""

    entries: dict[str, Path | KernelProgram]
    quick: list[str]

    def load(self, name: str, artefacts: Artefacts) -> Program:
        entry = self.entries[name]
        if isinstance(entry, Path):
            return load_program(entry, name)
        key = key_of(entry, code_of("corpus/kernels"))
        folder = artefacts.ensure("kernels", key, lambda folder: write_program(entry, folder))
        return Program(name, load_manifest(folder / "program.toml"), key, "kernel_", _KERNEL_ACTION_SHARE)


def load_program(path: Path, name: str | None = None) -> Program:
    manifest = load_manifest(path)
    return Program(name or manifest.name, manifest, source_key(manifest))


def catalogue() -> Catalogue:
    if folder := locations.corpus():
        found = find_manifests(folder)
        if not found:
            raise ProgramError(f"FORKWISE_CORPUS: {folder} holds no *.toml and no */program.toml.")
        return Catalogue(dict(found), list(found))
    own, shipped = find_manifests(locations.home() / "corpus"), find_manifests(SHIPPED)
    quick = own | {name: path for name, path in shipped.items() if name not in own and _is_quick(path)}
    rest: dict[str, Path | KernelProgram] = {
        **shipped,
        **{program.name: program for program in kernel_programs()},
    }
    return Catalogue(quick | {name: entry for name, entry in rest.items() if name not in quick}, list(quick))


def _is_quick(path: Path) -> bool:
    try:
        return load_manifest(path).learning.quick
    except ProgramError:
        return False
