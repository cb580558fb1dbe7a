"""Benchmarks on whole applications, each built by its own build system."""
