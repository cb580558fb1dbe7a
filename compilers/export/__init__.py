"""Turns a model's portable data into dependency-free C or Java, and proves that it predicts the same."""

from compilers.export.equality import Equality, check_equal, check_equal_in_java
from compilers.export.java import to_java
from compilers.export.portable import ExportError
from compilers.export.probes import probe_rows
from compilers.export.source import to_c

__all__ = ["Equality", "ExportError", "check_equal", "check_equal_in_java", "probe_rows", "to_c", "to_java"]
