"""`init`, `tune` and `check` with the system's GCC. The programs report times that follow from their flags."""

import os
import re
import shutil
import subprocess
from unittest.mock import patch

import pytest

from benchmarks.tuning.programs import set_up_any
from compilers import conda
from compilers.gcc import options
from compilers.gcc.tuner import GccTuner
from tests.compilers.test_choices import MASK, MASK_USERS
from tests.tuning import FASTER_WITHOUT_PIE, only, program, tune
from warehouse import locations

# GCC moves code that a profile never saw into a part of its own. The static function's counts are the fragile ones.
WORK = r"""
#include <stdio.h>
static __attribute__((noinline)) unsigned mix(unsigned n) {
  unsigned sum = 0;
  for (unsigned i = 0; i < n; i++) {
    if (sum == 12345 + WIDTH) fprintf(stderr, "rare %u in %s\n", i, __FILE__);
    sum = sum * 31 + i;
  }
  return sum;
}
unsigned NAME(unsigned n) { return mix(n * WIDTH); }
"""
CMAKE = """\
cmake_minimum_required(VERSION 3.20)
project(app C)
include_directories(include)
foreach(width 1 2)
  add_library(work${width} STATIC src/work.c)
  target_compile_definitions(work${width} PRIVATE WIDTH=${width} NAME=work${width})
endforeach()
add_executable(app main.c)
target_link_libraries(app work1 work2)
"""
CALLS = r"""
  unsigned work1(unsigned), work2(unsigned);
  printf("%u %s\n", work1(2000000 + argc) + work2(3000000), strrchr(__FILE__, '/'));
"""


def with_compiler(manifest, name):
    manifest.write_text(manifest.read_text().replace("[build]", f'[build]\ncompiler = "{name}"'))
    return manifest


def without_clang(session):
    return {"FORKWISE_LLVM": str(session.folder / "no clang")}


def code(exe):
    listing = subprocess.check_output(["objdump", "-d", "--no-addresses", "--no-show-raw-insn", exe], text=True)
    return re.sub(r"0x[0-9a-f]+\(%rip\).*", "", listing.partition("Disassembly")[2])


def test_a_makefile_goes_from_init_to_a_checked_folder_without_clang(session):
    manifest, env = program(session, FASTER_WITHOUT_PIE), without_clang(session)
    (folder := manifest.parent).joinpath("Makefile").write_text("app: main.c\n\t$(CC) -O2 main.c -o app\n")
    manifest.unlink()
    run = ["--run", "./app && cut -f2 times", "--validate", "./app 1 && cut -f2 times", "--metric", r"^(\d+)$"]
    started = session.json("init", folder, "--compiler", "gcc", *run, env=env)
    assert (started["build"]["compiler"], started["baseline"]["level"]) == ("gcc", "-O2")
    (manifest := folder / "forkwise.toml").write_text(re.sub("outputs.*", "", manifest.read_text()))

    out = folder / "tuned"
    found = session.json("tune", manifest, "--budget", "10m", "--out", out, *only("pie", of=GccTuner), env=env)
    assert (found["compiler"], found["speedup"], found["choices"][0]["choice"]) == ("gcc", pytest.approx(1.25), "pie")
    assert session.sql("SELECT DISTINCT toolchain[:4] AS name FROM trials") == [{"name": "gcc "}]
    assert session.json("check", out, env=env)["outputs_match"]
    subprocess.run(["make", f"CC={out / 'cc'}"], cwd=folder, check=True)
    subprocess.run(["./app"], cwd=folder, check=True)
    assert (folder / "times").read_text() == "all\t80000000\n"

    assert "only `forkwise tune` and `check`" in session.forkwise("audit", manifest, status=1).stderr
    missing = session.forkwise("tune", manifest, "--out", out, env={"FORKWISE_GCC": "gcc-3"}, status=1)
    assert "gcc-3 is not found. Install GCC 12 or later" in missing.stderr


