"""Trees as C arrays and one loop (paper 004), which compile far faster than nested ifs."""

import numpy as np
from numpy.typing import ArrayLike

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


def tree_arrays(model: Trees) -> dict[str, ArrayLike]:
    """All trees in one set of arrays."""
    trees = [tree for forest in model.forests for tree in forest]
    of_nodes = ("feature", "value", "right", "missing_left")
    return {
        "base": model.bases,
        "first_tree": np.cumsum([0, *(len(forest) for forest in model.forests)]),
        "root": np.cumsum([0, *(len(tree.value) for tree in trees)])[:-1],
        **{name: [entry for tree in trees for entry in getattr(tree, name).tolist()] for name in of_nodes},
    }


def trees_code(model: Trees) -> tuple[str, str]:
    """The static definitions, and the body of the model's function."""
    arrays = (
        (float_array if name in ("base", "value") else index_array)(f"fw_{name}", values)
        for name, values in tree_arrays(model).items()
    )
    return "".join(arrays) + _WALK, _BODY.format(outputs=model.outputs)
