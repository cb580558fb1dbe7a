from pathlib import Path

from dagster import ConfigurableResource

from compilers.graal import plugin, policy
from compilers.graal.toolchain import GraalToolchain
from resources import toolchains


class GraalVm(ConfigurableResource["GraalVm"]):
    """Stock GraalVM CE, and the plug-ins built for it. `home` defaults to GRAALVM_HOME, or one that is installed."""

    home: str | None = None

    @property
    def toolchain(self) -> GraalToolchain:
        return toolchains.graal(self.home)

    def plugin(self, policy_file: Path | None = None) -> Path:
        """Without a policy, it leaves every decision to Graal."""
        if policy_file:
            return policy.policy_jar(self.toolchain, toolchains.workshop(), policy_file)
        return plugin.plugin_jar(self.toolchain, toolchains.workshop())

    def flags(self, policy_file: Path | None = None) -> list[str]:
        return plugin.jvm_flags(toolchains.workshop(), self.plugin(policy_file))
