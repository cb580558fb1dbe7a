"""Prefetches, guards, nests, versions and calls: what forks are offered, and that a decision keeps the results."""

import os
import random
import re
import subprocess

import pytest

from compilers.llvm import plugins
from compilers.llvm.plans import Plan, read_log
from compilers.llvm.recipes import Parts, Recipe
from compilers.timer import timings
from compilers.timer.runtime import timer_library
from learning.tuning.actions import GUARD
from learning.tuning.sites import guards

HEAD = "long f(long *a, unsigned *at, long n, unsigned by, long s) {\n long t = 0;\n"
EACH = "for (long i = 0; i < n; i++)"
PREFETCHED = {
    "a gather": f"{EACH} t += a[at[i]];",
    "a scatter": f"{EACH} a[at[i]] += i;",
    "a hash": f"{EACH} t += a[(at[i] * 2654435761u >> 7) % by];",
    "a walk backwards": "for (long i = n; i-- > 0;) t += a[at[i]];",
    "indices that the loop rewrites": f"{EACH} {{ t += a[at[i] % 64]; at[i * s % n] = t % 64; }}",
}
NOT_PREFETCHED = {
    "a plain walk": f"{EACH} t = t * 3 + a[i];",
    "an early exit": f"{EACH} {{ if (!at[i]) break; t += a[at[i]]; }}",
    "an index that only some iterations read": f"{EACH} if (i % by) t += a[at[i]];",
    "a call": f"void g(void); {EACH} {{ t += a[at[i]]; g(); }}",
    "a division by what is read": f"{EACH} t += a[by / at[i]];",
    "a chain of indices": f"{EACH} t = a[at[t % n]];",
    "a volatile index": f"{EACH} t += a[((volatile unsigned *)at)[i]];",
    "an atomic store": f"{EACH} __atomic_store_n(a, a[at[i]], __ATOMIC_RELEASE);",
}
# The indices end where their pages do, on both sides.
MAIN = """\
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
long f(long *, unsigned *, long, unsigned, long);
void g(void) {}
int main(int argc, char **argv) {
  static long a[1 << 14];
  unsigned *at = (unsigned *)mmap(0, 3 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 1024;
  mprotect(at, 4096, PROT_READ | PROT_WRITE);
  for (int i = 0; i < 1 << 14; i++) a[i] = i % 61, at[i % 1024] = 1 + i * 7 % 59;
  for (int i = 1; i + 2 < argc; i += 3) {
    long n = atoi(argv[i]);
    printf("%ld ", f(a, at, n, atoi(argv[i + 1]), atoi(argv[i + 2])));
    printf("%ld ", f(a, at + 1024 - n, n, atoi(argv[i + 1]), atoi(argv[i + 2])));
  }
  for (int i = 0; i < 1 << 14; i++) a[0] = a[0] % 99991 * 31 + a[i];
  printf("%ld", a[0]);
}
"""
CHANCE = random.Random(0)
INPUTS = [str(CHANCE.choice(each)) for _ in range(60) for each in ((0, 1, 3, 8, 17, 70, 1024), (1, 7, 10), (1, 2, 3))]


