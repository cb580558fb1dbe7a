"""Dagster's resources."""

from importlib import import_module

import_module("forkwise.imports").redirect(__name__)
