"""A manifest together with the state of its files."""

from dataclasses import dataclass
from pathlib import Path

from corpus.manifest import Manifest, load_manifest
from corpus.tree import source_key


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


def load_program(path: Path, name: str | None = None) -> Program:
    manifest = load_manifest(path)
    return Program(name or manifest.name, manifest, source_key(manifest), action_share=manifest.learning.action_share)
