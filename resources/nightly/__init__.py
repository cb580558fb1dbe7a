"""Retraining without anyone watching: measure what is new, train a challenger, and race it against the champion."""
