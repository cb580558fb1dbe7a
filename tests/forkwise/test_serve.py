"""`forkwise serve`, as a process on loopback."""

import json
import subprocess
import sys

import pytest
import requests

SMALL = {
    "kind": "feed-forward",
    "inputs": [{"name": "codeSize", "mean": 3.0, "scale": 1.0}],
    "nodes": [{"bias": 0.0, "links": [[0, -1.0]]}],
}
# Inlines when a neighbour has type 2.
GRAPH = {"kind": "graph", "first": [[0.0], [0.0], [9.0]], "first_bias": [0.0], "second": [1.0], "second_bias": -1.0}
CALL = {"estNodeSize": 2, "codeSize": 2, "maxStackSize": 5, "estNodeCycles": 2}
NODES = [{"nodeType": 1}, {"nodeType": 2}]


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    document = {"format": 1, "compiler": "graal", "networks": {"a": SMALL, "b": GRAPH}, "levels": {"jit": "a"}}
    (path := tmp_path_factory.mktemp("policy") / "inline.json").write_text(json.dumps(document))
    return path


@pytest.fixture(scope="module")
def address(policy):
    command = [sys.executable, "-m", "forkwise", "serve", policy, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().split()[-1]
        server.terminate()
        assert (server.stderr.read(), server.wait()) == ("", 0)


def post(address, body):
    with requests.Session() as client:
        client.trust_env = False
        return client.post(address, data=body if isinstance(body, bytes) else json.dumps(body), timeout=60)


def test_both_payloads_are_answered_singly_and_in_a_batch(address):
    assert address.startswith("http://127.0.0.1:")
    calls = [CALL, CALL | {"codeSize": 900}, {"nodes": NODES, "edges": [[1, 0]]}, {"nodes": NODES, "edges": []}]
    answers = post(address, calls).json()
    assert answers == [post(address, call).json() for call in calls]
    assert [answer["inline"] for answer in answers] == [True, False, True, False]
    assert answers[0]["probability"] == pytest.approx(0.870, abs=0.001)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not JSON"),
        (b"\xff\xfe\xfd", 400, "not JSON"),
        (b"[" * 100_000, 400, "not JSON"),
        (b" " * 4_000_001, 413, "larger than"),
        ([CALL] * 1001, 413, "a batch may have"),
        ({"nodes": NODES * 2501, "edges": []}, 413, "a graph may have"),
        (3, 422, "must be an object"),
        ({"estNodeSize": 2}, 422, "lacks codeSize"),
        *((CALL | {"codeSize": bad}, 422, "'codeSize'") for bad in (float("nan"), float("inf"), 10**400, "2", True)),
        ({"nodes": [], "edges": []}, 422, "a list of nodes"),
        ({"nodes": [{"nodeType": -1}], "edges": []}, 422, "node 0"),
        ({"nodes": NODES, "edges": [[0]]}, 422, "edge 0 must be a pair"),
        ([CALL, {"nodes": NODES, "edges": [[0, 1], [2, 0]]}], 422, "call 1: edge 1 is out of range"),
        ({"nodes": NODES, "edges": [[0, -1]]}, 422, "out of range"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_its_cause(address, body, status, cause):
    answer = post(address, body)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]


def test_a_taken_port_and_a_missing_model_are_named(session, address, policy):
    port = address.split(":")[2].split("/")[0]
    assert "Choose another with --port" in session.forkwise("serve", policy, "--port", port, status=1).stderr
    assert "does not exist" in session.forkwise("serve", "nothing.json", status=1).stderr
    assert "no latest inlining policy" in session.forkwise("serve", "latest", status=1).stderr
