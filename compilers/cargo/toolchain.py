"""Finds the project's Rust, and an llvm-profdata that reads its profiles."""

import functools
import os
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from compilers import conda
from compilers.errors import ToolchainError
from compilers.llvm.offering import listed_names
from compilers.native import with_settings
from timing import process
from warehouse import locations

OLDEST = (1, 75)
_WAY_OUT = f"Install Rust {OLDEST[0]}.{OLDEST[1]} or later with rustup, or run `rustup update`."
_SETTINGS = re.compile(r"(CARGO_(ENCODED_|BUILD_|TARGET_\w+_))?RUSTFLAGS|CARGO_PROFILE_\w+|CARGO_BUILD_TARGET")


@dataclass(frozen=True)
class Rust:
    """`settings` are the user's variables that change what Cargo builds."""

    cargo: Path
    cc: Path
    sysroot: Path
    version: str
    commit: str
    host: str
    llvm: int
    settings: tuple[str, ...]

    @property
    def name(self) -> str:
        return with_settings(f"rustc {self.version}", self.settings)

    @property
    def identity(self) -> str:
        return f"{self.name} ({self.commit[:9]})"

    @property
    def rustc(self) -> Path:
        return self.sysroot / "bin" / "rustc"

    def binutil(self, name: str) -> Path:
        return Path(name)


def find(project: Path) -> Rust:
    """The one that rustup chooses in this folder."""
    if os.environ.get("RUSTC"):
        raise ToolchainError("RUSTC is set, so Cargo would not call a tuned folder's compiler. Unset it.")
    if not ((cargo := shutil.which("cargo")) and (rustc := shutil.which("rustc"))):
        raise ToolchainError(f"{'rustc' if cargo else 'cargo'} is not found. {_WAY_OUT}")
    about, sysroot = (process.run([rustc, *words], cwd=project) for words in (["-vV"], ["--print", "sysroot"]))
    facts = dict(re.findall(r"^([\w -]+): (.*)", about.output, re.MULTILINE))
    if not (about.ok and sysroot.ok and {"release", "host", "LLVM version"} <= facts.keys()):
        raise ToolchainError(f"`{rustc} -vV` does not name a Rust with LLVM:{about.excerpt()}\n  {_WAY_OUT}")
    if tuple(map(int, facts["release"].split(".")[:2])) < OLDEST:
        raise ToolchainError(f"{rustc} is Rust {facts['release']}, which is too old. {_WAY_OUT}")
    if not (cc := shutil.which("cc")) or not shutil.which("objcopy"):
        raise ToolchainError("this machine has no C compiler called cc, or no binutils. Install the package gcc.")
    settings = tuple(f"{name}={value}" for name, value in sorted(os.environ.items()) if _SETTINGS.fullmatch(name))
    place, llvm = Path(sysroot.output.splitlines()[-1]), int(facts["LLVM version"].partition(".")[0])
    return Rust(
        Path(cargo), Path(cc), place, facts["release"], facts.get("commit-hash", ""), facts["host"], llvm, settings
    )


@functools.cache
def llvm_options(rust: Rust) -> set[str]:
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        listing, words = Path(scratch, "listing"), ["-Cllvm-args=--help-list-hidden", "--crate-type=lib", "-"]
        process.run([rust.rustc, *words], cwd=Path(scratch), stdout=listing)
        return listed_names(listing.read_text())


@functools.cache
def profdata(rust: Rust) -> Path:
    """Rust's own, or another of the same LLVM, or else one that is installed now. Raises ToolchainError."""
    toolchains, own = locations.cache() / "toolchains", rust.sysroot / "lib" / "rustlib" / rust.host
    on_path = filter(None, map(shutil.which, (f"llvm-profdata-{rust.llvm}", "llvm-profdata")))
    installed = (prefix for prefix in sorted(toolchains.glob("*")) if conda.is_installed(prefix))
    for tool in (own / "bin" / "llvm-profdata", *map(Path, on_path), *(p / "bin" / "llvm-profdata" for p in installed)):
        if tool.exists() and f"LLVM version {rust.llvm}." in process.run([tool, "merge", "--version"]).output:
            return tool
    print(f"No llvm-profdata {rust.llvm} was found, so one is being installed under {toolchains}.", file=sys.stderr)
    try:
        conda.install(prefix := toolchains / f"llvm-tools-{rust.llvm}", [f"llvm-tools={rust.llvm}"], locations.cache())
    except Exception as error:
        raise ToolchainError(
            f"{rust.name} needs the llvm-profdata of LLVM {rust.llvm}, and installing one from conda-forge failed:"
            f" {error}\n  Run `rustup component add llvm-tools`."
        ) from error
    return prefix / "bin" / "llvm-profdata"
