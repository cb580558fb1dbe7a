"""Names the machine, so that timings of different ones are never mixed."""

import functools
import hashlib
import os
import platform
from pathlib import Path


@functools.cache
def _facts() -> dict[str, str]:
    first_core = Path("/proc/cpuinfo").read_text().split("\n\n")[0]
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in first_core.splitlines())}


def processor_flags() -> set[str]:
    return set(_facts().get("flags", "").split())


@functools.cache
def machine() -> str:
    """The processor, and a hash of its exact model, its features and the number of cores."""
    facts = _facts()
    keys = ("vendor_id", "cpu family", "model", "stepping", "flags", "CPU implementer", "CPU part", "Features")
    identity = repr([os.cpu_count(), *(facts.get(key) for key in keys)])
    name = facts.get("model name", platform.machine())
    model = f", family {facts['cpu family']} model {facts['model']}" if "cpu family" in facts else ""
    return f"{name}{model}, {os.cpu_count()} cores #{hashlib.sha256(identity.encode()).hexdigest()[:6]}"
