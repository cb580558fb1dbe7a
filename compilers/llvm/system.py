"""Makes the clang from conda-forge build as the machine's own compiler does, with the machine's headers and libraries.

Left as it is, it uses a sysroot of its own, and writes the path of its C++ runtime into every program.
"""

import platform
import shutil
from pathlib import Path

from filelock import FileLock

from compilers.cc.wrappers import ARCHIVERS
from compilers.errors import ToolchainError

_ROOT = Path("/")
_OPENMP = "openmp/libomp.so"
_NEEDED = (
    ("usr/include/stdio.h", "C headers", "libc6-dev", "glibc-devel"),
    ("usr/lib*/gcc/*/*/crtbegin.o", "start files and linker", "gcc", "gcc"),
)
_CXX = ("usr/include/c++/*/vector", "C++ headers", "g++", "gcc-c++")
OPENMP_PACKAGES = "libomp-dev on Debian and Ubuntu, or libomp on Fedora"


def drivers(prefix: Path) -> Path:
    """The folder with such a clang. A copy of the small driver reads the configuration files that lie beside it."""
    if missing := next(filter(None, (_missing(*needed) for needed in _NEEDED)), None):
        raise ToolchainError(missing)
    folder, openmp = prefix / "system", _system_openmp() or prefix / "lib" / "libomp.so"
    if (folder / _OPENMP).resolve() == openmp.resolve():
        return folder
    with FileLock(f"{prefix}.lock"):
        if not (folder / _OPENMP).is_symlink():
            _write_drivers(prefix, folder)
        (draft := folder / f"{_OPENMP}.draft").unlink(missing_ok=True)
        draft.symlink_to(openmp)
        draft.replace(folder / _OPENMP)
    return folder


def borrowed_openmp(drivers: Path) -> Path | None:
    """The folder with the toolchain's OpenMP runtime, if programs link to that because the machine has none."""
    library = drivers / _OPENMP
    return library.parent if library.exists() and not _system_openmp() else None


def missing_cxx() -> str | None:
    return _missing(*_CXX)


def _write_drivers(prefix: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    (folder / _OPENMP).parent.mkdir(parents=True)
    shutil.copy(prefix / "bin" / "clang", folder)
    (folder / "clang++").symlink_to("clang")
    for tool in ("ld.lld", *ARCHIVERS):
        (folder / tool).symlink_to(f"../bin/{tool}")
    # A leading $ keeps an option for the end of a link.
    options = f"--sysroot=/\n--target={platform.machine()}-linux-gnu\n$-L<CFGDIR>/{Path(_OPENMP).parent}\n"
    for driver in ("clang", "clang++", "clang-cpp"):
        (folder / f"{driver}.cfg").write_text(options)


def _system_openmp() -> Path | None:
    patterns = f"usr/lib/{platform.machine()}-linux-gnu/libomp.so.5", "usr/lib64/libomp.so", "usr/lib/libomp.so"
    return next((_ROOT / pattern for pattern in patterns if (_ROOT / pattern).exists()), None)


def _missing(pattern: str, what: str, debian: str, fedora: str) -> str | None:
    if any(_ROOT.glob(pattern)):
        return None
    return (
        f"this machine has no system {what}, which clang needs."
        f" Install the package {debian} on Debian and Ubuntu, or {fedora} on Fedora."
    )
