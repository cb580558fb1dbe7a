"""What a workload prints: its own times, output that may differ, and several workloads. Scripts are the programs."""

import json
import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus.errors import ProgramError
from tests.timing.test_workloads import running
from timing.differences import first_difference, without
from timing.workload import UnrepeatableError

SERVER = """\
import socket, sys
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
print("listening on", sys.argv[1], flush=True)
while True:
    listener.accept()[0].sendall(sys.argv[2].encode())
"""
CLIENT = "import socket, sys; print(socket.create_connection(('127.0.0.1', int(sys.argv[1]))).recv(9))"


def google(*entries):
    each = [{"name": name, "run_name": name, "time_unit": "us", **more} for name, more in entries]
    return json.dumps({"context": {"date": "NOW"}, "benchmarks": each}, indent=1)


def printing(report):
    return f"sed s/NOW/$$/ <<'END'\n{report}\nEND"


@pytest.mark.parametrize("stream", ["", ">&2"])
def test_a_printed_time_replaces_the_clock_and_only_it_is_not_compared(tmp_path, stream):
    script = f'printf "each: %6s us, sum $SUM\\n" "$TIME" 2 {stream}; echo "sum $SUM"'
    with running(tmp_path, script, more=r"metric = 'each: +([\d.]+) us'") as (workloads, exe):
        slow, fast, wrong = (
            workloads.run(exe, "train", {"TIME": time, "SUM": total})
            for time, total in (("100.5", "1"), ("3", "1"), ("3", "2"))
        )
    assert (slow.seconds, fast.seconds, fast.processor_seconds) == (102.5, 5, 5)
    assert slow.digest == fast.digest != wrong.digest


@pytest.mark.parametrize(
    ("script", "cause"),
    [("echo done", "matches nothing.*done"), ("echo 0.0 ms", "finds the time 0"), ("echo . ms", "no number")],
)
def test_a_metric_that_finds_no_time_says_so(tmp_path, script, cause):
    with (
        running(tmp_path, script, more=r"metric = '([\d.]+) ms'") as (workloads, exe),
        pytest.raises(ProgramError, match=cause),
    ):
        workloads.reference(exe, "train")


def test_google_benchmarks_report_gives_the_geomean_of_its_medians(tmp_path):
    repeated = [("a", {"real_time": time}) for time in (1, 2, 90)]
    spread = "a", {"real_time": 50, "aggregate_name": "stddev"}
    report = google(*repeated, spread, ("b", {"real_time": 0.008, "time_unit": "ms"}))
    with running(tmp_path, printing(report), "{exe} --benchmark_format=json") as (workloads, exe):
        assert workloads.reference(exe, "train").seconds == pytest.approx(4e-6)


def test_a_report_that_nothing_announced_is_pointed_out_and_a_failed_benchmark_is_named(tmp_path):
    with (
        running(tmp_path, printing(google(("a", {"real_time": 1})))) as (workloads, exe),
        pytest.raises(UnrepeatableError, match='metric = "json"'),
    ):
        workloads.reference(exe, "train")
    failed = google(("a", {"error_occurred": True, "error_message": "wrong sum"}))
    with (
        running(tmp_path, printing(failed), more='metric = "json"') as (workloads, exe),
        pytest.raises(ProgramError, match="a failed: wrong sum"),
    ):
        workloads.reference(exe, "train")


def test_pytest_benchmarks_file_is_read_in_place_of_its_table(tmp_path):
    report = {"machine_info": {}, "benchmarks": [{"name": "test_a", "stats": {"median": 0.25, "min": 0.1}}]}
    script = f"echo table $$; echo '{json.dumps(report)}' > times.json"
    with running(tmp_path, script, "{exe} --benchmark-json times.json") as (workloads, exe):
        assert workloads.reference(exe, "train").seconds == pytest.approx(0.25)


