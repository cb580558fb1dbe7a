"""The policy plugin, in the real clang and opt."""

import lzma
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from compilers.errors import ToolchainError
from compilers.llvm.policy import SHIPPED, plugin_flags, policy_plugin
from compilers.llvm.pragmas import pragma
from compilers.policy_file import POLICY_FILE, PolicyModel, read_policy
from learning import worth
from learning.heuristics import UNROLL
from learning.models import Examples, fit

SUM = (
    "float sum(float *x, int n) {\n  float s = 0;\n/*HINT*/\n  for (int i = 0; i < n; i++) s += x[i];\n  return s;\n}\n"
)
SCALE = "void scale(int *x, int n) {\n/*HINT*/\n  for (int i = 0; i < n; i++) x[i] *= 7;\n}\n"


def unplaced(done):
    return re.sub(r"\t\.p2align.*\n", "", done.stdout)


def test_the_chosen_factor_is_applied_and_explained(plugin, clang):
    remarks = clang(SUM, plugin("unroll16"), "-Rpass=forkwise|loop-unroll").stderr
    assert ":4:3: remark: the unroll model chose unroll16" in remarks
    assert "unrolled loop by a factor of 16" in remarks


def test_opt_writes_the_unroll_count_and_a_second_run_changes_nothing(plugin, clang, toolchain):
    ir = clang(SUM, None, "-emit-llvm", "-Xclang", "-disable-llvm-passes").stdout

    def opt(passes):
        command = [toolchain.tool("opt"), f"-load-pass-plugin={plugin('unroll8')}", "-S"]
        command.append(f"-passes=function(sroa),{passes}")
        return subprocess.run(command, input=ir, text=True, capture_output=True, check=True).stdout

    assert '!{!"llvm.loop.unroll.count", i32 8}' in opt("forkwise")
    assert opt("forkwise,forkwise") == opt("forkwise")


@pytest.mark.parametrize("hint", ["#pragma unroll 2", "#pragma nounroll", "#pragma clang loop vectorize(disable)"])
def test_a_pragma_wins_over_the_model(plugin, clang, hint):
    source = SUM.replace("/*HINT*/", hint)
    assert unplaced(clang(source, plugin("unroll16"))) == unplaced(clang(source, None))


@pytest.mark.parametrize("flag", ["-O0", "-O1", "-Os", "-Oz", "--target=aarch64-linux-gnu"])
def test_the_plugin_changes_nothing_with(plugin, clang, flag):
    assert clang(SUM, plugin("unroll16"), flag).stdout == clang(SUM, None, flag).stdout


def test_a_flag_against_unrolling_wins_over_the_model(plugin, clang):
    built, plain = (clang(SUM, each, "-fno-unroll-loops") for each in (plugin("unroll16"), None))
    assert unplaced(built) == unplaced(plain)


def test_a_short_loop_without_a_decision_is_placed_within_a_cache_line(plugin, clang):
    search = "int *find(int *x, int key) { while (*x != key) x++; return x; }"
    assert re.search(r"\.p2align\s+[56]", clang(search, plugin("width8")).stdout)
    assert not re.search(r"\.p2align\s+[56]", clang(search, None).stdout)


def test_the_growth_cap_holds(plugin, clang):
    body = "".join(f"s = s * x[i + {k}] + {k};" for k in range(12))
    source = SUM.replace("s += x[i];", f"{{ {body} }}")
    assert "chose unroll2" in clang(source, plugin("unroll2"), "-Rpass=forkwise").stderr
    assert "LLVM's own choice stands" in clang(source, plugin("unroll32"), "-Rpass-missed=forkwise").stderr


def test_a_width_is_never_forced_on_a_floating_point_sum(plugin, clang):
    assert unplaced(clang(SUM, plugin("width8"))) == unplaced(clang(SUM, None))
    assert "vectorization width: 16" in clang(SCALE, plugin("width16"), "-Rpass=loop-vectorize").stderr


def test_a_refusal_is_silent_but_the_users_own_warning_stays(plugin, clang):
    stubborn = "void f(int *a, int *b, int n) {\n/*HINT*/\nfor (int i = 0; i < n; i++) { a[b[i]]++; b[a[i]]--; }\n}\n"
    done = clang(stubborn, plugin("distribute"), "-Rpass=forkwise")
    assert "chose distribute" in done.stderr
    assert len(re.findall("remark|warning", done.stderr)) == 1
    own = stubborn.replace("void f", "void g").replace("/*HINT*/", "#pragma clang loop vectorize(enable)")
    assert "warning: loop not vectorized" in clang(stubborn + own, plugin("distribute"), "-Wno-error").stderr


def test_a_trained_model_reads_its_features_by_name_and_abstains_when_unsure(plugin, clang):
    reductions = np.arange(200) % 2
    features = np.column_stack([np.arange(200) % 7, reductions]).astype(np.float32)
    targets = np.where(reductions[:, None], [0.1, 0.3], [-0.1, 0.005]).astype(np.float32)
    taught = Examples(features, ["num_loads", "num_float_reductions"], targets, np.ones_like(targets), "regression")
    built = plugin(PolicyModel("unroll", ["unroll2", "unroll16"], 0.02, {"gain": fit("trees", taught, 0).portable()}))
    assert "chose unroll16" in clang(SUM, built, "-Rpass=forkwise").stderr
    assert unplaced(clang(SCALE, built)) == unplaced(clang(SCALE, None))
    on_top = PolicyModel("unroll", ["align", "unroll16"], 0.35, {"gain": fit("trees", taught, 0).portable()}, True)
    remark = re.search(r"chose unroll16 \(score ([\d.]+)", clang(SUM, plugin(on_top), "-Rpass=forkwise").stderr)
    assert float(remark[1]) == pytest.approx(0.1 + 0.3, abs=0.005)


