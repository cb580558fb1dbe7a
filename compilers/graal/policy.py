"""Turns a policy into a plug-in."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from compilers.graal import plugin
from compilers.graal.calls import CALL_FEATURES
from compilers.graal.toolchain import GraalToolchain
from compilers.native import BuildCache, digest, files_in
from compilers.policy_file import PolicyModel, read_policy

SHIPPED = Path(__file__).parent / "shipped"
_EXPORTER = Path(__file__).parents[1] / "export"
_MODELS = """\
package forkwise;

import java.util.List;
import java.util.function.Supplier;

final class Models implements Supplier<List<Model>> {{
    @Override
    public List<Model> get() {{
        return List.of({models});
    }}
}}
"""


def model_class(heuristic: str, part: str) -> str:
    return heuristic.title() + part.title()


def policy_key(path: Path) -> str:
    return digest(path, plugin.code_key(), Path(__file__), *files_in(_EXPORTER, suffixes=[".py"]))


def policy_jar(toolchain: GraalToolchain, build_cache: BuildCache, path: Path) -> Path:
    def build(target: Path) -> None:
        plugin.extend_jar(
            toolchain,
            build_cache,
            plugin.plugin_jar(toolchain, build_cache),
            _sources(read_policy(path, "graal")),
            target,
        )

    return build_cache.made(f"forkwise-graal-{digest(toolchain.identity, policy_key(path))}.jar", build)


def inlining_jar(toolchain: GraalToolchain, build_cache: BuildCache, jar: Path, network: Mapping[str, Any]) -> Path:
    """That plug-in with an inlining network too."""
    from compilers.export import inlining

    text = inlining.to_java(inlining.flat_weights(network, list(CALL_FEATURES)))

    def build(target: Path) -> None:
        plugin.extend_jar(toolchain, build_cache, jar, {f"{inlining.JAVA_CLASS}.java": text}, target)

    return build_cache.made(f"forkwise-graal-{digest(jar.name, text)}.jar", build)


def _sources(models: Sequence[PolicyModel]) -> dict[str, str]:
    from compilers.export import to_java

    sources, entries = {}, []
    for model in models:
        name, gain = model_class(model.heuristic, "gain"), model.parts.get("gain")
        if gain:
            sources[f"{name}.java"] = to_java(gain, name)
        predict = f"{_list(gain['feature_names'])}, {name}::predict" if gain else "List.of(), null"
        entries.append(f'new Model("{model.heuristic}", {_list(model.actions)}, {model.threshold:.8f}f, {predict})')
    return sources | {"Models.java": _MODELS.format(models=",\n                ".join(entries))}


def _list(words: Iterable[str]) -> str:
    return f"List.of({', '.join(map(json.dumps, words))})"
