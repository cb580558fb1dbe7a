"""Versions of functions for newer processors, on this one and on emulated ones."""

import re
import subprocess

import pytest

from benchmarks.daily.tools import emulator
from compilers.policy_file import PolicyModel

BLEND = (
    "void blend(float *x, const float *y, int n) { for (int i = 0; i < n; i++) x[i] = x[i] * 0.7f + y[i] * y[i]; }\n"
)
MAIN = r"""
#include <stdio.h>
void blend(float *, const float *, int);
float x[999], y[999];
int main(int argc, char **argv) {
  for (int i = 0; i < 999; i++) x[i] = y[i] = 1.0f / (i + argc + 2);
  for (int round = 0; round < 9; round++) blend(x, y, 999 - round);
  for (int i = 0; i < 999; i += 7) printf("%a\n", x[i]);
  return !argv;
}
"""
LLD = "-fuse-ld=lld"


@pytest.fixture
def always(plugin):
    return lambda action: plugin(PolicyModel("version", [action], 0.0))


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout


def functions(assembly):
    return dict(re.findall(r"\.type\s([\w.]+),@function(.*?)\.Lfunc_end", assembly, re.DOTALL))


@pytest.mark.parametrize("flags", [[], ["-ffp-contract=fast"], ["-g"]])
def test_each_version_has_its_own_vectors_and_none_fuses(always, clang, flags):
    assembly = clang(BLEND, always("avx512"), *flags).stdout
    widest = {name: max(re.findall("%([xyz])mm", code), default="") for name, code in functions(assembly).items()}
    assert widest == {"blend": "x", "blend.avx2": "y", "blend.avx512": "z", "forkwise.detect": ""}
    assert "vfmadd" not in assembly


@pytest.mark.parametrize("flags", [[], ["-flto", LLD, "-g"], ["-flto=thin", LLD], ["-static"], ["-Wl,--gc-sections"]])
def test_a_program_needs_no_library_and_gives_the_same_bits(always, built, toolchain, flags):
    sources = {"main.c": MAIN, "blend.c": "__attribute__((noinline)) " + BLEND}
    exe, _ = built(sources, always("avx512"), *flags)
    assert "blend.avx2" in output(toolchain.tool("llvm-nm"), exe)
    assert output(exe) == output(built(sources, None, *flags)[0])


@pytest.mark.parametrize(
    ("processor", "version"), [("qemu64", "blend"), ("SandyBridge", "blend"), ("Haswell", "blend.avx2")]
)
def test_an_older_processor_runs_the_best_version_that_it_can(always, built, tmp_path, processor, version):
    sources, trace = {"main.c": MAIN, "blend.c": BLEND}, tmp_path / "trace"
    exe, _ = built(sources, always("avx512"))
    printed = output(emulator("x86_64"), "-cpu", processor, "-d", "in_asm", "-D", trace, exe)
    assert printed == output(built(sources, None)[0])
    assert set(re.findall(r"^IN: (blend.*)", trace.read_text(), re.MULTILINE)) == {"blend", version}


def test_a_shared_library_exports_nothing_more(always, built, toolchain):
    library, _ = built({"blend.c": BLEND}, always("avx2"), "-shared", "-fPIC", "-Wl,-z,defs")
    assert output(toolchain.tool("llvm-nm"), "-Dj", "--defined-only", library).split() == ["blend"]
    assert output(built({"main.c": MAIN}, None, library)[0]) == output(built({"main.c": MAIN + BLEND}, None)[0])


@pytest.mark.parametrize("flags", [[], ["-flto", LLD]])
def test_an_inline_function_of_two_files_keeps_one_version(always, built, toolchain, flags):
    shared = "inline __attribute__((noinline)) " + BLEND
    other = shared + "void (*kept)(float *, const float *, int) = blend;"
    exe, _ = built({"main.cpp": shared + MAIN, "other.cpp": other}, always("avx2"), *flags)
    assert len(re.findall(r"blend\w+\.avx2", output(toolchain.tool("llvm-nm"), exe))) == 1
    assert output(exe) == output(built({"main.c": MAIN + BLEND}, None)[0])


@pytest.mark.parametrize("flag", ["-ffast-math", "-mavx2", "-mno-avx", "-Os", "-frounding-math"])
def test_there_is_no_version_with(always, clang, flag):
    assert "blend.avx2" not in clang(BLEND, always("avx2"), flag).stdout


def test_a_store_under_a_condition_is_not_masked_and_earns_no_version(always, clang):
    loop = "for (int i = 0; i < n; i++) if (y[i] > 1) x[i] = y[i] * 3;"
    alone = f"void f(float *restrict x, const float *y, int n) {{ {loop} }}"
    assert "vmaskmov" in clang(alone, None, "-mavx2").stdout
    assert "f.avx2" not in clang(alone, always("avx2")).stdout
    both = clang(alone.replace(loop, f"{loop} for (int i = 0; i < n; i++) x[i] *= y[i];"), always("avx2")).stdout
    assert "ymm" in functions(both)["f.avx2"]
    assert "vmaskmov" not in both


def test_a_function_with_a_large_frame_gets_no_version_since_both_frames_may_be_on_the_stack(always, clang):
    loop = "for (int i = 0; i < n; i++) t[i] = x[i] * 3;"
    source = f"void use(float *);\nvoid f(float *x, int n) {{ float t[N]; {loop} use(t); }}"
    assert "f.avx2" in clang(source, always("avx2"), "-DN=1000").stdout
    assert "f.avx2" not in clang(source, always("avx2"), "-DN=1200000").stdout


@pytest.mark.parametrize(("heuristic", "action"), [("version", "avx2"), ("unroll", "unroll32")])
def test_a_multiply_add_of_constants_and_a_counter_keeps_its_bits(plugin, built, heuristic, action):
    sizes = 30, 64, 100, 203, 1003
    fill = "__attribute__((noinline)) void fill{0}(void) {{ for (int i = 0; i < {0}; i++) a[i] = i * 0.1f + 0.3f; }}\n"
    show = 'fill{0}(); for (int i = 0; i < {0}; i++) printf("%a\\n", a[i]);'
    source = "#include <stdio.h>\nfloat a[1003];\n" + "".join(map(fill.format, sizes))
    sources = {"main.c": f"{source}int main(void) {{ {''.join(map(show.format, sizes))} }}"}
    changed, _ = built(sources, plugin(PolicyModel(heuristic, [action], 0.0)))
    assert output(changed) == output(built(sources, None)[0])


@pytest.mark.parametrize("body", ["x[i] = step(x[i]);", "for (int j = 0, s = step(i); j < n; j++) x[j] *= s;"])
def test_under_lto_a_loop_with_a_call_that_could_be_inlined_gets_no_version(always, clang, body):
    source = f"int step(int);\nvoid walk(int *x, int n) {{ for (int i = 0; i < n; i++) {body} }}\n"
    assert "walk.avx2" in clang(source, always("avx2")).stdout
    assert "walk.avx2" not in clang(source, always("avx2"), "-flto").stdout
