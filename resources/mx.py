import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from dagster import ConfigurableResource
from pydantic import Field

from compilers.errors import ToolchainError
from compilers.native import shared_cache
from corpus.errors import ProgramError
from timing import process


class Mx(ConfigurableResource["Mx"]):
    """Runs benchmarks with your own mx, the build and benchmark tool of Graal."""

    executable: str = Field(default="mx", description="The mx to run, by its name on PATH or by its path.")
    directory: str = Field(default=".", description="The folder in which mx runs.")
    env: dict[str, str] = Field(default={}, description="Environment variables to add for mx, such as MX_PYTHON.")
    options: list[str] = Field(default=[], description="Words that go before mx's command, such as --env and ni-ce.")
    timeout: float = Field(default=6 * 3600, description="The seconds after which a benchmark is stopped.")

    def benchmark(self, name: str, arguments: Sequence[str], results: Path) -> None:
        """Run `mx benchmark SUITE:NAME -- ARGUMENTS`, alone on the machine."""
        suite, _, benchmark = name.partition(":")
        if not suite or not benchmark or name.startswith("-"):
            raise ProgramError(f"{name!r} does not name a benchmark. Write SUITE:NAME, such as dacapo:fop.")
        if not Path(self.directory).is_dir():
            raise ProgramError(f"mx cannot run in {self.directory}, which is not a folder.")
        if not (found := shutil.which(self.executable, path=self.env.get("PATH"))):
            raise ToolchainError(
                f"{self.executable} was not found. Forkwise does not install mx; name yours with --mx."
            )
        command = [str(Path(found).absolute()), *self.options, "benchmark", name, "--results-file", str(results)]
        if {**os.environ, **self.env}.get("GRAALVM_HOME") == "":
            # mx would take an empty one for a folder.
            command = ["/usr/bin/env", "--unset=GRAALVM_HOME", *command]
        with shared_cache().cores.all():
            finished = process.run(
                [*command, "--", *arguments], cwd=Path(self.directory), env=self.env, timeout=self.timeout
            )
        shown = shlex.join(["mx", "benchmark", name])
        if not finished.ok:
            raise ProgramError(f"{shown} {finished.ending()}.{finished.excerpt()}")
        if not results.is_file():
            raise ProgramError(f"{shown} wrote no results.{finished.excerpt()}")
