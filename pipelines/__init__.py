"""Dagster's definitions: the jobs, the schedule and the sensors."""

from importlib import import_module

import_module("forkwise.imports").redirect(__name__)
