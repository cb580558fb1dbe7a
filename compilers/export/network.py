"""A residual network as C."""

from compilers.export.literals import float_array, float_literal, index_array
from compilers.export.portable import Dense, Network, Norm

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
"""


def network_code(model: Network) -> tuple[str, str]:
    """The static definitions, and the body of the model's function."""
    inputs, width = len(model.columns), len(model.stem.bias)
    each = f"for (int i = 0; i < {width}; ++i)"
    arrays = [
        index_array("fw_column", model.columns),
        float_array("fw_mean", model.mean),
        float_array("fw_scale", model.scale),
    ]
    lines = [
        f"float input[{inputs}], state[{width}], active[{width}]{f', hidden[{width}]' if model.blocks else ''};",
        f"for (int i = 0; i < {inputs}; ++i)",
        f"  input[i] = fw_standardise(features[fw_column[i]], fw_mean[i], fw_scale[i], {float_literal(model.clip)});",
    ]

    def dense(name: str, layer: Dense, source: str, target: str) -> None:
        arrays.extend([float_array(f"{name}_weights", layer.weights), float_array(f"{name}_bias", layer.bias)])
        fan_in, fan_out = len(layer.weights) // len(layer.bias), len(layer.bias)
        lines.append(f"fw_dense({source}, {fan_in}, {name}_weights, {name}_bias, {target}, {fan_out});")

    def activate(name: str, norm: Norm) -> None:
        arrays.extend([float_array(f"{name}_scale", norm.scale), float_array(f"{name}_shift", norm.shift)])
        lines.append(f"{each} active[i] = fw_relu(state[i] * {name}_scale[i] + {name}_shift[i]);")

    dense("fw_stem", model.stem, "input", "state")
    for index, block in enumerate(model.blocks):
        activate(f"fw_block{index}", block.norm)
        dense(f"fw_block{index}_first", block.first, "active", "hidden")
        lines.append(f"{each} active[i] = fw_relu(hidden[i]);")
        dense(f"fw_block{index}_second", block.second, "active", "hidden")
        lines.append(f"{each} state[i] += hidden[i];")
    activate("fw_head", model.head_norm)
    dense("fw_head", model.head, "active", "outputs")
    return "".join(arrays) + _FUNCTIONS, "".join(f"  {line}\n" for line in lines)
