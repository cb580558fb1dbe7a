"""Turns a policy into a plugin, and into the flags that load it."""

import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path

from compilers.llvm import plugins
from compilers.llvm.features import KEEP_NAMES
from compilers.llvm.policy_code import policy_sources
from compilers.llvm.toolchain import Toolchain
from compilers.native import WARNINGS, BuildCache, digest, files_in
from compilers.policy_file import BRANCH, read_policy

SHIPPED = Path(__file__).parent / "shipped"
MODEL_FLAGS = ("-O2", "-ffp-contract=off", "-fPIC", *WARNINGS)
_HEADER = plugins.SOURCES / "policy" / "forkwise_model.h"
_LINKER = "ld.lld"
_EXPORTER = Path(__file__).parents[1] / "export"


def policy_key(path: Path) -> str:
    return digest(
        path,
        plugins.code_key("policy"),
        Path(__file__).with_name("policy_code.py"),
        *MODEL_FLAGS,
        *files_in(_EXPORTER, suffixes=[".py"]),
    )


def policy_plugin(toolchain: Toolchain, build_cache: BuildCache, path: Path) -> Path:
    """The plugin's name holds a hash of the policy, so a compiler cache never serves objects of an older one."""

    def compiled(name: str, text: str) -> Path:
        def make(target: Path) -> None:
            with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
                Path(scratch, name).write_text(text)
                command: list[str | Path] = [toolchain.clang, *MODEL_FLAGS, "-I", _HEADER.parent]
                build_cache.run([*command, "-c", Path(scratch, name), "-o", target], "compile the exported model")

        return build_cache.made(f"model-{digest(toolchain.identity, *MODEL_FLAGS, _HEADER, text)}.o", make)

    def build(target: Path) -> None:
        objects = [compiled(name, text) for name, text in policy_sources(read_policy(path)).items()]
        plugins.link_plugin(toolchain, build_cache, "policy", objects, target)

    def write_linker(target: Path) -> None:
        command = shlex.join([str(toolchain.tool(_LINKER)), f"--load-pass-plugin={plugin}"])
        target.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        target.chmod(0o755)

    name = f"forkwise-llvm{toolchain.version}-{digest(toolchain.identity, str(toolchain.prefix), policy_key(path))}"
    plugin = build_cache.made(f"{name}.so", build)
    build_cache.made(f"{name}/{_LINKER}", write_linker)
    return plugin


def plugin_flags(plugin: Path, heuristics: Sequence[str] = (), inliner: Path | None = None) -> list[str]:
    """Flags that are harmless on lines that only preprocess, assemble or link.

    ThinLTO optimises loops in the linker. Other linkers refuse lld's option, so -B puts an lld that has it in reach.
    """
    needed = (
        [f"-B{plugin.with_suffix('')}"]
        + [KEEP_NAMES] * (BRANCH in heuristics)
        + [f"-fpass-plugin={inliner}"] * bool(inliner)
    )
    return ["--start-no-unused-arguments", f"-fpass-plugin={plugin}", *needed, "--end-no-unused-arguments"]
