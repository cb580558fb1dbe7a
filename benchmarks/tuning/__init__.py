"""The figures of `forkwise tune`, and the knowledge base that ships with it."""
