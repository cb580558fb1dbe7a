"""Runs a client against a server on a free port of the loopback interface, and notes how long the client took.

workload.py starts this file as a program. Its arguments are the file for the time, and the two commands as JSON.
"""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

_HOST = "127.0.0.1"
_POLL_SECONDS, _STOPPING_SECONDS = 0.005, 10
_FAILED = 125


def _is_listening(port: int) -> bool:
    """A connection would count as a client, so the kernel's table is read. 0A is the state LISTEN."""
    tables = (path for path in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if path.exists())
    rows = (line.split() for table in tables for line in table.read_text().splitlines()[1:])
    return any(row[1].endswith(f":{port:04X}") and row[3] == "0A" for row in rows)


def _serve(server: subprocess.Popen[bytes], client: list[str], port: int, times: Path) -> int:
    while not _is_listening(port):
        # A server that ends with 0 may have left a daemon.
        if status := server.poll():
            print(f"error: the server ended with status {status} before it listened on its port", file=sys.stderr)
            return _FAILED
        time.sleep(_POLL_SECONDS)
    started = time.perf_counter_ns()
    status = subprocess.call(client)
    times.write_text(f"client\t{time.perf_counter_ns() - started}\n")
    if failure := server.poll():
        print(f"error: the server ended with status {failure} while the client ran", file=sys.stderr)
        return _FAILED
    server.terminate()
    try:
        server.wait(_STOPPING_SECONDS)
    except subprocess.TimeoutExpired:
        server.kill()
    return status if status >= 0 else 128 - status


def main(times: str, *commands: str) -> int:
    with socket.socket() as probe:
        probe.bind((_HOST, 0))
        port = probe.getsockname()[1]
    server, client = ([word.replace("{port}", str(port)) for word in json.loads(text)] for text in commands)
    try:
        return _serve(subprocess.Popen(server, stdin=subprocess.DEVNULL, stdout=sys.stderr), client, port, Path(times))
    except OSError as error:
        print(f"error: cannot start {error.filename}: {error.strerror}", file=sys.stderr)
        return _FAILED


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
