"""Counting and forked builds, with the real clang and the real timer."""
# ruff: noqa: E501

import os
import subprocess
from dataclasses import dataclass

import polars as pl
import pytest

from compilers.llvm.features import loop_features
from compilers.llvm.plans import Plan, read_log
from compilers.llvm.plugins import measuring_plugin
from compilers.llvm.subject import runnable_forks
from compilers.timer.runtime import timer_library
from compilers.timer.timings import TimingsError, environment, read_timings
from learning.forking import forks_of
from learning.heuristics.nest import REORDERINGS

FEW = ["default", "twin", "shift16", "unroll4", "peel1"]


@dataclass
class Lab:
    toolchain: object
    build_cache: object
    folder: object
    monotonic: bool = False

    def write(self, text, suffix=".c", flags=()):
        self.source, self.flags = self.folder / f"main{suffix}", flags
        self.source.write_text(text)
        self.expected = self._run("plain", None)
        assert self._run("count", Plan("count", actions=runnable_forks())) == self.expected
        self.sites = read_log(self.folder / "count")
        return self

    def site(self, function):
        (site,) = (site for site in self.sites if site["function"].split("(")[0] == function)
        return site | dict(zip(loop_features(), site["features"], strict=True))

    def fork(self, function, scope, forks=None):
        """Fork the function's loop, check the output, and return each fork's sums."""
        site = self.site(function)
        forks = forks or forks_of(site["site"], site["actions"], scope, 1)
        assert self._run(scope, Plan(scope, sites={site["site"]: forks})) == self.expected
        self.applied = {forks[record["fork"]]: record["applied"] for record in read_log(self.folder / scope)}
        cells = read_timings(self.folder / scope / "timings").cells.drop("site").group_by("fork").sum().sort("fork")
        assert cells["fork"].to_list() == list(range(len(forks)))
        return cells

    def _run(self, name, plan):
        folder, cxx = self.folder / name, self.source.suffix == ".cpp"
        folder.mkdir()
        command = [self.toolchain.clangxx if cxx else self.toolchain.clang, "-O3", "-Wall", "-Werror", *self.flags]
        command += [self.source, "-pthread", "-fuse-ld=lld", "-o", folder / "program"]
        env = dict(os.environ)
        if plan:
            command += [f"-fpass-plugin={measuring_plugin(self.toolchain, self.build_cache)}"]
            command += [timer_library(self.toolchain, self.build_cache, monotonic=self.monotonic)]
            env |= plan.write(folder, self.folder) | environment(folder / "timings", seed=1)
        built = subprocess.run(command, env=env, capture_output=True, text=True)
        assert (built.returncode, built.stderr) == (0, "")
        return subprocess.run([folder / "program"], env=env, capture_output=True, check=True, timeout=60).stdout


@pytest.fixture
def lab(toolchain, build_cache, tmp_path):
    return Lab(toolchain, build_cache, tmp_path)


both_scopes = pytest.mark.parametrize("scope", ["loop", "function"])

ARRAYS = r"""
#include <stdio.h>
float x[1000], y[1000];
long grid[40][40], other[40][40];
__attribute__((noinline)) float sum(int n) { float s = 0; for (int i = 0; i < n; i++) s += x[i] * y[i]; return s; }
__attribute__((noinline)) void axpy(float a, int n) { for (int i = 0; i < n; i++) y[i] += a * x[i]; }
__attribute__((noinline)) void columns(long n) {
  for (long j = 0; j < n; j++) for (long i = 0; i < n; i++) grid[i][j] += other[i][j] + 3;
}
__attribute__((noinline)) void hinted(int n) {
#pragma clang loop unroll_count(2)
  for (int i = 0; i < n; i++) x[i] += 1;
}
int main(int argc, char **argv) {
  (void)argv;
  for (int i = 0; i < 1000; i++) x[i] = 1.0f / (i + 3);
  hinted(argc + 10);
  double total = 0;
  for (int r = 0; r < 4000; r++) { axpy(0.001f, 499 + argc); total += sum(r % 2 ? 900 : 9); columns(39 + argc); }
  printf("%a %ld\n", total, grid[7][9]);
}
"""


