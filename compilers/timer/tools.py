"""Builds the small C programs in this folder."""

from pathlib import Path

from compilers.native import WARNINGS, BuildCache, CCompiler, digest


def tool(toolchain: CCompiler, build_cache: BuildCache, name: str, level: str = "-O2", *flags: str) -> Path:
    source = Path(__file__).with_name(f"{name}.c")
    command: list[str | Path] = [toolchain.cc, level, *WARNINGS, source, *flags, "-o"]
    key = digest(toolchain.identity, source, level, *flags)
    return build_cache.made(
        f"{name}-{key}", lambda target: build_cache.run([*command, target], "build a small program")
    )
