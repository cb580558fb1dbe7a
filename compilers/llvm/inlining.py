"""Steers the plugin that advises LLVM's inliner, and reads what it logged."""

import base64
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from compilers.export.inlining import flat_weights, to_c
from compilers.export.portable import Floats
from compilers.llvm import plugins
from compilers.llvm.features import call_features
from compilers.llvm.plans import read_log
from compilers.llvm.policy import MODEL_FLAGS
from compilers.llvm.toolchain import Toolchain
from compilers.native import BuildCache, digest


@dataclass(frozen=True)
class Trace:
    """What the compilation of one file asked, in order. `graphs` lie end to end, and only if they were needed.

    `names` has each call's caller and callee if answers were forced.
    """

    features: Floats
    graphs: NDArray[np.int32]
    answers: NDArray[np.bool_]
    guarded: int
    nanoseconds: int
    names: list[tuple[str, str]]


def answers_text(answers: Mapping[str, bool]) -> str:
    return "".join(f"{'-+'[answer]}{call}\n" for call, answer in sorted(answers.items()))


def environment(folder: Path, weights: Floats | None, forced: Mapping[str, bool] | None = None) -> dict[str, str]:
    """For the plugin without networks. Without weights it logs LLVM's own answers."""
    (folder / "log").mkdir()
    env = {"FORKWISE_INLINE_LOG": str(folder / "log")}
    if weights is not None:
        weights.tofile(folder / "weights")
        env["FORKWISE_INLINE_WEIGHTS"] = str(folder / "weights")
    if forced is not None:
        (folder / "forced").write_text(answers_text(forced))
        env["FORKWISE_INLINE_FORCED"] = str(folder / "forced")
    return env


def read_traces(folder: Path, top: Path) -> dict[str, Trace]:
    """By the name of each file below `top`. One that was compiled twice has the calls of both."""
    by_name: dict[str, list[dict[str, Any]]] = {}
    for record in read_log(folder):
        by_name.setdefault(os.path.normpath(record["source"]).removeprefix(f"{top.resolve()}/"), []).append(record)
    return {name: _trace(records) for name, records in by_name.items()}


def _trace(records: list[dict[str, Any]]) -> Trace:
    features, graphs, answers = (
        b"".join(base64.b64decode(record[part]) for record in records) for part in ("features", "graphs", "answers")
    )
    return Trace(
        np.frombuffer(features, np.float32).reshape(-1, len(call_features())),
        np.frombuffer(graphs, np.int32),
        np.frombuffer(answers, np.bool_),
        sum(record["guarded"] for record in records),
        sum(record["nanoseconds"] for record in records),
        [(caller, callee) for record in records for caller, callee in record["names"]],
    )


def inlining_plugin(toolchain: Toolchain, build_cache: BuildCache, levels: Mapping[str, Mapping[str, Any]]) -> Path:
    """The plugin with a network, as exported C, for each of the levels O3, Os and Oz that has one."""
    names = list(call_features())
    sources = {level: to_c(flat_weights(levels[level], names), f"forkwise_inline_{level}") for level in sorted(levels)}

    def build(target: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
            for level, text in sources.items():
                (source := Path(scratch, f"{level}.c")).write_text(text)
                command: list[str | Path] = [toolchain.clang, *MODEL_FLAGS, "-c", source]
                build_cache.run([*command, "-o", source.with_suffix(".o")], "compile the exported network")
            plugins.link_plugin(toolchain, build_cache, "inline", sorted(Path(scratch).glob("*.o")), target)

    key = digest(toolchain.identity, plugins.code_key("inline"), *sources.values())
    return build_cache.made(f"forkwise-inline{toolchain.version}-{key}.so", build)
