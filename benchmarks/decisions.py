"""What a decision over REST costs, for each shipped network of LLVM. The report has the cost inside the compilers."""

import http.client
import json
import statistics
import subprocess
import sys
import time
from urllib.parse import urlsplit

from compilers.llvm.features import call_features
from forkwise.output import print_table
from learning.inlining.networks import THESIS_FEATURES

_REQUESTS, _NODES, _BATCH = 2000, 60, 100
_GRAPH = {
    "nodes": [{"nodeType": node % 20} for node in range(_NODES)],
    "edges": [[node, target] for node in range(1, _NODES) for target in (0, node - 1)],
}
_PAYLOADS = {
    "the thesis's four features": dict.fromkeys(THESIS_FEATURES, 2),
    "all features": dict.fromkeys(call_features(), 2),
    f"a graph of {_NODES} nodes": _GRAPH,
    f"{_BATCH} calls of four features": [dict.fromkeys(THESIS_FEATURES, 2)] * _BATCH,
}


def main() -> None:
    command = [sys.executable, "-m", "forkwise", "serve", "shipped", "--compiler", "llvm", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            connection = http.client.HTTPConnection(urlsplit(server.stdout.readline().split()[-1]).netloc)
            rows = [[name, *_milliseconds(connection, json.dumps(call))] for name, call in _PAYLOADS.items()]
        finally:
            server.terminate()
    print_table(["request", "median ms", "99th percentile"], rows)


def _milliseconds(connection: http.client.HTTPConnection, body: str) -> tuple[float, float]:
    times = []
    for _ in range(_REQUESTS):
        started = time.perf_counter()
        connection.request("POST", "/predict", body.encode())
        answer = connection.getresponse()
        text = answer.read()
        times.append(1000 * (time.perf_counter() - started))
        if answer.status != http.client.OK:
            raise RuntimeError(f"the endpoint refused a request: {text!r}")
    return statistics.median(times), statistics.quantiles(times, n=100)[-1]
