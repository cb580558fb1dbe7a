"""Tuning's options, plugin and runtime, in the real clang."""

import itertools
import json
import os
import subprocess
import sys

import pytest

from compilers.cc.builds import Variant
from compilers.cc.rebuilds import Rebuilder
from compilers.llvm import offering, options, plugins
from compilers.llvm.builds import Build
from compilers.llvm.options import OPTIONS
from compilers.llvm.plans import Plan, read_log
from compilers.llvm.recipes import Parts, Recipe
from compilers.options import NATIVE
from compilers.runtime.library import runtime_library
from compilers.timer.memory import Level, plateaus
from compilers.timer.sampler import sampled
from corpus.manifest import load_manifest
from timing import process
from timing.counters import count_children
from timing.tree import Tree

KERNELS = """\
__attribute__((noinline)) void blend(float *restrict to, const float *from, float share, int n) {
  for (int i = 0; i < n; i++) to[i] = to[i] * share + from[i];
}
__attribute__((noinline)) unsigned mix(const unsigned *words, int n) {
  /*EARLIER*/
  unsigned total = 0;
  for (int i = 0; i < n; i++) total = total * 31 + words[i];
  return total;
}
"""
MAIN = """\
#include <stdio.h>
#include <stdlib.h>
void blend(float *restrict, const float *, float, int);
unsigned mix(const unsigned *, int);
static union { float floats[4096]; unsigned words[4096]; } to, from;
int main(int argc, char **argv) {
  unsigned total = 0;
  for (int i = 0; i < 4096; i++) from.floats[i] = 1.0f / (float)(i + argc);
  for (int step = 0; step < 50; step++) blend(to.floats, from.floats, 0.7f, 4096);
  for (int phase = 1; phase < argc; phase++)
    for (int step = 0; step < 30000; step++) total += mix(to.words + step % 7, atoi(argv[phase]));
  printf("%u\\n", total + mix(to.words, 4096));
}
"""
STRICT = ["-O3", "-Wall", "-Werror"]


@pytest.fixture(scope="module")
def parts(toolchain, build_cache):
    return Parts(
        plugins.measuring_plugin(toolchain, build_cache, "tuned"),
        runtime_library(toolchain, build_cache, adapts=True),
        {},
    )


@pytest.fixture
def clang(toolchain, tmp_path):
    (tmp_path / "kernels.c").write_text(KERNELS)
    (tmp_path / "main.c").write_text(MAIN)
    numbers = itertools.count()

    def run(recipe, *words, env=None):
        (folder := tmp_path / str(next(numbers))).mkdir()
        variant = recipe.write(folder) if recipe else Variant()
        linking = ["-fuse-ld=lld", *variant.link_flags, *variant.exe_link_flags]
        added = ["--start-no-unused-arguments", *variant.flags, *variant.exe_flags, *linking]
        command = [toolchain.clang, *STRICT, *added, "--end-no-unused-arguments", *words, "-o", folder / "out"]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | (env or {}), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return folder / "out", done.stderr

    return run


@pytest.fixture
def site(clang, toolchain, build_cache, tmp_path):
    """Makes a decision about the loop of `mix`, named as the measuring plugin names it."""
    env = Plan("count").write(tmp_path, tmp_path)
    clang(None, f"-fpass-plugin={plugins.measuring_plugin(toolchain, build_cache)}", "-g", "-c", "kernels.c", env=env)
    shape = next(record["shape"] for record in read_log(tmp_path) if record["symbol"] == "mix")
    return lambda *actions: {"name": "mix", "unit": "kernels.c", "symbol": "mix", "shape": shape, "actions": actions}


def output(exe, *words, env=None):
    return subprocess.check_output([exe, *words], env=os.environ | (env or {}), text=True)


