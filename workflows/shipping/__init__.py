"""Puts promoted models into the package with the tables that they learned from, and makes them again from those."""
