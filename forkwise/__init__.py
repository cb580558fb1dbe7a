"""Forkwise's command line."""

from forkwise.imports import ROOT

__version__ = "0.1.0"
__all__ = ["ROOT", "__version__"]
