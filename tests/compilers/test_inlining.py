"""Inlining networks, in the real clang and Graal."""

import json
import os
import subprocess

import pytest

from compilers.errors import ToolchainError
from compilers.export.inlining import check_equal, flat_weights
from compilers.graal import plugin
from compilers.graal.builds import MEASURING
from compilers.graal.calls import CALL_FEATURES
from compilers.graal.log import read_log
from compilers.graal.policy import inlining_jar
from compilers.inline_policy import read_inline_policy
from compilers.llvm import inlining, plugins
from compilers.llvm.features import call_features, node_types
from compilers.timer import timings
from learning.inlining import gcn
from learning.inlining.calls import Calls, split_graphs
from learning.inlining.evolution import Evolution
from learning.inlining.initial_population import initial_network
from learning.inlining.networks import KINDS, constant, logits
from workflows.inlining.endpoint import Adviser
from workflows.inlining.server import serving

ALWAYS, NEVER = constant(inlines=True), constant(inlines=False)
NAMES = list(call_features())
SOURCE = f"""
void sink(int *);
int tiny(int x) {{ return x + 1; }}
int large(int x) {{ {"sink(&x);" * 60} return x; }}
int roomy(int x) {{ int room[2000]; {"sink(room);" * 60} return room[x]; }}
int endless(int x) {{ {"sink(&x);" * 5000} return x; }}
__attribute__((noinline)) int kept(int x) {{ return x * 3; }}
__attribute__((always_inline)) int forced(int x) {{ {"sink(&x);" * 60} return x; }}
int caller(int x) {{ return tiny(x) + large(x) + roomy(x) + endless(x) + kept(x) + forced(x); }}
"""
JAVA = f"""
public class Calls {{
    static int mix(int x) {{ {"x = x * 31 + (x >> 3);" * 8} return x; }}
    static int wide(int x) {{ {"x = x * 31 + (x >> 3);" * 400} return x; }}
    static int step(int x) {{ return mix(x) ^ mix(x + 1); }}
    static int many(int x) {{ return wide(x) ^ wide(x + 1) ^ wide(x + 2) ^ wide(x + 3) ^ wide(x + 4); }}
    public static void main(String[] words) {{
        int sum = 0;
        for (int call = 0; call < 60000; call++) sum += step(call) + (words.length > 0 ? many(call) : 0);
        System.out.println(sum);
    }}
}}
"""


def called(assembly):
    body = assembly[assembly.index("caller:") :]
    return {name for name in ("tiny", "large", "roomy", "endless", "kept", "forced") if f"\t{name}" in body}


@pytest.fixture(scope="module")
def clang(toolchain, build_cache, tmp_path_factory):
    def run(network=None, *flags, library=None, name="a.c", text=SOURCE):
        """The assembly, and the trace of the plugin that loads its weights."""
        (source := (folder := tmp_path_factory.mktemp("inline")) / name).write_text(text)
        env = os.environ | inlining.environment(folder, network and flat_weights(network, NAMES))
        library = plugins.measuring_plugin(toolchain, build_cache, "inline") if library is None else library
        command = [toolchain.clang, "-O3", *[f"-fpass-plugin={library}"] * bool(library), *flags, "-S", "-o-", name]
        assembly = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True, check=True).stdout
        return assembly, inlining.read_traces(folder, folder).get(source.name)

    return run


@pytest.fixture(scope="module")
def calls(clang):
    _, trace = clang()
    return Calls(NAMES, len(node_types()), trace.features, split_graphs(trace.graphs), trace.answers)


@pytest.mark.parametrize("level", ["-O3", "-Oz"])
def test_the_rich_founder_makes_llvms_own_code(clang, calls, level):
    assert (
        clang(initial_network("rich", calls, 0), level)[0] == clang(None, level)[0] == clang(None, level, library="")[0]
    )


def test_attributes_and_guards_win_over_a_network(clang):
    assert called(clang()[0]) == {"large", "roomy", "endless", "kept"}
    assembly, trace = clang(ALWAYS)
    assert called(assembly) == {"roomy", "endless", "kept"}
    assert trace.guarded >= 2
    assert called(clang(NEVER)[0]) == {"tiny", "large", "roomy", "endless", "kept"}


SHARED = """
void use(int);
template <int N> struct Box { static void fill(int n) { for (int i = 0; i < N; i++) { use(n); use(i); use(n + i); } } };
extern template struct Box<7>;
#define TEN(x) x x x x x x x x x x
inline void wide(int n) { TEN(use(n++); use(n * n);) }
inline void narrow(int n) { use(n); use(n + 1); use(n + 2); }
void entry(int n) { TEN(Box<7>::fill(n); wide(n); narrow(n);) }
"""