def test_every_choice_builds_without_a_warning_and_keeps_the_output(clang, toolchain, parts):
    offered = offering.offered(toolchain, [NATIVE, *OPTIONS], STRICT, set())
    assert set(OPTIONS) - set(offered) <= {"floats", "threads", "schedule", "affinity", "versions", "strings"}
    assert all(offered[name].values == OPTIONS[name].values for name in set(offered) - {"level", "tune", "versions"})
    columns = ([s for s in option.values.values() if not (s.models or s.needs_mimalloc)] for option in offered.values())
    recipes = [Recipe("app", parts, list(filter(None, row))) for row in itertools.zip_longest(*columns)]
    recipes += [Recipe("app", parts, passes=passes) for passes in (options.PASSES, ["loop-versioning-licm"])]
    expected = output(clang(None, "main.c", "kernels.c")[0], "9")
    for recipe in recipes:
        exe, printed = clang(recipe, "main.c", "kernels.c")
        assert (output(exe, "9"), printed) == (expected, "")


def test_the_users_own_flags_and_the_opt_ins_narrow_the_space(toolchain):
    offered = offering.offered(toolchain, [], ["-O2", "-fPIC", "-flto=thin"], {"__kmpc_fork_call"})
    assert not {"pie", "lto", "march", "floats", "schedule"} & set(offered)
    assert "affinity" in offered
    assert list(offered["level"].values) == ["O3", "Os", "Oz"]


@pytest.mark.parametrize("more", [[], ["-flto", "-g"]])
@pytest.mark.parametrize("name", ["avx2", "avx512"])
def test_versions_use_new_instructions_and_round_as_before(clang, parts, name, more):
    recipe = Recipe("app", parts, [OPTIONS["versions"].values[name]])
    code = clang(recipe, "-S", "kernels.c")[0].read_text()
    plain, _, new = code.partition(f"blend.{name}:")
    assert "vmulps" in new
    assert "vmulps" not in plain
    assert "vfmadd" not in code
    assert output(clang(recipe, *more, "main.c", "kernels.c")[0]) == output(clang(None, "main.c", "kernels.c")[0])


def test_a_decision_survives_edits_elsewhere_and_a_stale_one_is_ignored(clang, parts, site, tmp_path):
    def remarks():
        recipe = Recipe("app", parts, sites=[site("unroll16")])
        return clang(recipe, "-Rpass=loop-unroll", "-Rpass-missed=forkwise", "-c", tmp_path / "kernels.c")[1]

    assert "by a factor of 16" in remarks()
    earlier = "for (volatile int wait = 0; wait < n; wait++) {}"
    (tmp_path / "kernels.c").write_text("int more(int x) { return x; }\n\n" + KERNELS.replace("/*EARLIER*/", earlier))
    assert "by a factor of 16" in remarks()
    assert "stale" not in remarks()
    (tmp_path / "kernels.c").write_text(KERNELS.replace("* 31 +", "/ 31 ^"))
    assert "by a factor of 16" not in remarks()
    assert "a stale decision about mix is ignored" in remarks()


def test_a_decision_about_a_function_changes_it_alone(clang, parts):
    small = {"name": "f", "unit": "kernels.c", "symbol": "mix", "shape": "", "actions": ["small"]}
    before, after = (clang(r, "-S", "kernels.c")[0].read_text() for r in (None, Recipe("app", parts, sites=[small])))
    (first, second), (tuned_first, tuned_second) = (code.split(".Lfunc_end0:") for code in (before, after))
    assert tuned_first == first
    assert len(tuned_second) < len(second)


