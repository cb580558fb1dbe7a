"""Retraining without anyone watching: measure what is new, train a challenger, and compare it with the champion."""
