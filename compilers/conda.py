"""Installs a toolchain from conda-forge into the user's cache, without root."""

import asyncio
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

_CHANNELS = ["conda-forge"]
_MARK = ".complete"


def is_installed(prefix: Path) -> bool:
    return (prefix / _MARK).exists()


def install(prefix: Path, specs: Sequence[str], cache: Path, *, dependencies: bool = True) -> None:
    """Raises whatever the package manager does."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not is_installed(prefix):
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_install(prefix, specs, cache / "packages", dependencies))
            (prefix / _MARK).touch()


async def _install(prefix: Path, specs: Sequence[str], packages: Path, dependencies: bool) -> None:
    import rattler

    gateway = rattler.Gateway(cache_dir=packages / "index")
    if dependencies:
        virtual = rattler.VirtualPackage.detect()
        records = await rattler.solve(_CHANNELS, specs, gateway=gateway, virtual_packages=virtual)
    else:
        (records,) = await gateway.query(_CHANNELS, [rattler.Platform.current()], specs, recursive=False)
        if len(records) != len(specs):
            raise LookupError(f"the channel has {len(records)} packages for {', '.join(specs)}")
    await rattler.install(records, prefix, cache_dir=packages, show_progress=os.isatty(2))