def test_a_damaged_file_of_decisions_fails_the_compilation_by_name(toolchain, parts, tmp_path):
    flags = Recipe("app", parts, passes=["gvn"]).write(tmp_path).flags
    (file,) = tmp_path.glob("*.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 2}))
    done = process.run([toolchain.clang, "-O2", *flags, "-c", "-x", "c", "/dev/null", "-o", "/dev/null"])
    assert not done.ok
    assert f"{file}': another format" in done.output


def test_an_adaptive_loop_settles_and_looks_again_when_its_length_changes(clang, parts, site, tmp_path):
    exe, _ = clang(Recipe("app", parts, sites=[site("unroll8", "unroll1", "default")]), "main.c", "kernels.c")
    env = {"FORKWISE_FEEDBACK": str(tmp_path / "feedback")}
    assert output(exe, "2000", "40", env=env) == output(clang(None, "main.c", "kernels.c")[0], "2000", "40")
    lines = [line.split("\t") for line in (tmp_path / "feedback").read_text().splitlines()]
    assert lines[0][:4] == ["forkwise-feedback 1", "app", "mix", "unroll8,unroll1,default"]
    assert (lines[0][5], lines[-1][5]) == ("2000", "40")
    assert len(lines) < 20


@pytest.mark.parametrize("how", ["sources", "command"])
def test_only_hot_files_whose_flags_changed_are_compiled_again(toolchain, build_cache, parts, tmp_path, how):
    (source := tmp_path / "source").mkdir()
    (source / "kernels.c").write_text(KERNELS)
    (source / "main.c").write_text(
        MAIN + "".join(f"int cold{i}(int x) {{ return x / {i + 3}; }}\n" for i in range(900))
    )
    command = "$CC -O3 -c kernels.c main.c && ar rc k.a kernels.o && $CC main.o k.a -o app"
    build = 'sources = ["*.c"]' if how == "sources" else f'command = "{command}"\nexe = "app"'
    (source / "app.toml").write_text(
        f'name = "app"\n[build]\n{build}\n[run]\ntrain = ["{{exe}}"]\nvalidate = ["{{exe}}"]'
    )
    manifest = load_manifest(source / "app.toml")
    builder = Rebuilder(Build(toolchain, build_cache.cores, manifest, Tree(source, source), Variant(), folder=tmp_path))
    builder.focus_on(["kernels.c"])

    def objects():
        return {path.stat().st_ino for path in tmp_path.glob("*/[0-9].o")}

    def made(*settings):
        recipe, folder, before = Recipe("app", parts, settings), builder.new_folder(), objects()
        linked = builder.build(folder, recipe.write(folder), recipe.key, whole=False)
        assert output(linked.layout(2)) == output(builder.plain.layout(2))
        return linked, objects() - before

    small, lto = OPTIONS["level"].values["Oz"], OPTIONS["lto"].values["full"]
    first, compiled = made(small)
    assert (len(compiled), first.is_whole) == (1, False)
    assert first.code_bytes < builder.plain.code_bytes
    relinked, compiled = made(small, OPTIONS["heap"].values["huge"])
    assert not compiled
    assert relinked.binary != first.binary
    assert len(made(small, lto)[1]) == 1


def test_counters_count_the_child_alone_and_leave_out_what_the_machine_lacks():
    events = {"page_faults": (1, 2), "none": (1, 999)}
    touch = "bytearray(b'x') * (64 << 20)"
    idle, busy = (count_children(lambda s=s: process.run([sys.executable, "-c", s]), events) for s in ("", touch))
    if not idle:
        pytest.skip("this machine forbids perf_event_open")
    assert list(busy) == ["page_faults"]
    assert busy["page_faults"] > idle["page_faults"] + 20


def test_samples_tell_the_allocator_from_other_libraries_and_from_the_program(clang, toolchain, build_cache, tmp_path):
    (tmp_path / "busy.c").write_text("""\
#include <stdlib.h>
#include <string.h>
#include <time.h>
static char bytes[64 << 20];
void *volatile block;
int main(int argc, char **argv) {
  while (clock() < CLOCKS_PER_SEC / 3)
    if (*argv[1] == 'l') block = memset(bytes, argc, sizeof bytes);
    else for (int i = 0; i < 99999; i++)
      if (*argv[1] == 'a') free(block = malloc(9999)); else block = 0;
}
""")
    exe, _ = clang(None, "busy.c")
    allocating, calling, own = (
        sampled(toolchain, build_cache, lambda env, how=how: output(exe, how, env=env)) for how in "alo"
    )
    assert allocating.allocator > max(calling.allocator, own.allocator, allocating.libraries)
    assert calling.libraries > max(own.libraries, calling.allocator)
    assert calling.peak_bytes > 64 << 20 > own.peak_bytes


def test_caches_are_the_plateaus_of_latency():
    latencies = [1, 1, 1.1, 1, 2.2, 4, 4.1, 4.3, 9, 14, 15, 16, 50, 90]
    levels = plateaus([Level(1 << index, latency, 100 / latency) for index, latency in enumerate(latencies)])
    assert [(level.size, level.latency_ns) for level in levels] == [(8, 1), (128, 4.1), (2048, 15), (8192, 90)]
