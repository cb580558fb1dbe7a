"""A policy is a file of models. This turns one into a plugin, and into the flags that load it."""

import json
import lzma
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compilers.errors import ToolchainError
from compilers.llvm import plugins
from compilers.llvm.features import loop_features
from compilers.llvm.toolchain import Toolchain
from compilers.native import WARNINGS, Workshop, digest, files_in

FORMAT = 1
POLICY_FILE = "policy.json.xz"
CARD_FILE = "card.json"
SHIPPED = Path(__file__).parent / "shipped"
MODEL_FLAGS = ("-O2", "-ffp-contract=off", "-fPIC", *WARNINGS)
_INCLUDES = '#include <math.h>\n\n#include "forkwise_model.h"\n'
_EXPORTER = Path(__file__).parents[1] / "export"


@dataclass(frozen=True)
class PolicyModel:
    """`parts` are trained models in the portable format. Without any, the only action is always chosen.

    `gain` has one output an action. It is scaled by the chance whose logit `hot` gives, and `bytes` is charged for.
    """

    heuristic: str
    actions: Sequence[str]
    threshold: float
    parts: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    # The outputs after the first are gains on top of the first.
    adds_first_score: bool = False
    price_of_byte: float = 0.0


def write_policy(path: Path, models: Sequence[PolicyModel]) -> None:
    document = {"format": FORMAT, "compiler": "llvm", "models": [vars(model) for model in models]}
    path.write_bytes(lzma.compress(json.dumps(document, separators=(",", ":")).encode(), preset=3))


def read_policy(path: Path) -> list[PolicyModel]:
    try:
        document = json.loads(lzma.decompress(path.read_bytes()))
        if document["format"] != FORMAT:
            raise ValueError(f"it has format {document['format']}, and this Forkwise reads format {FORMAT}")
        models = [PolicyModel(**model) for model in document["models"]]
        for model in models:
            _check(model)
    except (OSError, lzma.LZMAError, ValueError, KeyError, TypeError) as error:
        raise ToolchainError(f"{path}: is not a usable policy: {error}. Train it again, or delete it.") from error
    return models


def policy_key(path: Path) -> str:
    return digest(path, plugins.code_key("policy"), Path(__file__), *files_in(_EXPORTER, suffixes=[".py"]))


def policy_plugin(toolchain: Toolchain, workshop: Workshop, path: Path) -> Path:
    """The plugin's name holds a hash of the policy, so a compiler cache never serves objects of an older one."""

    def build(target: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
            objects = []
            for name, text in policy_sources(read_policy(path)).items():
                source = Path(scratch, name)
                source.write_text(text)
                objects.append(source.with_suffix(".o"))
                command: list[str | Path] = [toolchain.clang, *MODEL_FLAGS, "-I", plugins.SOURCES / "policy"]
                workshop.run([*command, "-c", source, "-o", objects[-1]], "compile the exported model")
            plugins.link_plugin(toolchain, workshop, "policy", objects, target)

    return workshop.made(f"forkwise-llvm{toolchain.version}-{digest(toolchain.identity, policy_key(path))}.so", build)


def plugin_flags(plugin: Path) -> list[str]:
    """Flags that are harmless on lines that only preprocess, assemble or link."""
    return ["--start-no-unused-arguments", f"-fpass-plugin={plugin}", "--end-no-unused-arguments"]


def model_symbol(heuristic: str, part: str) -> str:
    return f"forkwise_{heuristic}_{part}"


def policy_sources(models: Sequence[PolicyModel]) -> dict[str, str]:
    """The C files of a policy: one a trained model, and the table through which the plugin finds them."""
    from compilers.export import to_c

    sources = {
        f"{m.heuristic}_{part}.c": to_c(portable, model_symbol(m.heuristic, part))
        for m in models
        for part, portable in m.parts.items()
    }
    rows = "".join(
        f'  {{"{m.heuristic}", predict_{m.heuristic}, actions_{m.heuristic}, {len(m.actions)}, {m.threshold:.8f}f}},\n'
        for m in models
    )
    table = f"const struct forkwise_model forkwise_models[] = {{\n{rows}  {{0, 0, 0, 0, 0}},\n}};\n"
    return sources | {"models.c": "\n".join([_INCLUDES, *map(_adapter, models), table])}


def _adapter(model: PolicyModel) -> str:
    """Combines the parts as `learning.worth.scores` does."""
    name, count = model.heuristic, len(model.actions)
    text = f"static const char *const actions_{name}[] = {{{', '.join(map(json.dumps, model.actions))}}};\n"
    head = f"static void predict_{name}(const float *x, float *scores)"
    if not model.parts:
        return f"{text}{head} {{\n  (void)x;\n  scores[0] = 1;\n}}\n"
    text += "".join(f"void {model_symbol(name, part)}(const float *, float *);\n" for part in model.parts)
    score = "(i ? gain[i] + gain[0] : gain[0])" if model.adds_first_score else "gain[i]"
    if "hot" in model.parts:
        score += " / (1 + expf(-hot[0]))"
    if "bytes" in model.parts:
        score += f" - {model.price_of_byte:.8e}f * bytes[i]"
    calls = "".join(_call(name, part, portable) for part, portable in model.parts.items())
    return f"{text}{head} {{\n{calls}  for (int i = 0; i < {count}; i++)\n    scores[i] = {score};\n}}\n"


def _call(heuristic: str, part: str, portable: Mapping[str, Any]) -> str:
    """Picks the model's features by name, so that it outlives additions to the plugin's list."""
    position = {feature: index for index, feature in enumerate(loop_features())}
    inputs = ", ".join(f"x[{position[feature]}]" for feature in portable["feature_names"])
    call = f"{model_symbol(heuristic, part)}((const float[]){{{inputs}}}, {part})"
    return f"  float {part}[{portable['outputs']}];\n  {call};\n"


def _check(model: PolicyModel) -> None:
    # The names become C.
    if not re.fullmatch("[a-z]+", model.heuristic) or not all(re.fullmatch("[a-z0-9+]+", a) for a in model.actions):
        raise ValueError("a heuristic or an action has a malformed name")
    if not (abs(model.threshold) < 1e6 and 0 <= model.price_of_byte < 1e6):
        raise ValueError(f"the {model.heuristic} model's threshold or price is out of range")
    if "gain" not in model.parts and (model.parts or len(model.actions) != 1):
        raise ValueError(f"the {model.heuristic} model lacks the part 'gain'")
    outputs = {"gain": len(model.actions), "hot": 1, "bytes": len(model.actions)}
    for part, portable in dict(model.parts).items():
        if part not in outputs or portable["outputs"] != outputs[part]:
            raise ValueError(f"the {model.heuristic} model's part {part!r} does not fit its actions")
        if unknown := set(portable["feature_names"]) - set(loop_features()):
            raise ValueError(f"it needs the unknown feature {min(unknown)!r}")