def test_counts_are_exact(lab):
    lab.write(ARRAYS)
    counts = read_timings(lab.folder / "count" / "timings").counts
    assert counts.filter(site=lab.site("sum")["site"]).row(0)[1:] == (4000, 2000 * 909, 4000)
    assert counts.filter(site=lab.site("columns")["site"]).row(0)[1:] == (4000 * 40, 4000 * 1600, 4000)


def test_features_describe_the_loop(lab):
    lab.write(ARRAYS)
    total, axpy, columns = lab.site("sum"), lab.site("axpy"), lab.site("columns")
    assert (total["num_float_reductions"], total["is_vectorizable"], total["unit_loads"]) == (1, 0, 2)
    assert total["recurrence_latency"] > axpy["recurrence_latency"] == 0
    assert (axpy["is_vectorizable"], axpy["unit_stores"], axpy["widest_bits"], axpy["loop_depth"]) == (1, 1, 32, 1)
    assert (columns["loop_depth"], columns["max_stride_bytes"], columns["parent_unit_accesses"]) == (2, 320, 3)


def test_a_loop_with_a_pragma_is_no_site(lab):
    assert "hinted" not in {site["function"] for site in lab.write(ARRAYS).sites}


def test_no_width_is_offered_where_it_would_reorder_a_sum(lab):
    lab.write(ARRAYS)
    assert "width8" in lab.site("axpy")["actions"]
    assert not [action for action in lab.site("sum")["actions"] if action.startswith(("width", "interleave"))]


SCATTER = r"""
#include <stdio.h>
int place[40][40], cell[64], total[40];
__attribute__((noinline)) void scatter(long n) {
  for (long r = 0; r < n; r++) for (long i = 0; i < n; i++) cell[place[r][i]] = (int)(r + i);
}
__attribute__((noinline)) void gather(long n) {
  for (long r = 0; r < n; r++) { int s = 0; for (long i = 0; i < n; i++) s += cell[place[r][i]]; total[r] = s; }
}
int main(int argc, char **argv) { (void)argv; scatter(39 + argc); gather(39 + argc); printf("%d\n", total[3]); }
"""


@both_scopes
def test_every_unroll_factor_is_applied_and_keeps_the_bits(lab, scope):
    lab.write(ARRAYS).fork("sum", scope)
    for factor in (1, 2, 3, 4, 6, 8, 16, 32):
        assert lab.applied[f"unroll{factor}"] == f"unroll{factor}"
    assert lab.applied["peel1+unroll4"] == "peel1+unroll4"
    assert lab.applied["twin"] == lab.applied["default"] == lab.applied["shift16"]


@both_scopes
def test_vector_actions_are_recorded_as_applied(lab, scope):
    lab.write(ARRAYS).fork("axpy", scope)
    assert lab.applied["width8"].startswith("width8")
    assert "interleave4" in lab.applied["interleave4"]
    assert "width" not in lab.applied["width1"]


def test_a_refused_request_is_recorded_as_what_happened_and_adds_no_warning(lab):
    lab.write(STRINGS).fork("length", "loop", ["default", "width4", "distribute"])
    assert lab.applied["width4"] == lab.applied["distribute"] == lab.applied["default"]


@pytest.mark.parametrize("scope", ["nest", "function"])
def test_the_wider_scopes_can_reorder_a_nest(lab, scope):
    actions = [action for action in (*REORDERINGS[:4], "interchange", "jam8+avx2") if action in runnable_forks()]
    lab.write(ARRAYS).fork("columns", scope, ["default", *actions])
    assert all(applied.startswith(action) for action, applied in lab.applied.items() if action != "default")
    assert not lab.applied["default"].startswith(REORDERINGS)


def test_a_nest_is_counted_and_its_forks_count_the_inner_iterations(lab):
    cells = lab.write(ARRAYS).fork("columns", "nest", FEW)
    assert (cells["iterations"] == 1600 * cells["samples"]).all()
    counts = read_timings(lab.folder / "count" / "timings").counts
    assert counts.filter(site=lab.site("columns")["nest"])["entries"].item() == 4000