def test_a_network_for_size_does_not_copy_what_may_stay_elsewhere(clang, toolchain, build_cache):
    library = inlining.inlining_plugin(toolchain, build_cache, {"O3": ALWAYS, "Oz": ALWAYS})

    def kept(level, plugin):
        assembly, _ = clang(None, level, library=plugin, name="a.cpp", text=SHARED)
        return {name for name in ("fill", "wide", "narrow") if name in assembly}

    assert kept("-Oz", "") == {"fill", "wide", "narrow"}
    assert kept("-Oz", library) == {"fill", "wide"}
    assert kept("-O3", library) == set()
    _, trace = clang(ALWAYS, "-Oz", name="a.cpp", text=SHARED)
    assert trace.guarded >= 20


def test_an_exported_network_applies_at_its_own_level(clang, toolchain, build_cache):
    library = inlining.inlining_plugin(toolchain, build_cache, {"O3": NEVER, "Oz": ALWAYS})
    assert clang(None, "-O3", library=library)[0] == clang(NEVER)[0]
    assert "large" not in called(clang(None, "-Oz", library=library)[0])
    for level in ("-O0", "-O1", "-Os"):
        assert clang(None, level, library=library)[0] == clang(None, level, library="")[0]


@pytest.mark.parametrize("kind", KINDS)
def test_c_and_java_equal_the_network_and_the_check_can_fail(kind, calls, toolchain, graal):
    network = Evolution([initial_network(kind, calls, 0)], 6, 0).networks()[-1]
    expected = (gcn.reference_logits if kind == "graph" else logits)(network, calls)
    expected[0] += 0.5
    rows = list(zip(calls.features, calls.graphs, strict=True))
    found = check_equal(flat_weights(network, NAMES), rows, expected, clang=toolchain.clang, jdk=graal.home)
    assert {language: equality.mismatches for language, equality in found.items()} == {"C": 1, "Java": 1}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "Upgrade Forkwise"),
        ({"levels": {"O3": "other"}}, "no network 'other'"),
        ({"networks": {"a": ALWAYS | {"nodes": [{"bias": 0, "links": [[0, 1]]}]}}}, "neither an input"),
        ({"networks": {"a": ALWAYS | {"nodes": [{"bias": float("nan"), "links": []}]}}}, "bias"),
    ],
)
def test_a_damaged_policy_is_refused(tmp_path, change, cause):
    policy = {"format": 1, "compiler": "llvm", "networks": {"a": ALWAYS}, "levels": {"O3": "a"}}
    (tmp_path / "policy").write_text(json.dumps(policy | change))
    with pytest.raises(ToolchainError, match=cause):
        read_inline_policy(tmp_path / "policy")


@pytest.fixture(scope="module")
def java(graal, build_cache, tmp_path_factory):
    (source := tmp_path_factory.mktemp("classes") / "Calls.java").write_text(JAVA)
    assert plugin.javac(graal, source).ok
    program = ["-cp", source.parent, "Calls"]
    plain = plugin.plugin_jar(graal, build_cache)

    def run(*flags, network=None, words=()):
        """The plug-in's totals, the code of `step`, and the warnings."""
        jar = inlining_jar(graal, build_cache, plain, network) if network else plain
        env = os.environ | timings.environment(folder := tmp_path_factory.mktemp("run") / "log", 0)
        command = [
            graal.java,
            *MEASURING,
            "-XX:-UseOnStackReplacement",
            *plugin.jvm_flags(graal, build_cache, jar),
            *flags,
        ]
        expected = subprocess.check_output([graal.java, *program, *words], text=True)
        done = subprocess.run([*command, *program, *words], env=env, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, expected), done.stderr
        log = read_log(folder)
        step = log.compilations.filter(log.compilations["function"].str.contains("step"))
        return log.inlining, step["code_bytes"].max(), done.stderr

    return run


def test_graals_guard_stops_a_network_that_inlines_everything(java):
    totals, _, _ = java(network=ALWAYS, words=["many"])
    assert totals["asked"] > totals["guarded"] > 0


def test_graal_follows_a_network_from_a_file_a_class_or_a_server_and_outlives_the_server(java, tmp_path):
    flat_weights(ALWAYS, list(CALL_FEATURES)).tofile(tmp_path / "weights")
    totals, inlined, _ = java(f"-Dforkwise.weights={tmp_path / 'weights'}")
    assert totals["asked"] > totals["refused"] == 0
    totals, apart, _ = java(network=NEVER)
    assert totals["asked"] == totals["refused"] > 0
    assert apart != inlined

    refusing = {"kind": "graph", "first": [[0.0]], "first_bias": [0.0], "second": [0.0], "second_bias": -1.0}
    with serving(adviser := Adviser([refusing]), 0) as port:
        address = f"-Dforkwise.server=http://127.0.0.1:{port}"
        totals, size, _ = java(address, "-Dforkwise.graphs=true")
        assert (size, totals["unanswered"]) == (apart, 0)
        assert adviser.refused >= totals["refused"] > 0
        # This server has no network for features, and refuses each request.
        totals, size, warnings = java(address)
    assert (size, totals["unanswered"]) == (inlined, totals["asked"])
    assert warnings.count("Graal's own inlining stands") == 1
