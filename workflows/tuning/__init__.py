"""`forkwise tune`: builds, times and ranks variants of one program within a budget."""
