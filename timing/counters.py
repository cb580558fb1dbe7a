"""The processor's performance counters, through perf_event_open."""

import ctypes
import os
import platform
import struct
from collections.abc import Callable, Mapping
from contextlib import ExitStack

_SYSTEM_CALL = {"x86_64": 298, "aarch64": 241}
# Each event's type and number, from linux/perf_event.h.
HARDWARE = {
    "cycles": (0, 0),
    "instructions": (0, 1),
    "cache_references": (0, 2),
    "cache_misses": (0, 3),
    "branches": (0, 4),
    "branch_misses": (0, 5),
    "l1_data_misses": (3, 0x10000),
    "l1_code_misses": (3, 0x10001),
    "tlb_misses": (3, 0x10003),
}
_DISABLED, _INHERIT, _EXCLUDE_KERNEL, _EXCLUDE_HYPERVISOR, _ENABLE_ON_EXEC = 1, 1 << 1, 1 << 5, 1 << 6, 1 << 12
_WITH_TIMES_ENABLED_AND_RUNNING = 3
_ATTRIBUTE_BYTES = 64
_CLOSE_ON_EXEC = 8


def count_children(start: Callable[[], object], events: Mapping[str, tuple[int, int]] = HARDWARE) -> dict[str, float]:
    """Count in the programs that `start` runs from this thread. What the machine lacks or forbids is left out."""
    with ExitStack() as files:
        opened = {name: descriptor for name, event in events.items() if (descriptor := _open(*event)) >= 0}
        for descriptor in opened.values():
            files.callback(os.close, descriptor)
        if opened:
            start()
        read = {name: struct.unpack("3Q", os.read(descriptor, 24)) for name, descriptor in opened.items()}
    # With more events than counters, the kernel gives each a share of the time.
    return {name: value * enabled / running for name, (value, enabled, running) in read.items() if running}


def _open(kind: int, event: int) -> int:
    if (number := _SYSTEM_CALL.get(platform.machine())) is None:
        return -1
    # This thread never calls exec, so only the copies that its children inherit will count.
    bits = _DISABLED | _INHERIT | _ENABLE_ON_EXEC | _EXCLUDE_KERNEL | _EXCLUDE_HYPERVISOR
    fields = struct.pack("2I5Q", kind, _ATTRIBUTE_BYTES, event, 0, 0, _WITH_TIMES_ENABLED_AND_RUNNING, bits)
    attributes = ctypes.create_string_buffer(fields, _ATTRIBUTE_BYTES)
    this_thread, any_core, no_group = map(ctypes.c_long, (0, -1, -1))
    arguments = attributes, this_thread, any_core, no_group, ctypes.c_ulong(_CLOSE_ON_EXEC)
    return int(ctypes.CDLL(None).syscall(ctypes.c_long(number), *arguments))
