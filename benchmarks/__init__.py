"""The measurements behind docs/results.md. They need a quiet machine, so they are not tests."""

# First, so that every module of the project is loaded once, under its private name.
import forkwise  # noqa: F401