class Program:
    def __init__(self, toolchain, build_cache, folder, source):
        self._toolchain, self._cache, self._folder, self._count = toolchain, build_cache, folder, 0
        (folder / "f.c").write_text(source)
        (folder / "main.c").write_text(MAIN)

    def _new_folder(self):
        self._count += 1
        (folder := self._folder / str(self._count)).mkdir()
        return folder

    def _built(self, folder, flags, env=()):
        command = [self._toolchain.clang, "-O3", "-fverify-intermediate-code", "f.c", "main.c", *flags]
        command += ["-o", folder / "out"]
        done = subprocess.run(command, cwd=self._folder, env=os.environ | dict(env), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return folder / "out", done.stderr

    def measured(self, plan):
        """The log's records of f.c, and the program."""
        folder, plugin = self._new_folder(), plugins.measuring_plugin(self._toolchain, self._cache)
        flags = [f"-fpass-plugin={plugin}", timer_library(self._toolchain, self._cache), "-pthread"]
        exe, _ = self._built(folder, flags, plan.write(folder, self._folder))
        return [record for record in read_log(folder) if record.get("unit", "f.c") == "f.c"], exe

    def decided(self, shape, action, *flags, others=()):
        """The remarks and the machine code."""
        parts = Parts(plugins.measuring_plugin(self._toolchain, self._cache, "tuned"), self._folder, {})
        sites = [
            {"name": f"site{number}", "unit": "f.c", "symbol": "f", "shape": shape, "actions": [action]}
            for number, (shape, action) in enumerate([(shape, action), *others])
        ]
        folder = self._new_folder()
        own = Recipe("app", parts, sites=sites).write(folder).flags
        exe, remarks = self._built(folder, [*own, "-Rpass=forkwise", "-Rpass-missed=forkwise", *flags])
        code = subprocess.check_output([self._toolchain.tool("llvm-objdump"), "-d", exe], text=True)
        assert output(exe) == output(self._built(self._new_folder(), [])[0])
        return remarks, code


@pytest.fixture
def program(toolchain, build_cache, tmp_path):
    return lambda body, before="": Program(toolchain, build_cache, tmp_path, f"{before}{HEAD}{body}\nreturn t; }}")


def output(exe, inputs=INPUTS, env=()):
    return subprocess.check_output([exe, *inputs], env=os.environ | dict(env), text=True)


@pytest.mark.parametrize("name", PREFETCHED)
def test_a_prefetch_reads_no_index_that_the_loop_does_not(program, name):
    app = program(PREFETCHED[name])
    (site,), _ = app.measured(Plan("count", actions=["prefetch16"]))
    assert site["actions"] == ["prefetch16"]
    remarks, code = app.decided(site["shape"], "prefetch16")
    assert "applied prefetch16" in remarks
    assert "prefetcht0" in code


@pytest.mark.parametrize("name", NOT_PREFETCHED)
def test_no_prefetch_is_offered_or_made_for(program, name):
    app = program(NOT_PREFETCHED[name])
    (site,), _ = app.measured(Plan("count", actions=["prefetch16"]))
    assert site["actions"] == []
    remarks, code = app.decided(site["shape"], "prefetch16")
    assert "stale" in remarks
    assert "prefetch" not in code.partition("Disassembly")[2]


def usual_values(app, inputs, tmp_path):
    (site,), exe = app.measured(Plan("count", actions=[GUARD]))
    output(exe, inputs, timings.environment(tmp_path / "counts", 0))
    counts = timings.read_timings(tmp_path / "counts").counts.rows_by_key("site", named=True, unique=True)
    return site, guards(site["values"], counts[site["site"]]["entries"], counts)


@pytest.mark.parametrize(
    ("inputs", "usual"),
    [("9 7 1  5 7 2  6 10 3  4 7 4  3 7 5", "7"), ("8 3 1  8 5 2  8 7 3", "8"), ("9 3 2  5 5 2  6 7 2", "2")],
    ids=["divisor", "trip count", "stride"],
)
def test_a_nearly_constant_value_gets_a_guard_and_other_values_keep_their_results(program, tmp_path, inputs, usual):
    app = program(f"{EACH} t = t % 1009 * 3 + at[i] % by + a[i * s];")
    site, (action,) = usual_values(app, inputs.split(), tmp_path)
    assert action.endswith(f"+is{usual}")
    assert f"applied {action}" in app.decided(site["shape"], action)[0]


def test_a_guarded_divisor_leaves_a_copy_without_a_division(program, tmp_path):
    app = program(f"\n{EACH} t = t / 2 + at[i] % by;")
    site, (action,) = usual_values(app, ["5", "7", "1", "9", "7", "1", "3", "7", "1"], tmp_path)
    # The reciprocal of 7.
    assert "0x24924925" in app.decided(site["shape"], action, "-flto", "-fuse-ld=lld")[1]


def test_a_value_on_which_no_time_depends_is_never_tested(program, tmp_path):
    app = program(f"{EACH} t = (t % 1009 * s) ^ (at[i] & by);")
    assert usual_values(app, ["5", "7", "3", "9", "7", "3", "3", "7", "3"], tmp_path)[1] == []


def test_forks_with_prefetches_and_guards_say_what_they_got_and_keep_the_results(program, tmp_path):
    app, actions = program(PREFETCHED["a hash"]), ["default", "prefetch4", "guard1+is7", "guard2+is8"]
    (site,), counting = app.measured(Plan("count"))
    for scope in ("loop", "function"):
        forks, exe = app.measured(Plan(scope, sites={site["site"]: actions}))
        assert all(fork["applied"].startswith(actions[fork["fork"]]) for fork in forks[1:])
        assert output(exe, env=timings.environment(tmp_path / scope, 0)) == output(counting)


def test_a_nest_is_reordered_in_a_version_of_its_function_alone(program):
    app = program("for (long j = 0; j < n % 100; j++) for (long k = 0; k < by; k++) a[k * 128 + j] += k;")
    (site,), _ = app.measured(Plan("count"))
    remarks, code = app.decided(site["shape"], "interchange+avx2")
    assert "applied interchange" in remarks
    assert re.findall(r"<(\w+\.avx2)>:", code) == ["f.avx2"]


STEPS = "".join(f"x = x % {1009 + 2 * step} * {step + 3} + y;" for step in range(40))
MIX = f"long mix(long x, long y) {{ {STEPS} return x; }}"


def test_a_call_is_inlined_in_every_copy_of_its_loop(program):
    app = program(f"{EACH} t = mix(t, at[i] % by);", MIX)
    (site,), _ = app.measured(Plan("count"))
    guarded = site["shape"], "guard1+is7"
    assert len(re.findall(r"call.*<mix>", app.decided(*guarded)[1])) > 1
    assert not re.findall(r"call.*<mix>", app.decided("call 1 of mix", "inline", others=[guarded])[1])


def test_one_call_is_inlined_and_noinline_is_kept(program):
    callees = MIX + "__attribute__((noinline)) long kept(long x) { return x % 77; }"
    app = program("t = mix(n, s); t = mix(t, by); t = kept(t);", callees)
    calls, _ = app.measured(Plan("count calls"))
    assert [call["shape"] for call in calls] == ["call 1 of mix", "call 2 of mix"]
    assert len(re.findall(r"call.*<mix>", app.decided("call 2 of mix", "inline")[1])) == 1
    assert "stale" in app.decided("call 1 of kept", "inline")[0]
