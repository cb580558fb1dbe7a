"""Evolves inlining networks in the real compilers, judges them on programs that they never saw, and serves them."""
