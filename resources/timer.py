from pathlib import Path

from dagster import ConfigurableResource
from pydantic import Field

from compilers.llvm.toolchain import Toolchain
from compilers.timer.runtime import timer_library
from resources import toolchains
from timing.cores import Cores


class NativeTimer(ConfigurableResource["NativeTimer"]):
    """The timer that forked programs link, and how much is measured with and without it."""

    seed: int = 0
    forked_runs: int = Field(default=7, ge=2, description="Runs of each forked build.")
    kernel_runs: int = Field(default=3, ge=2, description="The same for synthetic programs, whose loops are steadier.")
    layouts: int = Field(default=16, ge=6, description="Independent pairs in a validation, each in its own layouts.")
    repeats: int = Field(default=1, ge=1, description="Runs of each layout, of which the fastest counts.")
    jvm_runs: int = Field(default=5, ge=2, description="Forked runs of each Java program.")
    jvm_pairs: int = Field(default=6, ge=6, description="Pairs in a Java program's validation, each in new JVMs.")
    monotonic_clock: bool = Field(default=False, description="Use the monotonic clock even where rdtscp exists.")

    @property
    def cores(self) -> Cores:
        return toolchains.workshop().cores

    def library(self, toolchain: Toolchain) -> Path:
        return timer_library(toolchain, toolchains.workshop(), monotonic=self.monotonic_clock)
