from dagster import ConfigurableResource
from pydantic import Field

from compilers.llvm.compiler import LlvmCompiler


class Llvm(ConfigurableResource["Llvm"], LlvmCompiler):
    """Builds C and C++ programs with stock clang, and builds the plugins that it loads."""

    prefix: str | None = Field(
        default=None, description="The folder of an LLVM 19 to 22. By default FORKWISE_LLVM, or one that is installed."
    )

    @property
    def location(self) -> str | None:
        return self.prefix
