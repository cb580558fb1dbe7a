"""A residual network as C."""

from compilers.export.literals import float_array, float_literal, index_array
from compilers.export.portable import Dense, Member, Network, Norm

_FUNCTIONS = """
/* The bits of 1 + |value|, read as an integer, are a piecewise-linear log2. A missing feature takes the mean. */
static float fw_standardise(float value, float mean, float scale, float clip) {
  if (fw_is_nan(value))
    return 0.0f;
  const float shifted = 1.0f + (value < 0.0f ? -value : value);
  const float logarithm = (float)(fw_bits(shifted) - 0x3f800000) * 0x1p-23f;
  const float standard = ((value < 0.0f ? -logarithm : logarithm) - mean) * scale;
  return standard < -clip ? -clip : standard > clip ? clip : standard;
}

/* The inner loop runs over outputs, whose sums are independent, so it vectorises without reassociation. */
static void fw_dense(const float *restrict in, int inputs, const float *restrict weights,
                     const float *restrict bias, float *restrict out, int outputs) {
  for (int o = 0; o < outputs; ++o)
    out[o] = bias[o];
  for (int i = 0; i < inputs; ++i)
    for (int o = 0; o < outputs; ++o)
      out[o] += in[i] * weights[i * outputs + o];
}

static float fw_relu(float value) { return value > 0.0f ? value : 0.0f; }

static float fw_cautious_mean(const float *opinions, int members, int stride) {
  float mean = 0.0f, distance = 0.0f;
  for (int m = 0; m < members; ++m)
    mean += opinions[m * stride] / (float)members;
  for (int m = 0; m < members; ++m)
    distance += fw_relu(opinions[m * stride] - mean) + fw_relu(mean - opinions[m * stride]);
  return mean - distance / (float)members;
}
"""


def network_code(model: Network) -> tuple[str, str]:
    """The static definitions, and the body of the model's function."""
    inputs, members, outputs = len(model.columns), len(model.members), model.outputs
    definitions = [
        index_array("fw_column", model.columns),
        float_array("fw_mean", model.mean),
        float_array("fw_scale", model.scale),
        _FUNCTIONS,
        *(_member_code(f"fw_member{index}", member) for index, member in enumerate(model.members)),
    ]
    lines = [
        f"float input[{inputs}], opinions[{members * outputs}];",
        f"for (int i = 0; i < {inputs}; ++i)",
        f"  input[i] = fw_standardise(features[fw_column[i]], fw_mean[i], fw_scale[i], {float_literal(model.clip)});",
        *(f"fw_member{index}(input, opinions + {index * outputs});" for index in range(members)),
        f"for (int o = 0; o < {outputs}; ++o)",
        f"  outputs[o] = fw_cautious_mean(opinions + o, {members}, {outputs});",
    ]
    return "".join(definitions), _body(lines)


def _member_code(prefix: str, member: Member) -> str:
    width = len(member.stem.bias)
    each = f"for (int i = 0; i < {width}; ++i)"
    arrays: list[str] = []
    lines = [f"float state[{width}], active[{width}]{f', hidden[{width}]' if member.blocks else ''};"]

    def dense(name: str, layer: Dense, source: str, target: str) -> None:
        arrays.extend([float_array(f"{name}_weights", layer.weights), float_array(f"{name}_bias", layer.bias)])
        fan_in, fan_out = len(layer.weights) // len(layer.bias), len(layer.bias)
        lines.append(f"fw_dense({source}, {fan_in}, {name}_weights, {name}_bias, {target}, {fan_out});")

    def activate(name: str, norm: Norm) -> None:
        arrays.extend([float_array(f"{name}_scale", norm.scale), float_array(f"{name}_shift", norm.shift)])
        lines.append(f"{each} active[i] = fw_relu(state[i] * {name}_scale[i] + {name}_shift[i]);")

    dense(f"{prefix}_stem", member.stem, "input", "state")
    for index, block in enumerate(member.blocks):
        activate(f"{prefix}_block{index}", block.norm)
        dense(f"{prefix}_block{index}_first", block.first, "active", "hidden")
        lines.append(f"{each} active[i] = fw_relu(hidden[i]);")
        dense(f"{prefix}_block{index}_second", block.second, "active", "hidden")
        lines.append(f"{each} state[i] += hidden[i];")
    activate(f"{prefix}_head", member.head_norm)
    dense(f"{prefix}_head", member.head, "active", "outputs")
    return f"\n{''.join(arrays)}\nstatic void {prefix}(const float *input, float *outputs) {{\n{_body(lines)}}}\n"


def _body(lines: list[str]) -> str:
    return "".join(f"  {line}\n" for line in lines)
