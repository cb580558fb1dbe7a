"""The Native Image builder, started from its jars, with a feature that decides its inlining before analysis."""
