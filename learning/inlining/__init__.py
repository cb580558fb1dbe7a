"""Inlining networks: what they see, how they start, how they evolve, and what makes one fit."""
