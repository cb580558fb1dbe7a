"""The stages of a tuning that need the plugins for clang."""
