"""Dagster's assets. Each says what is made from what, and hands the work to `workflows`."""

from importlib import import_module

import_module("forkwise.imports").redirect(__name__)