@pytest.mark.skipif("avx2" not in runnable_forks(), reason="this processor has no AVX2")
@pytest.mark.parametrize("scope", ["loop", "function"])
def test_a_version_fork_has_wider_vectors_and_the_same_bits(lab, scope):
    lab.write(ARRAYS).fork("axpy", scope, ["default", "avx2"])
    assert lab.applied["default"].startswith("width4")
    assert lab.applied["avx2"].startswith("avx2+width8")


def test_a_nest_with_a_scatter_is_not_jammed(lab):
    # Jamming would let a later row's store to a cell come before an earlier row's.
    lab.write(SCATTER)
    assert "jam2" in lab.site("gather")["actions"]
    assert "jam2" not in lab.site("scatter")["actions"]


@both_scopes
def test_trip_counts_are_kept_apart(lab, scope):
    lab.write(ARRAYS).fork("sum", scope, FEW)
    cells = read_timings(lab.folder / scope / "timings").cells
    assert set(cells.select("bucket", pl.col("iterations") / pl.col("samples")).rows()) == {(3, 9), (9, 900)}


def test_the_monotonic_clock_times_forks_too(lab):
    lab.monotonic = True
    assert lab.write(ARRAYS).fork("sum", "loop", FEW)["ticks"].min() > 0
    assert read_timings(lab.folder / "loop" / "timings").probe_ticks > 0


STRINGS = r"""
#include <stdio.h>
char text[300];
__attribute__((noinline)) int length(const char *s) { int n = 0; while (s[n * 2] > 3) n += s[n] & 1 ? 1 : 2; return n; }
int main(void) {
  long total = 0;
  for (int r = 0; r < 3000; r++) { text[r % 200] = (char)(5 + r % 90); total += length(text); }
  printf("%ld\n", total);
}
"""

AWKWARD = {
    "recursion": r"""
        #include <stdio.h>
        __attribute__((noinline)) unsigned work(unsigned depth, unsigned n) {
          unsigned h = depth;
          for (unsigned i = 0; i < n; i++) h = h * 31 + (h % 16 == 3 ? work(depth / 2, n / 2) : i);
          return h;
        }
        int main(int argc, char **argv) { unsigned t = !argv; for (int r = 0; r < 500; r++) t += work(r, 40 + argc + t % 2); printf("%u\n", t); }
    """,
    "threads": r"""
        #include <pthread.h>
        #include <stdio.h>
        __attribute__((noinline)) unsigned long work(unsigned long h, int n) { for (int i = 0; i < n; i++) h = h * 33 ^ i; return h; }
        void *body(void *seed) { unsigned long h = (unsigned long)seed; for (int r = 0; r < 20000; r++) h = work(h, 40 + r % 9); return (void *)h; }
        int main(void) {
          pthread_t threads[4];
          for (long i = 0; i < 4; i++) pthread_create(&threads[i], 0, body, (void *)i);
          for (int i = 0; i < 4; i++) { void *h; pthread_join(threads[i], &h); printf("%lu\n", (unsigned long)h); }
        }
    """,
    "longjmp": r"""
        #include <setjmp.h>
        #include <stdio.h>
        jmp_buf out;
        volatile unsigned total;
        __attribute__((noinline)) void check(unsigned h) { if (h % 97 == 0) longjmp(out, 1); }
        __attribute__((noinline)) void work(unsigned h, int n) {
          if (setjmp(out)) { total++; return; }
          for (int i = 0; i < n; i++) { h = h * 31 + i; check(h); }
          total += h;
        }
        int main(void) { for (int r = 0; r < 3000; r++) work(r, 20 + r % 3); printf("%u\n", total); }
    """,
    "varargs": r"""
        #include <stdarg.h>
        #include <stdio.h>
        __attribute__((noinline)) double work(int n, ...) {
          va_list rest; va_start(rest, n);
          double total = 0;
          for (int i = 0; i < n; i++) { total = total * 0.5 + va_arg(rest, double); total += va_arg(rest, int); }
          va_end(rest);
          return total;
        }
        int main(void) {
          double t = 0;
          for (int r = 0; r < 3000; r++) t += work(9 + r % 2, 1.5, r, 2.5, 2, 3.5, 3, 4.5, 4, 5.5, 5, 6.5, 6, 7.5, 7, 8.5, 8, 9.5, 9, .1, 1);
          printf("%a\n", t);
        }
    """,
    "structs by value": r"""
        #include <stdio.h>
        struct big { long v[24]; };
        __attribute__((noinline)) struct big work(struct big b, signed char by, int n) { for (int i = 1; i < n; i++) b.v[i] = (b.v[i - 1] + by) % 1001; return b; }
        int main(void) { struct big b = {{1}}; long t = 0; for (int r = 0; r < 3000; r++) { t += work(b, r, 20 + r % 4).v[9] + b.v[9]; } printf("%ld\n", t); }
    """,
    "exceptions": r"""
        #include <cstdio>
        static unsigned unwound;
        struct Guard { ~Guard() { unwound++; } };
        __attribute__((noinline)) void check(unsigned h) { if (h % 197 == 0) throw h; }
        __attribute__((noinline)) unsigned work(unsigned h, int n) {
          Guard guard;
          try { for (int i = 0; i < n; i++) { h = h * 31 + i; check(h); } }
          catch (unsigned caught) { if (caught & 1) throw; return 7; }
          return h;
        }
        int main() {
          unsigned t = 0;
          for (int r = 0; r < 3000; r++) try { t += work(r, 20 + r % 3); } catch (unsigned h) { t ^= h; }
          std::printf("%u %u\n", t, unwound);
        }
    """,
}


