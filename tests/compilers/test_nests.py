"""Reordering loop nests: what is refused, and that what is done gives the plain build's bits."""

import re
import subprocess

import pytest

from benchmarks.daily.random_nests import program
from compilers.policy_file import PolicyModel
from learning.heuristics.nest import NEST, REORDERINGS

REMARKS = "-Rpass=forkwise-nest"
HEAD = "void f(double *a, double *b, double *c, long *at, long n, long m, long ld) {\n"
ROWS, COLUMNS = "for (long j = 1; j < n; j++)", "for (long k = 1; k < m; k++)"

LEGAL = {
    "a walk down columns": f"{ROWS} {COLUMNS} a[k * ld + j] += b[k * ld + j];",
    "a product with its sum in memory": f"{ROWS} {{ a[j] = 0; {COLUMNS} a[j] += b[k] * c[k * ld + j]; }}",
    "a sum that is used afterwards": f"{ROWS} {{ double s = 0; {COLUMNS} s += b[k * ld + j]; a[j] = s / c[j]; }}",
    "a recurrence down each column": f"{ROWS} {COLUMNS} a[k * ld + j] = a[(k - 1) * ld + j] * 2 + b[k];",
    "a dependence in both directions forward": f"{ROWS} {COLUMNS} a[k * ld + j] = a[(k - 1) * ld + j - 1] + 1;",
    "two inner loops": f"{ROWS} {{ double s = 0; {COLUMNS} s += b[k * ld + j]; {COLUMNS} a[k * ld + j] = s; }}",
    "a row and its mirror image": f"{ROWS} {{ a[j] = 0; {COLUMNS} a[j] += b[k * ld + j]; a[j * ld] = a[j]; }}",
    "a total of sums": f"double t = 0; {ROWS} {{ double s = 0; {COLUMNS} s += b[k * ld + j]; t += s; }} *a = t;",
    "a branch in the inner loop": f"{ROWS} {COLUMNS} if (b[k * ld + j] > 0) a[k * ld + j] = 1;",
}
ILLEGAL = {
    "a dependence against the inner loop": f"{ROWS} {COLUMNS} a[k * ld + j] = a[(k + 1) * ld + j - 1] + 1;",
    "one sum over both loops": f"double s = 0; {ROWS} {COLUMNS} s += b[k * ld + j]; *a = s;",
    "a chain of sums": f"double t = 0; {ROWS} {{ double s = 1; {COLUMNS} s += b[k] * t; t = s; }} *a = t;",
    "one sum in memory": f"{ROWS} {COLUMNS} *a += b[k * ld + j];",
    "a scatter": f"{ROWS} {COLUMNS} a[at[k * ld + j]] = j;",
    "a gather that may read what is written": f"{ROWS} {COLUMNS} a[k * ld + j] = b[at[k]];",
    "a stencil that is repeated in place": f"{ROWS} {COLUMNS} a[k] = a[k + 1] * b[j];",
    "a triangle": f"{ROWS} for (long k = 0; k < j; k++) a[k * ld + j] += 1;",
    "an early exit": f"{ROWS} {COLUMNS} {{ if (b[k * ld + j] < 0) break; a[k * ld + j] = 1; }}",
    "an inner loop that some lanes skip": f"{ROWS} if (b[j] > 0) {COLUMNS} a[k * ld + j] += 1;",
    "a call": f"double g(double); {ROWS} {COLUMNS} a[k * ld + j] = g(b[j]);",
    "a volatile access": f"{ROWS} {COLUMNS} a[k * ld + j] = *(volatile double *)b;",
    "a pragma": f"{ROWS}\n#pragma unroll 2\n{COLUMNS} a[k * ld + j] += b[j];",
}


@pytest.fixture
def always(plugin):
    return lambda action: plugin(PolicyModel(NEST.name, [action], 0.0))


def output(exe):
    return subprocess.run([exe], capture_output=True, text=True, check=True, timeout=60).stdout


@pytest.mark.parametrize("action", ["jam4", "tile16", "interchange"])
def test_each_legal_nest_is_reordered_and_no_other(always, clang, action):
    nests = LEGAL | ILLEGAL
    texts = {name: f"{HEAD.replace('f(', f'f{n}(')}{body}}}\n" for n, (name, body) in enumerate(nests.items())}
    nest_at = [name for name, text in texts.items() for _ in text.splitlines()]
    remarks = clang("".join(texts.values()), always(action), REMARKS).stderr
    assert {nest_at[int(line) - 1] for line in re.findall(rf":(\d+):\d+: remark: applied {action}", remarks)} == set(
        LEGAL
    )


def test_pointers_that_cannot_overlap_need_no_condition(always, clang):
    body = f"{ROWS} {COLUMNS} a[k * 64 + j] = b[k * 64 + j];"
    source = f"{HEAD}{body.replace('j < n', 'j < 60')}}}"
    assert "under 1 conditions" in clang(source, always("tile16"), REMARKS).stderr
    assert "under 0 conditions" in clang(source.replace("*a", "*restrict a"), always("tile16"), REMARKS).stderr


@pytest.mark.parametrize("flag", ["-ffast-math", "-Os", "-fsanitize=undefined"])
def test_no_nest_is_reordered_with(always, clang, flag):
    source = f"{HEAD}{LEGAL['a sum that is used afterwards']}}}"
    assert "applied" not in clang(source, always("jam4"), REMARKS, flag).stderr


def test_a_nest_in_a_loop_that_a_computed_goto_enters_is_compiled(always, clang):
    start = "static void *to[] = {&&go, &&out}; long i = 0; goto *to[at[0]];"
    again = "if (++i < at[1]) goto go; out:;"
    source = f"{HEAD}{start} go: {ROWS} {COLUMNS} a[i * n + k * ld + j] += 1; {again} }}"
    assert "addsd" in clang(source, always("jam4"), "-fverify-intermediate-code").stdout


def test_a_nest_that_was_measured_with_a_version_is_reordered_only_with_one(plugin, clang):
    source = f"{HEAD}{LEGAL['a walk down columns']}}}"
    for threshold, is_wanted in ((0.0, True), (100.0, False)):
        both = plugin(PolicyModel(NEST.name, ["jam4+avx2"], 0.0), PolicyModel("version", ["avx2"], threshold))
        done = clang(source, both, REMARKS)
        assert ("applied jam4" in done.stderr, "f.avx2" in done.stdout) == (is_wanted, is_wanted)


def test_an_interchanged_sum_is_vectorised(always, clang):
    source = f"{HEAD}{LEGAL['a product with its sum in memory']}}}"
    assert "mulpd" not in clang(source, None).stdout
    assert "mulpd" in clang(source, always("interchange")).stdout


@pytest.mark.parametrize(("seed", "action"), list(enumerate(REORDERINGS)))
def test_random_nests_give_the_plain_builds_bits_however_their_arrays_overlap(always, built, seed, action):
    sources, flags = {"nests.c": program(seed, 30)}, [["-g"], ["-O2"], ["-flto", "-fuse-ld=lld"]][seed // 2]
    exe, remarks = built(sources, always(action), REMARKS, *flags)
    assert remarks.count(f"applied {action}") >= 3
    assert output(exe) == output(built(sources, None, *flags)[0])
