"""Trees as C arrays and one loop (paper 004), which compile far faster than nested ifs."""

import numpy as np

from compilers.export.literals import float_array, index_array
from compilers.export.portable import Trees

_WALK = """
static float fw_leaf(uint32_t node, const float *features) {
  while (fw_right[node] != 0) {
    const float value = features[fw_feature[node]];
    const int goes_left = fw_is_nan(value) ? fw_missing_left[node] : value < fw_value[node];
    node += goes_left ? 1u : fw_right[node];
  }
  return fw_value[node];
}
"""

_BODY = """\
  for (uint32_t output = 0; output < {outputs}u; ++output) {{
    /* The base first, then tree by tree: XGBoost's order, and so its rounding. */
    float sum = fw_base[output];
    for (uint32_t tree = fw_first_tree[output]; tree < fw_first_tree[output + 1]; ++tree)
      sum += fw_leaf(fw_root[tree], features);
    outputs[output] = sum;
  }}
"""


def trees_code(model: Trees) -> tuple[str, str]:
    """The static definitions, and the body of the model's function."""
    trees = [tree for forest in model.forests for tree in forest]
    arrays = [
        float_array("fw_base", model.bases),
        index_array("fw_first_tree", np.cumsum([0, *(len(forest) for forest in model.forests)])),
        index_array("fw_root", np.cumsum([0, *(len(tree.value) for tree in trees)])[:-1]),
        index_array("fw_feature", [index for tree in trees for index in tree.feature.tolist()]),
        float_array("fw_value", [value for tree in trees for value in tree.value.tolist()]),
        index_array("fw_right", [offset for tree in trees for offset in tree.right.tolist()]),
        index_array("fw_missing_left", [flag for tree in trees for flag in tree.missing_left.tolist()]),
    ]
    return "".join(arrays) + _WALK, _BODY.format(outputs=model.outputs)
