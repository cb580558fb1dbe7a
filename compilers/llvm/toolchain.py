"""Finds a clang that can load our plugins, or installs one without root."""

import re
import shlex
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from compilers import conda
from compilers.errors import ToolchainError
from compilers.llvm import system
from timing import process

SUPPORTED = range(19, 23)
_INSTALLED_VERSION = "22.1"
PACKAGES = ("clangxx", "llvmdev", "llvm-tools", "compiler-rt", "lld")
_TOOLS = (
    "clang",
    "clang++",
    "ld.lld",
    "llvm-config",
    "llvm-ar",
    "llvm-nm",
    "llvm-objcopy",
    "llvm-ranlib",
    "llvm-size",
    "opt",
)
_WAY_OUT = "Point FORKWISE_LLVM at a complete LLVM 19 to 22, or unset it to have one installed."


@dataclass(frozen=True)
class Toolchain:
    """`identity` is clang's own version line, which names the exact build. `drivers` holds clang and clang++."""

    prefix: Path
    version: str
    identity: str
    include: Path
    has_rtti: bool
    drivers: Path

    @property
    def clang(self) -> Path:
        return self.drivers / "clang"

    @property
    def clangxx(self) -> Path:
        return self.drivers / "clang++"

    @property
    def name(self) -> str:
        return f"clang {self.version}"

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])

    @property
    def plugin_compiler(self) -> Path:
        """It has the C++ runtime that LLVM itself was built with."""
        return self.tool("clang++")

    @property
    def cc(self) -> Path:
        return self.clang

    @property
    def profdata(self) -> Path:
        return self.tool("llvm-profdata")

    def binutil(self, name: str) -> Path:
        return self.tool(f"llvm-{name}")

    def tool(self, name: str) -> Path:
        return self.prefix / "bin" / name


def inspect(prefix: Path) -> Toolchain:
    """Check that clang, its tools and LLVM's headers are all there and of one version."""
    binaries = prefix / "bin"
    if not (binaries / "clang").exists():
        raise ToolchainError(f"{prefix} has no bin/clang. {_WAY_OUT}")
    banner = _ask(binaries / "clang", "--version").partition("\n")[0]
    found = re.search(r"clang version ((\d+)\.\d+\.\d+)", banner)
    if not found or int(found[2]) not in SUPPORTED:
        raise ToolchainError(f"{binaries / 'clang'} is {banner!r}, which Forkwise does not support. {_WAY_OUT}")
    if missing := [tool for tool in _TOOLS if not (binaries / tool).exists()]:
        raise ToolchainError(f"{binaries} has clang but not {', '.join(missing)}. {_WAY_OUT}")
    version, include, rtti = (_ask(binaries / "llvm-config", f"--{x}") for x in ("version", "includedir", "has-rtti"))
    if not version.startswith(found[1]):
        raise ToolchainError(
            f"{prefix} has clang {found[1]} but LLVM {version}, and a plugin built for one cannot load into the other."
            f" {_WAY_OUT}"
        )
    if not Path(include, "llvm/Passes/PassBuilder.h").exists():
        raise ToolchainError(f"{prefix} lacks LLVM's development headers, which the plugin needs. {_WAY_OUT}")
    return Toolchain(prefix, found[1], banner, Path(include), rtti == "YES", binaries)


def find(chosen: str | None, cache: Path) -> Toolchain | None:
    """The chosen prefix; else the one installed before; else the machine's own."""
    if chosen:
        try:
            return inspect(Path(chosen).expanduser().absolute())
        except ToolchainError as error:
            raise ToolchainError(f"FORKWISE_LLVM: {error}") from error
    own = _own_prefix(cache)
    if conda.is_installed(own):
        return _for_this_system(own)
    names = ["clang", *(f"clang-{major}" for major in reversed(SUPPORTED))]
    for clang in filter(None, map(shutil.which, names)):
        try:
            return inspect(Path(clang).resolve().parents[1])
        except ToolchainError:
            continue
    return None


def install(cache: Path) -> Toolchain:
    prefix = _own_prefix(cache)
    try:
        conda.install(prefix, [f"{package}={_INSTALLED_VERSION}" for package in PACKAGES], cache)
    except Exception as error:
        raise ToolchainError(
            f"no usable clang 19 to 22 is on this machine, and installing one from conda-forge failed: {error}"
            "\n  Check the network, or point FORKWISE_LLVM at an LLVM with its headers and lld."
        ) from error
    return _for_this_system(prefix)


def _for_this_system(prefix: Path) -> Toolchain:
    return replace(inspect(prefix), drivers=system.drivers(prefix))


def _own_prefix(cache: Path) -> Path:
    return cache / "toolchains" / f"llvm-{_INSTALLED_VERSION}"


def _ask(tool: Path, option: str) -> str:
    finished = process.run([tool, option], timeout=60)
    if not finished.ok:
        raise ToolchainError(
            f"`{shlex.quote(str(tool))} {option}` {finished.ending()}.{finished.excerpt()}\n  {_WAY_OUT}"
        )
    return finished.output.strip()