def test_a_profile_and_a_files_own_flags_survive_a_moved_tree_and_another_build_folder(session):
    conda.install(tools := locations.cache() / "toolchains" / "cmake-3.31", ["cmake=3.31"], locations.cache())
    cmake = tools / "bin" / "cmake"
    manifest = program(session, CALLS)
    folder, source = manifest.parent, manifest.with_name("main.c")
    source.write_text(f"#include <string.h>\n{source.read_text()}")
    for name, text in {"CMakeLists.txt": CMAKE, "include/work.h": WORK, "src/work.c": '#include "work.h"\n'}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    build = f'setup = "{cmake} -B _build -DCMAKE_BUILD_TYPE=Release"\ncommand = "make -C _build"\nexe = "_build/app"'
    with_compiler(manifest, "gcc").write_text(manifest.read_text().replace('sources = ["main.c"]', build))
    (out := folder / "tuned").mkdir()
    with patch.dict(os.environ, session.env), set_up_any(manifest) as setup:
        setup.profile()
        setup.describe()
        assert (setup.description.hot_files, setup.warnings) == (["src/work.c"], [])
        local = {"align-loops in src/work.c": "64"}
        choices = setup.race.space.of({"pgo": "strict", "heap": "keep"} | local)
        tuned, trial = (setup.builds.build(choices, whole=whole) for whole in (True, False))
        assert not trial.is_whole
        assert code(trial.exe).count("<mix.cold>:") == 2
        expected = code(tuned.exe)
        assert expected != code(setup.builds.build(setup.race.space.changed(choices, *local, None), whole=True).exe)
        for name, text in setup.builds.deliver(tuned, out).texts.items():
            (out / name).write_text(text)
            (out / name).chmod(0o755)
        stored = next(out.glob("profile-*"))
        assert setup.builds.profile_share(stored, dict(choices), 2) == 1
    moved = shutil.move(folder, session.folder / "moved, far")
    elsewhere, env = session.folder / "out" / "of" / "tree", os.environ | {"CC": str(moved / "tuned" / "cc")}
    subprocess.run([cmake, "-S", moved, "-B", elsewhere, "-DCMAKE_BUILD_TYPE=Release"], env=env, check=True)
    subprocess.run(["make", "-C", elsewhere], check=True)
    assert code(elsewhere / "app") == expected
    # The build still knows what each object depends on.
    (moved / "include" / "work.h").write_text("#error edited")
    assert subprocess.run(["make", "-C", elsewhere], capture_output=True).returncode


def test_no_choice_spoils_the_profile_or_branches_on_a_mask(session):
    manifest = with_compiler(session.program("mask", MASK_USERS.replace("400", "20000")), "gcc")
    manifest.with_name("mask.c").write_text(MASK)
    manifest.write_text(manifest.read_text().replace("main.c", "*.c"))
    with patch.dict(os.environ, session.env), set_up_any(manifest) as setup:
        offered, usual = setup.builds.offered, dict(setup.usual())
        assert set(options.OPTIONS) - set(offered) <= {
            "strings",
            "pie",
            "march",
            "floats",
            "threads",
            "schedule",
            "affinity",
        }
        shared = {n: list(o.values) for n, o in offered.items() if not any(s.own_profile for s in o.values.values())}
        for place in (0, -1):
            built = setup.builds.build(
                setup.race.space.of({n: v[place] for n, v in shared.items()} | usual), whole=True
            )
            variant = built.linked.build.variant
            strict = [*variant.flags, "-Werror=coverage-mismatch", "-Werror=missing-profile", "-c", "main.c"]
            root, env = built.linked.build.tree.root, os.environ | variant.env
            subprocess.run(["gcc", "-O3", *strict, "-o", os.devnull], cwd=root, env=env, check=True)
            assert not re.search(r"cmp\w* +\$0x5ec2e7,.*\n\s+jn?e ", code(built.exe))
            assert "$0x5ec2e7" in code(built.exe)


@pytest.mark.parametrize("better", ["gcc", "clang"])
def test_with_any_the_better_compiler_is_measured_against_gccs_build(session, better):
    is_better = "ifdef" if better == "clang" else "ifndef"
    body = f"#ifndef __PIE__\n#{is_better} __clang__\nnanoseconds /= 4;\n#endif\n#endif\n"
    manifest = with_compiler(program(session, f"{body}#{is_better} __clang__\nnanoseconds /= 2;\n#endif\n"), "any")
    found = tune(session, manifest, *only("pie"), *only("pie", of=GccTuner))
    assert (found["compiler"], found["speedup"]) == (better, pytest.approx(8 if better == "clang" else 4))
    assert found["contest"] == {"gcc": 1, "clang": pytest.approx(2 if better == "clang" else 0.5)}
    if better == "clang":
        assert session.json("check", session.folder / "out dir", "--time")["timing"]["speedup"] == pytest.approx(8)
