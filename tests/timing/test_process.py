import os
import sys
import threading
import time
from pathlib import Path

from timing import process
from timing.cores import Cores
from timing.turns import Turns


def test_a_time_out_ends_the_children_too(tmp_path):
    finished = process.run(["sh", "-c", "sleep 600 & echo $!; wait"], timeout=1)
    assert finished.timed_out
    assert not finished.ok
    status = Path(f"/proc/{finished.output.strip()}/stat")
    for _ in range(500):
        if not status.exists() or status.read_text().split()[2] == "Z":
            return
        threading.Event().wait(0.01)
    raise AssertionError("the grandchild still runs")


def test_a_missing_command_is_a_result_and_not_an_exception():
    assert "cannot start no-such-command" in process.run(["no-such-command"]).output


def test_no_core_is_leased_twice(tmp_path):
    cores, holders, clashes = Cores(tmp_path), set(), []

    def work(index):
        with cores.all() if index % 3 == 0 else cores.one():
            mine = os.sched_getaffinity(0)
            clashes.extend(holders & mine)
            holders.update(mine)
            seen = process.run(["nproc"], env={"OMP_NUM_THREADS": ""}).output
            holders.difference_update(mine)
        return int(seen)

    assert process.in_parallel(work, range(12)) == [len(os.sched_getaffinity(0)), 1, 1] * 4
    assert not clashes


def test_children_that_take_too_much_memory_together_are_stopped():
    hog = f"{sys.executable} -c 'import time; held = b\"x\" * (150 << 20); time.sleep(600)'"
    finished = process.run(["sh", "-c", f"{hog} & {hog} & wait"], memory=250 << 20)
    assert finished.out_of_memory
    assert "more memory" in finished.ending()


def test_a_deadline_leaves_the_block_and_later_commands_run():
    reached = []
    with process.until(time.monotonic() + 0.2):
        process.in_parallel(lambda _: reached.append(process.run(["sleep", "600"])), range(4))
    assert not reached
    assert process.run(["true"]).ok


def test_processes_that_take_turns_never_run_together_and_can_time_out():
    script = "import time; print(*{round(time.monotonic(), 3) for _ in range(300_000)})"
    turns = Turns()
    with process.threads(3) as pool:
        stuck = pool.submit(process.run, ["sleep", "100"], timeout=0.2, turns=turns)
        runs = list(pool.map(lambda _: process.run([sys.executable, "-c", script], turns=turns), range(2)))
    first, second = (set(map(float, run.output.split())) for run in runs)
    assert min(first) < max(second) and min(second) < max(first)
    assert len(first & second) < len(first) / 4
    assert stuck.result().timed_out
