"""The loop features, read from the list that the plugin is compiled with."""

import functools
import re
from pathlib import Path

_LIST = Path(__file__).parent / "plugin" / "common" / "LoopFeatures.def"


@functools.cache
def loop_features() -> dict[str, str]:
    """Each feature's meaning, in the order of the plugin's feature vector."""
    return dict(re.findall(r'^FEATURE\((\w+), "(.*)"\)$', _LIST.read_text(), re.MULTILINE))
