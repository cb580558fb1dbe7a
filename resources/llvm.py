from pathlib import Path

from dagster import ConfigurableResource

from compilers.llvm import plugins, policy
from compilers.llvm.toolchain import Toolchain
from resources import toolchains


class Llvm(ConfigurableResource["Llvm"]):
    """Stock clang and opt, and the plugins built for them. `prefix` defaults to FORKWISE_LLVM, or a search."""

    prefix: str | None = None

    @property
    def toolchain(self) -> Toolchain:
        return toolchains.llvm(self.prefix)

    def measuring_plugin(self) -> Path:
        return plugins.measuring_plugin(self.toolchain, toolchains.workshop())

    def profiling_plugin(self) -> Path:
        return plugins.measuring_plugin(self.toolchain, toolchains.workshop(), "profile")

    def policy_plugin(self, policy_file: Path) -> Path:
        return policy.policy_plugin(self.toolchain, toolchains.workshop(), policy_file)
