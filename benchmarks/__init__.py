"""The measurements behind docs/results.md. They need a quiet machine, so they are not tests."""