def test_the_plugin_weighs_gain_by_hotness_and_charges_for_code_as_cross_validation_does(plugin, clang):
    reductions = (np.arange(200) % 2).astype(np.float32)[:, None]

    def model(targets, task="regression"):
        targets = np.broadcast_to(targets, (200, np.shape(targets)[-1])).astype(np.float32)
        return fit("trees", Examples(reductions, ["num_float_reductions"], targets, np.ones_like(targets), task), 0)

    heuristic = replace(UNROLL, actions=("align", "unroll4", "unroll16"), price_of_byte=1e-4, threshold=0.001)
    hot = model(reductions * (np.arange(200) % 4 == 1)[:, None], "classification")
    parts = {"gain": model([0.02, 0.2, 0.3]), "hot": hot, "bytes": model([48, 100, 900])}
    portables = {name: part.portable() for name, part in parts.items()}
    built = plugin(PolicyModel("unroll", heuristic.actions, 0.001, portables, True, heuristic.price_of_byte))
    expected = worth.scores(heuristic, {name: part.predict(reductions[1:2]) for name, part in parts.items()})[0]
    assert expected[1] == pytest.approx(0.22 / 2 - 0.01, abs=0.02)
    remark = re.search(r"chose unroll4 \(score ([\d.]+)", clang(SUM, built, "-Rpass=forkwise").stderr)
    assert float(remark[1]) == pytest.approx(expected[1], abs=1e-4)
    assert unplaced(clang(SCALE, built)) == unplaced(clang(SCALE, None))


def test_a_later_model_is_asked_only_if_the_first_wants_no_more_than_alignment(plugin, clang):
    peel = PolicyModel("peel", ["peel1"], 0.0)
    assert "the peel model chose peel1" in clang(SUM, plugin("align", peel), "-Rpass=forkwise").stderr
    assert "peel" not in clang(SUM, plugin("unroll2", peel), "-Rpass=forkwise").stderr


def test_a_new_policy_changes_the_flags(plugin):
    assert plugin("unroll2") != plugin("unroll4")


def test_the_flags_are_harmless_on_every_line_of_a_build(plugin, toolchain, tmp_path):
    (tmp_path / "a.c").write_text(SCALE + "int main(void) { return 0; }\n")
    (tmp_path / "b.S").write_text('.section .note.GNU-stack,"",%progbits\n')
    for line in (["-E", "a.c"], ["-M", "a.c"], ["-c", "b.S"], ["-c", "-g", "a.c"], ["a.o", "b.o"], ["-flto", "a.c"]):
        command = [toolchain.clang, "-O3", "-Werror", *plugin_flags(plugin("unroll8")), *line]
        linker = [] if {"-E", "-M", "-c"} & set(line) else ["-fuse-ld=lld"]
        done = subprocess.run([*command, *linker], cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("action", "remark"),
    [("unroll16", "factor of 16"), ("width16", "width: 16"), ("interleave8", "count: 8"), ("align", "vectorized")],
)
@pytest.mark.parametrize("language", ["c", "c++"])
def test_the_audits_pragma_does_what_the_action_does(clang, action, remark, language):
    done = clang(SCALE.replace("/*HINT*/", pragma(action)), None, "-Rpass=loop-unroll|loop-vec", language=language)
    assert remark in done.stderr
    assert re.search(r"\.p2align\s+6", done.stdout)


def test_an_action_without_a_pragma_says_so():
    assert pragma("peel1+unroll4") is None


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"nonsense", "not a usable policy"),
        (lzma.compress(b'{"format": 3, "models": []}'), "it has format 3"),
        (lzma.compress(b'{"format": 2, "compiler": "graal", "models": []}'), "it is for graal"),
        (
            lzma.compress(
                b'{"format":1,"compiler":"llvm","models":[{"heuristic":"a;","actions":["x"],"threshold":0}]}'
            ),
            "malformed name",
        ),
        (
            lzma.compress(
                b'{"format":1,"compiler":"llvm","models":[{"heuristic":"a","actions":["x"],"threshold":0,'
                b'"parts":{"gain":{"outputs":1,"feature_names":[]},"x;":{}}}]}'
            ),
            "part 'x;' does not fit",
        ),
    ],
)
def test_a_damaged_policy_is_refused(tmp_path, contents, cause):
    (tmp_path / POLICY_FILE).write_bytes(contents)
    with pytest.raises(ToolchainError, match=cause):
        read_policy(tmp_path / POLICY_FILE)


def test_the_shipped_model_is_small_and_gives_the_same_object_every_time(toolchain, build_cache, clang):
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 2_000_000
    built = policy_plugin(toolchain, build_cache, SHIPPED / POLICY_FILE)
    first, second = (clang(SUM + SCALE, built, "-Rpass=forkwise", "-Rpass-missed=forkwise") for _ in range(2))
    assert first.stdout == second.stdout
    assert first.stderr.count("remark:") >= 2
