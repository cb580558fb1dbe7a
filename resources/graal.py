from dagster import ConfigurableResource
from pydantic import Field

from compilers.graal.compiler import GraalCompiler


class GraalVm(ConfigurableResource["GraalVm"], GraalCompiler):
    """Builds and runs Java programs with stock Graal, and builds the plug-ins that it loads."""

    home: str | None = Field(
        default=None,
        description="The folder of a JDK 25 or a GraalVM CE 23.0. By default GRAALVM_HOME, or one that is installed.",
    )

    @property
    def location(self) -> str | None:
        return self.home
