"""The C that a policy's plugin is linked with."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from compilers.llvm.features import branch_features, loop_features
from compilers.policy_file import BRANCH, BRANCH_RULE, PolicyModel

_INCLUDES = '#include <math.h>\n\n#include "forkwise_model.h"\n'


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
    loops = [model for model in models if model.heuristic != BRANCH]
    branches = next((model for model in models if model.heuristic == BRANCH), None)
    rows = "".join(
        f'  {{"{m.heuristic}", predict_{m.heuristic}, actions_{m.heuristic}, {len(m.actions)},'
        f" {m.threshold:.8f}f, {m.price_of_byte:.8e}f}},\n"
        for m in loops
    )
    table = f"const struct forkwise_model forkwise_models[] = {{\n{rows}  {{0, 0, 0, 0, 0, 0}},\n}};\n"
    return sources | {"models.c": "\n".join([_INCLUDES, *map(_adapter, loops), table, _branch_adapter(branches)])}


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
    calls = "".join(_call(name, part, portable, loop_features()) for part, portable in model.parts.items())
    return f"{text}{head} {{\n{calls}  for (int i = 0; i < {count}; i++)\n    scores[i] = {score};\n}}\n"


def _branch_adapter(model: PolicyModel | None) -> str:
    text, fields = "", []
    for part, portable in model.parts.items() if model else ():
        text += f"void {model_symbol(BRANCH, part)}(const float *, float *);\n"
        call = _call(BRANCH, part, portable, branch_features())
        text += f"static void predict_branch_{part}(const float *x, float *out) {{\n{call}  *out = {part}[0];\n}}\n"
        fields.append(f".{part} = predict_branch_{part}")
    fields += [f".{name} = {model.rule[name]:.8e}f" for name in BRANCH_RULE] if model else ["0"]
    return f"{text}const struct forkwise_branch_model forkwise_branches = {{{', '.join(fields)}}};\n"


def _call(heuristic: str, part: str, portable: Mapping[str, Any], features: Iterable[str]) -> str:
    """Picks the model's features by name, so that it outlives additions to the plugin's list."""
    position = {feature: index for index, feature in enumerate(features)}
    inputs = ", ".join(f"x[{position[feature]}]" for feature in portable["feature_names"])
    call = f"{model_symbol(heuristic, part)}((const float[]){{{inputs}}}, {part})"
    return f"  float {part}[{portable['outputs']}];\n  {call};\n"
