"""Counting and weighing branches, in the real clang."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from compilers.errors import ToolchainError
from compilers.llvm import branches, plugins
from compilers.llvm.features import KEEP_NAMES, branch_features
from compilers.llvm.policy import plugin_flags, policy_plugin
from compilers.policy_file import POLICY_FILE, PolicyModel, read_policy, write_policy
from compilers.timer import timings
from compilers.timer.runtime import timer_library
from learning.heuristics import BRANCH
from learning.models import Examples, Settings, fit

NAMES = list(branch_features())
PROGRAM = r"""
int printf(const char *, ...);
void abort(void);
volatile int sink;
struct buffer { long id; int length, debug; };
int checked(struct buffer *b, int x) {
  if (b->debug) { printf("invalid state\n"); goto fail; }
  return x;
fail:
  return -1;
}
void pick(int x) {
  switch (x % 10) { case 0: case 1: case 2: sink = 5; break; case 3: sink += x; break; default: sink--; }
}
int choose(int x) { return x < 20 ? 7 : 9; }
void hinted(int x) { if (__builtin_expect(x < 0, 0)) sink = 1; }
void never(int x) { if (x) abort(); }
int main(void) {
  struct buffer b;
  b.debug = 0;
  for (int i = 0; i < 100; i++) { pick(i); hinted(i); sink += checked(&b, i) + choose(i); }
  printf("%d\n", sink);
}
"""
IF = "void yes(void), no(void);\nvoid f(int x, int y) { if (CONDITION) HINT { yes(); } else { no(); } }\n"
LOOP = "int more(void);\nvoid step(void);\nvoid f(void) { while (more()) step(); }\n"
SWITCH = "void a(void), b(void), c(void);\nvoid f(int x) { switch (x) { case 1: case 9: a(); break; case 4: b(); break; default: c(); } }"  # noqa: E501


def run(*command, source=None, env=None, cwd=None):
    done = subprocess.run(command, input=source, env=env, cwd=cwd, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def counted(toolchain, build_cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("counted")
    plugin = plugins.measuring_plugin(toolchain, build_cache, "profile")
    command = [toolchain.clang, "-O3", "-fuse-ld=lld", "-xc", "-", "-xnone", "-o"]
    counting = [f"-fpass-plugin={plugin}", KEEP_NAMES, timer_library(toolchain, build_cache), "-pthread"]
    run(*command, folder / "counting", *counting, source=PROGRAM, env=branches.counting_environment(folder))
    run(*command, folder / "plain", source=PROGRAM)
    assert (
        run(folder / "counting", env=timings.environment(folder / "counts", 0)).stdout == run(folder / "plain").stdout
    )
    return branches.read_branches(folder, timings.read_timings(folder / "counts").counts)


def features_of(counted, function):
    return dict(zip(NAMES, counted.filter(function=function, kind="branch")["features"][0], strict=True))


def test_branches_switches_selects_and_entries_are_counted_exactly(counted):
    def counts(function, kind):
        return counted.filter(function=function, kind=kind).select("executions", "taken").rows()

    assert counts("main", "branch") == [(101, 100)]
    assert counts("pick", "switch") == [(100, 60), (100, 30), (100, 10)]
    assert counts("choose", "select") == [(100, 20)]
    assert (counts("pick", "entry"), counts("never", "entry"), counts("never", "branch")) == (
        [(100, 100)],
        [(0, 0)],
        [],
    )
    assert counted.filter("hinted")["function"].to_list() == ["hinted"]


def test_features_say_what_the_source_does(counted):
    loop, check = features_of(counted, "main"), features_of(counted, "checked")
    assert (loop["leaves_loop"], loop["counter_trips"], loop["is_loop_header"]) == (-1, 100, 1)
    assert loop["llvm_probability"] == pytest.approx(31 / 32)
    assert (check["first_offset"], check["first_name"], check["votes_against"]) == (12, 1, 1)
    assert (check["left_returns"], check["left_path_strings"], check["left_path_message"]) == (5, 1, 1)
    assert (check["right_returns"], check["right_path_strings"], check["function_call_depth"]) == (9, 0, 1)


def constant(value):
    """A real model that predicts one number."""
    targets = np.full((9, 1), value, dtype=np.float32)
    examples = Examples(np.zeros((9, len(NAMES)), np.float32), NAMES, targets, np.ones_like(targets), "regression")
    return fit("trees", examples, 0, Settings(trees=1)).portable()


def branch_model(chance=0.95, trips=200, hot=0.01):
    parts = {"chance": np.log(chance / (1 - chance)), "trips": np.log(trips), "hot": np.log(hot / (1 - hot))}
    return PolicyModel(
        "branch", [], 0.0, {part: constant(value) for part, value in parts.items()}, rule=vars(BRANCH.rule)
    )


@pytest.fixture
def flags(toolchain, build_cache, tmp_path):
    def build(model=None, **predictions):
        write_policy(tmp_path / POLICY_FILE, [model or branch_model(**predictions)])
        return plugin_flags(policy_plugin(toolchain, build_cache, tmp_path / POLICY_FILE), ["branch"])

    return build


@pytest.fixture
def ir(toolchain):
    def compile_to_ir(source, *flags, language="c", env=None):
        command = [toolchain.clang, "-O3", "-Werror", *flags, "-S", "-emit-llvm", "-x", language, "-", "-o", "-"]
        return run(*command, source=source, env=env).stdout

    return compile_to_ir


def chances(ir, function="f"):
    """The chances of each weighted instruction of the function, the largest first."""
    body = re.search(rf"^define [^\n]*@(?:_Z\d+)?{function}\w*\(.*?\n(.*?)^}}", ir, re.MULTILINE | re.DOTALL)[1]
    nodes = [re.search(rf"^{node} = (.*)", ir, re.MULTILINE)[1] for node in re.findall(r"!prof (!\d+)", body)]
    weights = [sorted(map(int, re.findall(r"i32 (\d+)", node)), reverse=True) for node in nodes]
    return [[round(weight / sum(each), 3) for weight in each] for each in weights]


def branch(condition="x > y", hint=""):
    return IF.replace("CONDITION", condition).replace("HINT", hint)


def test_a_confident_prediction_becomes_weights_and_an_unsure_one_does_not(ir, flags):
    assert chances(ir(branch(), *flags())) == [[0.95, 0.05]]
    assert chances(ir(branch(), *flags(chance=0.8))) == []


def test_no_prediction_makes_a_branch_look_certain(ir, flags):
    assert chances(ir(branch(), *flags(chance=1e-12))) == [[0.98, 0.02]]
    assert min(chances(ir(SWITCH, *flags(chance=1e-12)))[0]) > 0


def test_switches_and_selects_get_weights(ir, flags):
    assert chances(ir(SWITCH, *flags())) == [[0.333, 0.333, 0.167, 0.167]]
    assert chances(ir("int f(int x) { return x > 5 ? 70 : 9; }", *flags())) == [[0.95, 0.05]]


def test_a_trip_count_is_only_ever_raised(ir, flags):
    assert chances(ir(LOOP, *flags()))[-1][0] == pytest.approx(0.995, abs=0.001)
    assert chances(ir(LOOP, *flags(trips=3))) == []


def test_a_hot_function_is_hinted_for_inlining(ir, flags):
    assert "inlinehint" in ir(branch(), *flags(hot=0.9))
    assert "inlinehint" not in ir(branch(), *flags())


@pytest.mark.parametrize(
    "source",
    [
        branch("__builtin_expect(x > y, 0)"),
        branch("__builtin_expect_with_probability(x > y, 1, 0.6)"),
        branch("__builtin_unpredictable(x > y)"),
        branch(hint="[[likely]]"),
        branch(hint="[[unlikely]]"),
        "int g(), h(); void yes();\nvoid f() { if (__builtin_expect(g() || h(), 1)) yes(); }",
        "[[noreturn]] void die();\nvoid f(int x) { if (x) die(); }",
        "[[gnu::cold]] void rare(); void usual();\nvoid f(int x) { if (x) rare(); else usual(); }",
    ],
)
def test_hints_win_over_the_model(ir, flags, source):
    assert chances(ir(source, *flags(), language="c++")) == chances(ir(source, language="c++"))


def test_a_cold_arm_of_a_switch_stays_cold(ir, flags):
    cold = SWITCH.replace("void a(void), b(void), c(void);", "void a(void), b(void), c(void) __attribute__((cold));")
    assert chances(ir(cold, *flags()))[0][-1] < 0.02


def test_a_build_with_a_sampled_profile_is_left_alone(ir, flags, tmp_path):
    (tmp_path / "samples").write_text("other:100:10\n 1: 100\n")
    sampled = f"-fprofile-sample-use={tmp_path / 'samples'}", "-gline-tables-only"
    assert chances(ir(branch(), *flags(), *sampled)) == []


@pytest.mark.parametrize("level", ["-O0", "-O1", "-Os"])
def test_builds_that_are_not_for_speed_are_left_alone(ir, flags, level):
    assert chances(ir(branch(), *flags(), level)) == []


@pytest.mark.parametrize("kind", ["-flto=thin", "-flto", "-g", "-fsanitize=address"])
def test_weights_are_the_same_with_other_options(ir, flags, kind):
    assert chances(ir(branch(), *flags(), kind)) == [[0.95, 0.05]]


PROFILED = r"""
volatile int sink;
static int inner(int x) { if (x % 7 == 0) { sink = x; return 1; } sink += 2; return sink & 1; }
__attribute__((noinline)) void f(int x) { if (x % 4 == 0) sink += inner(x); else if (x % 5 == 0) sink--; }
int main(void) { for (int i = 0; i < 1000; i++) f(i); }
"""


@pytest.mark.parametrize("kind", ["-fprofile", "-fprofile-instr"])
def test_a_real_profile_wins_and_the_model_fills_its_gaps(ir, flags, toolchain, tmp_path, kind):
    run(toolchain.clang, "-O3", "-fuse-ld=lld", f"{kind}-generate", "-xc", "-", source=PROFILED, cwd=tmp_path)
    run(tmp_path / "a.out", env={"LLVM_PROFILE_FILE": str(tmp_path / "raw")})
    run(toolchain.tool("llvm-profdata"), "merge", tmp_path / "raw", "-o", tmp_path / "profile")
    use = f"{kind}-use={tmp_path / 'profile'}", "-Wno-backend-plugin", "-Wno-profile-instr-out-of-date"
    edited = PROFILED + branch().replace("void f(", "void added(")
    plain, both = ir(edited, *use), ir(edited, *use, *flags())
    assert chances(plain)[0] == [0.75, 0.25]
    assert chances(both) == chances(plain)
    assert (chances(plain, "added"), chances(both, "added")) == ([], [[0.95, 0.05]])


def test_the_plugin_predicts_from_the_features_that_training_saw(ir, flags, counted, toolchain):
    sites = counted.filter(kind="branch")
    features = np.repeat(sites["features"].list.to_array(len(NAMES)).to_numpy(), 50, axis=0)
    targets = np.repeat(np.where(sites["function"] == "checked", 0.04, 0.5), 50).astype(np.float32)[:, None]
    model = fit("trees", Examples(features, NAMES, targets, np.ones_like(targets), "classification"), 0)
    policy = replace(branch_model(), parts={"chance": model.portable()})
    expected = 1 / (1 + np.exp(-model.predict(features[targets[:, 0] < 0.1])[0, 0]))
    command = [toolchain.clang, "-O3", *flags(policy), "-Rpass=forkwise", "-c", "-xc", "-", "-o", "/dev/null"]
    assert re.search(
        rf":7:\d+: remark: the branch model gives true {expected:.3f}", run(*command, source=PROGRAM).stderr
    )


def test_counted_chances_can_be_attached(ir, counted, toolchain, build_cache, tmp_path):
    true = counted.filter(pl.col("kind") != "entry").with_columns(chance=pl.col("taken") / pl.col("executions"))
    plugin = plugins.measuring_plugin(toolchain, build_cache, "profile")
    built = ir(PROGRAM, f"-fpass-plugin={plugin}", env=branches.chances_environment(true, tmp_path / "chances"))
    assert chances(built, "choose") == [[0.8, 0.2]]
    assert chances(built, "pick") == [[0.6, 0.1, 0.1, 0.1, 0.1]]
    assert chances(built, "hinted") == chances(ir(PROGRAM), "hinted")


def test_opt_weighs_once(ir, flags, toolchain):
    source = ir(branch(), "-Xclang", "-disable-llvm-passes")
    command = [toolchain.tool("opt"), flags()[1].replace("-fpass", "-load-pass"), "-S"]
    once, twice = (run(*command, "-passes=" + ",".join(["forkwise-branch"] * n), source=source).stdout for n in (1, 2))
    assert chances(once) == [[0.95, 0.05]]
    assert twice == once


AWKWARD = r"""
#include <stdexcept>
#include <vector>
typedef float four __attribute__((vector_size(16)));
four blend(four a, four b) { return a < b ? a : b; }
int wide(__int128 x, long double y, _BitInt(200) z) { return x > ((__int128)1 << 100) ? 1 : y < 1e4000L ? 2 : z == 7; }
int jump(int x) { static void *to[] = {&&a, &&b}; goto *to[x & 1]; a: if (x > 3) return 1; b: return x < 9 ? 4 : 8; }
int assembly(int x) { asm goto("" :::: out); if (x) return 2; out: return 5; }
void spin(volatile int *p) { if (*p) for (;;) if (*p == 2) *p = 3; }
void tangled(int *p, int n) { if (n) goto inside; while (*p) { p++; inside: if (*p == 7) p += n; } }
int recurse(int n) { return n < 2 ? n : recurse(n - 1) + recurse(n - 2); }
int thrown(std::vector<int> v) {
  try { if (v.at(3)) throw std::range_error("bad"); } catch (int) { return 1; }
  return 0;
}
"""


def test_awkward_code_compiles_to_valid_and_repeatable_ir(ir, flags, toolchain, build_cache, tmp_path):
    weighed = ir(AWKWARD, *flags(), language="c++")
    assert weighed == ir(AWKWARD, *flags(), language="c++")
    counting = f"-fpass-plugin={plugins.measuring_plugin(toolchain, build_cache, 'profile')}"
    for built in (weighed, ir(AWKWARD, counting, language="c++", env=branches.counting_environment(tmp_path))):
        assert "@_Z5blend" in run(toolchain.tool("opt"), "-passes=verify", "-S", source=built).stdout


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rule": {}}, "least_confidence"),
        ({"rule": vars(replace(BRANCH.rule, most_confidence=1.0))}, "rule is out of range"),
        ({"parts": {}}, "lacks the part 'chance'"),
    ],
)
def test_a_damaged_branch_model_is_refused(tmp_path, change, cause):
    write_policy(tmp_path / POLICY_FILE, [replace(branch_model(), **change)])
    with pytest.raises(ToolchainError, match=cause):
        read_policy(tmp_path / POLICY_FILE)
