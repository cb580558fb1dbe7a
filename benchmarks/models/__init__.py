"""Benchmarks of the shipped models on programs that no model has seen."""
