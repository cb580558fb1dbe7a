"""Turns a model's portable data into dependency-free C, and proves that the C predicts the same."""

from compilers.export.equality import Equality, check_equal
from compilers.export.portable import ExportError
from compilers.export.probes import probe_rows
from compilers.export.source import to_c

__all__ = ["Equality", "ExportError", "check_equal", "probe_rows", "to_c"]
