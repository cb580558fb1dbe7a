"""Machines that this one is not, as Linux describes them."""

import pytest

from timing.limits import memory_bytes
from timing.topology import topology

CPU = "sys/devices/system/cpu/cpu"


def machine(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return root


def test_sibling_hyperthreads_are_one_core_with_one_lease(tmp_path):
    root = machine(tmp_path, {f"{CPU}{n}/topology/thread_siblings_list": f"{n % 2},{n % 2 + 2}" for n in range(4)})
    assert topology(range(4), root).cores == (0, 1)
    assert topology([2, 3], root).names == {2: 0, 3: 1}


@pytest.mark.parametrize(
    "files",
    [
        {"sys/devices/cpu_atom/cpus": "0-1"},
        {f"{CPU}{n}/cpu_capacity": 1024 if n > 1 else 400 for n in range(4)},
        {f"{CPU}{n}/cpufreq/cpuinfo_max_freq": speed for n, speed in enumerate((3300, 3300, 5000, 5100))},
    ],
)
def test_pairs_run_on_the_fastest_kind_of_core(tmp_path, files):
    found = topology(range(4), machine(tmp_path, files))
    assert (found.fastest, found.cores) == ((2, 3), (2, 3, 0, 1))


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "250000 100000"}, 2),
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "max 100000"}, 8),
        ({"proc/self/cgroup": "0::/a/b", "sys/fs/cgroup/a/cpu.max": "50000 100000"}, 1),
        (
            {"proc/self/cgroup": "3:cpu,cpuacct:/docker/1"}
            | {f"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_{name}_us": n for name, n in (("quota", 300), ("period", 100))},
            3,
        ),
    ],
)
def test_no_more_cores_are_leased_than_the_quota_pays_for(tmp_path, files, count):
    assert len(set(topology(range(8), machine(tmp_path, files)).cores)) == count


def test_a_containers_memory_is_the_limit(tmp_path):
    assert memory_bytes(machine(tmp_path, {"proc/self/cgroup": "0::/", "sys/fs/cgroup/memory.max": 4096})) == 4096
