import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from dagster import ConfigurableResource

from compilers.errors import ToolchainError
from corpus.errors import ProgramError
from resources import toolchains
from timing import process


class Mx(ConfigurableResource["Mx"]):
    """The user's own mx, run in `directory` with `env` added. `options` go before its command, like `--env ni-ce`."""

    executable: str = "mx"
    directory: str = "."
    env: dict[str, str] = {}  # noqa: RUF012
    options: list[str] = []  # noqa: RUF012
    timeout: float = 6 * 3600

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
        with toolchains.workshop().cores.all():
            finished = process.run(
                [*command, "--", *arguments], cwd=Path(self.directory), env=self.env, timeout=self.timeout
            )
        shown = shlex.join(["mx", "benchmark", name])
        if not finished.ok:
            raise ProgramError(f"{shown} {finished.ending()}.{finished.excerpt()}")
        if not results.is_file():
            raise ProgramError(f"{shown} wrote no results.{finished.excerpt()}")
