from collections.abc import Mapping

from dagster import ConfigurableResource

from compilers.interface import Compiler
from compilers.registry import COMPILERS
from resources.cluster import Cluster
from resources.graal import GraalVm
from resources.llvm import Llvm
from resources.timer import NativeTimer
from resources.warehouse import Warehouse
from warehouse.store import Store


class Lab(ConfigurableResource["Lab"]):
    """Gives an asset the other resources together. The asset hands on only those that its work uses."""

    llvm: Llvm
    graal: GraalVm
    timer: NativeTimer
    warehouse: Warehouse
    cluster: Cluster

    @property
    def store(self) -> Store:
        return self.warehouse.open()

    @property
    def compilers(self) -> Mapping[str, Compiler]:
        """A compiler without settings needs no resource of its own."""
        return COMPILERS | {compiler.name: compiler for compiler in (self.llvm, self.graal)}
