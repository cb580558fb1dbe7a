"""A seeded generator of C loop kernels, on which the loop models are trained."""

from corpus.kernels.families import FAMILIES
from corpus.kernels.programs import TARGETS, KernelProgram, kernel_programs, write_program
from corpus.kernels.source import kernel_source

__all__ = ["FAMILIES", "TARGETS", "KernelProgram", "kernel_programs", "kernel_source", "write_program"]
