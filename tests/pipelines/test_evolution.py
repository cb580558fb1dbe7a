"""Evolution, from the command line to the plugin."""

import json
import socket
import sys
from pathlib import Path

import pytest

SOURCE = """
#include <stdio.h>
#define STEP(name, k) static unsigned name(unsigned x) { \\
  for (unsigned i = 0; i < (x & 3); i++) x = x * k + (x >> 7); \\
  if (x % 1000003 == 1) printf("%u %u %u\\n", x, x / k, x % k), puts("rare"), puts(#name), printf("%u\\n", x * x), \\
    puts("so"), puts("rare"), printf("%u\\n", x / 7), printf("%u\\n", x / 9), printf("%u\\n", x / 11); \\
  return x; }
STEP(first, 31) STEP(second, 17)
static unsigned twice(unsigned x) { return x * 2 + 1; }
__attribute__((noinline)) unsigned both(unsigned x) { return first(x) + second(twice(x)) + first(x + 9) + second(x); }
int main(void) {
  unsigned sum = 0;
  for (unsigned i = 0; i < COUNT; i++) sum += both(i);
  printf("%u\\n", sum);
}
"""
# A stand-in for mx with a Native Image builder. It asks the real endpoint, and reaches a method for each refusal.
MX = f"""#!{sys.executable}
import http.client, json, os, sys
assert sys.argv[1:4] == ["--env", "ni-ce", "benchmark"]
assert sys.argv[-3:] == ["--", "--jvm=native-image", "--jvm-config=default-ce"]
calls = [dict(estNodeSize=2, estNodeCycles=2, codeSize=size, maxStackSize=size % 7) for size in range(1, 400, 10)]
try:
    server = http.client.HTTPConnection("127.0.0.1", int(os.environ["PORT"]))
    server.request("POST", "/predict", json.dumps(calls))
    refused = sum(not answer["inline"] for answer in json.load(server.getresponse()))
except OSError:
    refused = 20
figures = [("analysis-stats", "reachable-methods", 100 + refused), ("analysis-stats", "reachable-types", 7)]
figures += [("binary-size", None, 5000 - refused), ("max-rss", None, 30), ("time", None, 1500)]
head = {{"bench-suite": "s", "benchmark": "b"}}
rows = [head | dict(zip(("metric.name", "metric.object", "metric.value"), figure)) for figure in figures]
json.dump({{"queries": rows}}, open(sys.argv[sys.argv.index("--results-file") + 1], "w"))
"""


@pytest.fixture
def programs(session):
    return [session.program(name, f"#define COUNT {count}\n{SOURCE}") for name, count in (("a", 200000), ("b", 300000))]


def test_an_evolution_is_stored_goes_on_where_it_stopped_and_reaches_the_compiler(session, programs):
    words = (
        "evolve",
        programs[0],
        "--held-out",
        programs[1],
        "--population",
        4,
        "--layouts",
        6,
        "--fitness",
        "reachable",
    )
    session.json(*words, "--generations", 1, "--no-rivals")
    first = session.sql("SELECT * FROM genomes")
    found = session.json(*words, "--generations", 2)
    genomes = session.sql("SELECT * FROM genomes ORDER BY generation")
    assert [row for row in genomes if row["generation"] == 0] == first
    assert len(genomes) == 8
    assert (first[0]["fitness"], first[0]["size"], first[0]["time"]) == pytest.approx((0, 1, 1))
    assert {row["called"] for row in session.sql("SELECT * FROM call_forks")} <= {"first", "second"}
    assert session.sql("SELECT count(*) AS forks FROM call_forks")[0]["forks"] >= 2

    (study,) = found["studies"]
    policies = {row["policy"].split()[0]: row for row in study["policies"]}
    assert set(policies) == {"baseline", "control", "O3", "always", "never", "threshold"}
    assert policies["always"]["reachable"] < 1 < policies["never"]["reachable"]
    assert (policies["always"]["refused"], policies["never"]["refused"]) == (0, 1)
    assert not any(row["failure"] for row in study["policies"])
    assert session.sql("SELECT program, heuristic FROM validations") == [{"program": "b", "heuristic": "inline"}]
    assert "Pareto front" in Path(found["report"]).read_text().partition('id="evolution"')[2]

    flags = session.json("flags", "--model", "latest", "--with", "inline")
    assert flags["on"] == ["inline"]
    assert any("forkwise-inline" in flag for flag in flags["flags"])
    assert not any(
        "forkwise-inline" in flag for flag in session.json("flags", "--model", "latest", "--without", "inline")["flags"]
    )