@both_scopes
@pytest.mark.parametrize("name", AWKWARD)
def test_forks_are_correct_under(lab, name, scope):
    cells = lab.write(AWKWARD[name], ".cpp" if name == "exceptions" else ".c", ["-g"]).fork("work", scope, FEW)
    # A timer left running over a jump would give a negative sum, or one of the size of the clock itself.
    assert (cells["ticks"] / cells["samples"]).is_between(1, 1e9).all()


@both_scopes
def test_the_timer_pauses_around_each_call(lab, scope):
    cells = lab.write(AWKWARD["exceptions"].replace("% 197 == 0", "== 1 && unwound > 9999"), ".cpp").fork(
        "work", scope, FEW
    )
    assert (cells["segments"] == cells["iterations"] + cells["samples"]).all()


FORKING = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noinline)) unsigned work(unsigned h, int n) { for (int i = 0; i < n; i++) h = h * 33 ^ i; return h; }
int main(void) {
  unsigned h = 1;
  for (int r = 0; r < 3000; r++) h = work(h, 50 + h % 2);
  int child = !fork();
  if (!child) wait(0);
  for (int r = 0; r < 100; r++) h = work(h + child, 50 + h % 2);
  printf("%u\n", h);
}
"""


@both_scopes
def test_a_child_process_does_not_repeat_its_parents_samples(lab, scope):
    cells = lab.write(FORKING).fork("work", scope, FEW)
    assert len(list((lab.folder / scope / "timings").iterdir())) == 2
    assert (cells["samples"] + cells["rejected"]).sum() <= 3200
    counts = read_timings(lab.folder / "count" / "timings").counts
    assert counts.filter(site=lab.site("work")["site"])["entries"].item() == 3200


def test_a_truncated_timer_file_is_refused(lab):
    (path,) = (lab.write(STRINGS).folder / "count" / "timings").iterdir()
    path.write_text(path.read_text()[:-8])
    with pytest.raises(TimingsError, match="cut short"):
        read_timings(path.parent)


def test_many_loops_of_one_function_are_all_forked_and_timed(lab):
    loops = "".join(f"for (int i = 0; i < n; i++) a[i] = t = t * {2 * k + 3}u + a[i];\n" for k in range(20))
    main = (
        'int main(int c, char **v) { unsigned t = 1; for (int s = 0; s < 99; s++) t = f(60 + c, t); printf("%u", t); }'
    )
    lab.write(
        f"#include <stdio.h>\nunsigned a[64];\n__attribute__((noinline)) unsigned f(int n, unsigned t) {{{loops}return t;}}\n{main}"
    )
    sites = {site["site"]: FEW for site in lab.sites if site["function"] == "f"}
    assert lab._run("loop", Plan("loop", sites=sites)) == lab.expected
    cells = read_timings(lab.folder / "loop" / "timings").cells
    assert len(cells.unique(["site", "fork"])) == 20 * len(FEW)
