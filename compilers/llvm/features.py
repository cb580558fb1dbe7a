"""The features, read from the lists that the plugins are compiled with."""

import functools
import re
from pathlib import Path

_PLUGIN = Path(__file__).parent / "plugin"
# Branch features include what the names of variables and labels suggest, which clang would not keep.
KEEP_NAMES = "-fno-discard-value-names"


@functools.cache
def loop_features() -> dict[str, str]:
    """Each feature's meaning, in the order of the plugin's feature vector."""
    return _listed("FEATURE", "common/LoopFeatures.def")


@functools.cache
def branch_features() -> dict[str, str]:
    """The same for branches, in the order of the members of BranchFeatures."""
    groups = (("", "FEATURE"), ("left_", "SIDE"), ("right_", "SIDE"), ("first_", "OPERAND"), ("second_", "OPERAND"))
    return {
        prefix + name: meaning
        for prefix, macro in groups
        for name, meaning in _listed(macro, "branches/BranchFeatures.def").items()
    }


@functools.cache
def call_features() -> dict[str, str]:
    return _listed("FEATURE", "calls/CallFeatures.def")


@functools.cache
def node_types() -> list[str]:
    """Those of the graph of a call."""
    return re.findall(r'NODE\("(\w+)"\)', (_PLUGIN / "calls/CallFeatures.def").read_text())


def _listed(macro: str, path: str) -> dict[str, str]:
    return dict(re.findall(rf'^{macro}\((\w+), "(.*)"\)$', (_PLUGIN / path).read_text(), re.MULTILINE))
