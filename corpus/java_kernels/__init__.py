"""Generates Java programs that hold many small loops."""

from corpus.java_kernels.programs import JavaKernels, java_kernel_programs, write_java_program

__all__ = ["JavaKernels", "java_kernel_programs", "write_java_program"]
