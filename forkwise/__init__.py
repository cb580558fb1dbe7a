"""Forkwise's command line."""

import sys
from pathlib import Path

__version__ = "0.1.0"

# In a wheel the other packages lie under _app, so that it claims only this name. In a checkout they lie beside us.
_PACKED = Path(__file__).resolve().parent / "_app"
ROOT = _PACKED if _PACKED.is_dir() else _PACKED.parents[1]
if str(ROOT) not in sys.path[:1]:
    sys.path.insert(0, str(ROOT))