def test_forks_find_the_calls_that_oz_should_keep(session):
    """LLVM takes wide constants to be free."""
    source = """
    #include <stdio.h>
    static unsigned long mix(unsigned long x) {
      return (x * 0x9E3779B97F4A7C15 ^ 0xBF58476D1CE4E5B9) + 0x94D049BB133111EB;
    }
    #define USE(k) __attribute__((noinline)) unsigned long use##k(unsigned long x) { return mix(x + k); }
    USE(1) USE(2) USE(3) USE(4) USE(5) USE(6)
    int main(int argc, char **argv) { printf("%lu", use1(use2(use3(use4(use5(use6(argc))))))); }
    """
    session.json("evolve", session.program("wide", source), "--level", "Oz", "--generations", 1, "--population", 4)
    forks = session.sql("SELECT called, share FROM call_forks WHERE level = 'Oz'")
    assert len(forks) >= 6
    assert all(row["called"] == "mix" and row["share"] < 0 for row in forks)
    assert min(row["size"] for row in session.sql("SELECT size FROM genomes")) < 0.9


def test_a_network_that_changes_the_output_is_the_least_fit(session):
    source = """
    #include <stdio.h>
    static void *place(void) { return __builtin_return_address(0); }
    int main(void) { printf("%d\\n", place() == __builtin_return_address(0)); }
    """
    manifest = session.program("nosy", source)
    session.json("evolve", manifest, "--network", "thesis", "--fitness", "size", "--generations", 1, "--population", 8)
    fates = {(row["fitness"] == -1e6, row["failure"]) for row in session.sql("SELECT * FROM genomes")}
    assert fates == {(False, None), (True, "nosy: [run] train changed the output")}


def test_graal_evolves_on_a_real_program(session, graal):
    manifest = Path(__file__).parents[1] / "tiny_java" / "tally" / "program.toml"
    found = session.json(
        "evolve", manifest, "--compiler", "graal", "--fitness", "size", "--generations", 1, "--population", 4
    )
    assert found["studies"][0]["off"] == "no program was held out"
    assert all(row["size"] > 0 and row["memory"] > 0 for row in session.sql("SELECT * FROM genomes"))
    assert json.loads(Path(found["models"]["graal"]["policy"]).read_text())["levels"] == {"jit": "jit rich"}


def test_native_image_is_scored_by_what_mx_reports(session):
    (mx := session.folder / "mx").write_text(MX)
    mx.chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = "--compiler", "native-image", "--mx", mx, "--port", port, "--env", f"PORT={port}"
    session.json("evolve", "s:b", *words, "--population", 4, "--generations", 2)
    genomes = session.sql("SELECT * FROM genomes")
    assert len(genomes) == 8
    for row in genomes:
        assert row["reachable"] == pytest.approx((100 + 40 * row["refused"]) / 120)
        assert row["size"] == pytest.approx((5000 - 40 * row["refused"]) / 4980)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--fitness", "speed=2"], "the fitness has the term 'speed=2'"),
        (["--compiler", "graal", "--level", "Oz"], "graal has no level 'Oz'"),
        (["blur", "--held-out", "blur"], "named twice"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_built(session, words, cause):
    assert cause in session.forkwise("evolve", *words, status=1).stderr


def test_benchmarks_of_mx_and_programs_do_not_mix(session):
    words = "evolve", "s:b", "--held-out", "app.toml", "--compiler", "native-image"
    assert "name either mx's benchmarks or Java programs" in session.forkwise(*words, status=1).stderr
