"""Benchmarks of tuning with GCC, Cargo and the JVM."""