def test_the_differing_line_is_shown_with_a_pattern_that_hides_no_result(tmp_path):
    script = 'echo start; echo "sum ${SUM:-17}, took $$ ms"'
    with running(tmp_path, script) as (workloads, exe), pytest.raises(UnrepeatableError) as error:
        workloads.reference(exe, "train")
    assert re.search(r"Line 2 of its standard output was:\n +'sum 17, took \d+ ms'", str(error.value))
    with running(tmp_path, script, more=re.search("`(ignore = .*)`", str(error.value))[1]) as (workloads, exe):
        plain = workloads.reference(exe, "train")
        assert workloads.run(exe, "train", {"SUM": "18"}).digest != plain.digest


@pytest.mark.parametrize(
    ("first", "second", "is_a_cost"),
    [
        ("time: 0.5", "time: 0.75", True),
        ("7 rows   9.5 MB/s", "7 rows  10.5 MB/s", True),
        ("0:01.25 elapsed", "0:01.31 elapsed", True),
        ("sum 17", "sum 18", False),
        ("seen 17 times", "seen 18 times", False),
        ("17", "18", False),
        ("it's at 0x7ffe10", "it's at 0x7fab20", False),
    ],
)
def test_only_times_and_speeds_pass_for_costs(first, second, is_a_cost):
    found = first_difference({"out": first.encode()}, {"out": second.encode()})
    assert without([found.pattern], first.encode()) == without([found.pattern], second.encode())
    assert (found.is_a_cost, "'" in found.pattern) == (is_a_cost, False)


def test_a_proposed_pattern_reaches_into_no_other_line():
    pattern = first_difference({"out": b"0.52 s"}, {"out": b"0.53 s"}).pattern
    assert without([pattern], b"92 solutions") == b"92 solutions"
    assert first_difference({"out": b"1 2 3"}, {"out": b"1 5 3"}).pattern is None


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("ab (*'\\é=", max_size=6), st.text("ms )[$/", max_size=6), st.integers(0, 999), st.integers(1000, 9999))
def test_the_proposed_pattern_covers_a_number_that_differs(before, after, one, other):
    first, second = (f"{before}{number}{after}".encode() for number in (one, other))
    pattern = first_difference({"out": first}, {"out": second}).pattern
    assert not pattern or without([pattern], first) == without([pattern], second)


def test_several_workloads_weigh_the_same_and_the_one_that_differs_is_named(tmp_path):
    metric = r"metric = '(\d+) ms'"
    more = f'{metric}\n[[run]]\nname = "big"\ntrain = "{{exe}} 900"\nvalidate = "{{exe}}"\nstatus = 3\n{metric}'
    script = 'echo "$1 ms"; [ "$1" = 4 ] || { echo "$SUM"; exit 3; }'
    with running(tmp_path, script, "{exe} 4", more) as (workloads, exe):
        plain = workloads.reference(exe, "train")
        assert (plain.seconds, [part.seconds for part in plain.parts]) == (pytest.approx(60), [4, 900])
        wrong = workloads.run(exe, "train", {"SUM": "1"})
        assert workloads.difference(wrong, plain.digest, exe, "train") == "of 'big' changed the output"


def test_a_server_gets_a_port_and_its_clients_output_is_compared(tmp_path):
    (tmp_path / "server.py").write_text(SERVER)
    (tmp_path / "client.py").write_text(CLIENT)
    script = f'[ -z "$BROKEN" ] || exit 4; exec {sys.executable} {tmp_path}/server.py "$1" "${{REPLY:-a}}"'
    client = f"{sys.executable} {tmp_path}/client.py {{port}}"
    with running(tmp_path, script, client, 'server = "{exe} {port}"') as (workloads, exe):
        plain = workloads.reference(exe, "train")
        assert plain.finished.is_parallel
        assert plain.seconds < plain.finished.wall_seconds
        assert workloads.run(exe, "train", {"REPLY": "b"}).digest != plain.digest
        assert "ended with status 4 before it listened" in workloads.run(exe, "train", {"BROKEN": "1"}).finished.output


def test_a_workload_with_a_socket_never_runs_beside_itself(tmp_path):
    script = (
        f"""exec {sys.executable} -c 'import socket, time; s = socket.create_server(("127.0.0.1", 0)); time.sleep(1)'"""
    )
    with running(tmp_path, script) as (workloads, exe):
        assert workloads.reference(exe, "train").finished.is_parallel
