"""What a team relies on every day: its own builds, random programs, faults, and a large warehouse."""
