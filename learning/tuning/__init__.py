"""The search of `forkwise tune`: what to try next, and what the trials so far show."""
