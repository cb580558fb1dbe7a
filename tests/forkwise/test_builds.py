"""The wrappers, in real build systems."""

import json
import os
import subprocess

import pytest

from benchmarks.daily.tools import build_environment
from workflows.wrappers import write_note

KERNEL = "float sum(const float *x, int n) { float s = 0; for (int i = 0; i < n; i++) s += x[i]; return s; }\n"
MAIN = """#include <cstdio>
#include <vector>
extern "C" float sum(const float *, int);
int main(int argc, char **) { std::vector<float> x(100 * argc, 0.5f); std::printf("%g\\n", sum(x.data(), 100 * argc)); }
"""
FILES = {
    "kernel.c": KERNEL,
    "main.cpp": MAIN,
    "stack.S": '.section .note.GNU-stack,"",%progbits\n',
    "plain.mk": "app: main.o kernel.o stack.o\n\t$(CXX) $(CXXFLAGS) $^ -o $@\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(app C CXX ASM)\n"
    "add_library(kernel STATIC kernel.c stack.S)\nadd_executable(app main.cpp)\ntarget_link_libraries(app kernel)\n",
    "meson.build": "project('app', 'c', 'cpp')\nexecutable('app', 'main.cpp', 'kernel.c', 'stack.S')\n",
    "configure.ac": "AC_INIT([app], [1])\nAC_PROG_CC\nAC_PROG_CXX\nAC_CHECK_FUNC([sqrt_missing], [exit 1])\n"
    "AC_CHECK_HEADER([stdio.h], [], [exit 1])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    "Makefile.in": "CC = @CC@\nCXX = @CXX@\nCFLAGS = @CFLAGS@\ninclude plain.mk\n",
}
CHOSEN = "the unroll model chose unroll4"


@pytest.fixture
def shell(session):
    (folder := session.folder / "my project é").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    session.promote("unroll4")
    base = session.env | build_environment() | {"CCACHE_DIR": str(session.folder / "ccache")}

    def run(command, status=0, **env):
        done = subprocess.run(command, shell=True, cwd=folder, env=base | env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.mark.parametrize(
    "command",
    [
        "make -j4 -f plain.mk && ./app",
        "cmake -G Ninja -B out -DCMAKE_C_COMPILER_LAUNCHER=ccache && cmake --build out && out/app",
        "meson setup out -Dwerror=true && meson compile -C out && out/app",
        "autoconf && ./configure && make -j4 && ./app",
    ],
    ids=["make", "cmake", "meson", "autoconf"],
)
def test_a_build_system_builds_with_the_model(shell, command):
    printed = shell(command, CFLAGS="-O2 -Rpass=forkwise", FORKWISE_OPTIONS="--without inline")
    assert CHOSEN in printed
    assert "\n50\n" in printed


def test_the_wrapper_applies_the_shipped_models_with_no_further_flag(session, shell):
    assert session.json("models", "rollback") == {"in_use": "shipped"}
    (session.folder / "my project é" / "product.c").write_text(
        "void product(double *a, const double *b, const double *c, long n) {\n"
        "  for (long i = 0; i < n; i++) for (long j = 0; j < n; j++) for (long k = 0; k < n; k++)\n"
        "    a[i * n + j] += b[i * n + k] * c[k * n + j];\n}\n"
    )
    assert "the nest model chose" in shell("forkwise-cc -O3 -Rpass=forkwise -c product.c")


LINES = ["-O0 -g", "-O1", "-Og", "-Os", "-Oz", "-O2 -g", "-O3 -fsanitize=address,undefined", "-O2 -fsanitize=thread -c"]


def test_every_level_and_sanitizer_builds_without_a_diagnostic(shell):
    for flags in LINES:
        command = f"forkwise-cc -Wall -Wextra -Werror {flags} -c kernel.c"
        linking = f" && forkwise-c++ -Werror {flags} main.cpp kernel.o stack.S -o app && ./app"
        is_linked = not flags.endswith("-c")
        assert shell(command + linking * is_linked, ASAN_OPTIONS="detect_leaks=0") == "50\n" * is_linked


@pytest.mark.parametrize("kind", ["-flto", "-flto=thin", "-flto=thin -ffat-lto-objects"])
def test_the_model_decides_with_each_kind_of_lto(shell, kind):
    flags = f"-O2 -Werror {kind} -Rpass='forkwise|loop-unroll'"
    printed = shell(f"forkwise-cc {flags} -c kernel.c && forkwise-c++ {flags} main.cpp kernel.o -o app && ./app")
    assert CHOSEN in printed
    assert "factor of 4" in printed
    assert "50" in printed.splitlines()


def test_a_fat_object_is_decided_once(shell):
    for kind in ("-flto", "-flto=thin"):
        assert shell(f"forkwise-cc -O2 {kind} -ffat-lto-objects -Rpass=forkwise -c kernel.c").count(CHOSEN) == 1


def test_a_note_is_stale_once_clang_is_replaced_even_by_an_older_file(tmp_path, monkeypatch):
    monkeypatch.setenv("FORKWISE_CACHE", str(tmp_path))
    (clang := tmp_path / "clang").touch()
    write_note(1, [], clang, [])
    command = ["sh", "-c", 'note=$0; . "$note"; is_current', tmp_path / "wrappers" / "1"]
    assert subprocess.run(command).returncode == 0
    os.utime(clang, (1000, 1000))
    assert subprocess.run(command).returncode == 1


def test_the_plain_flags_reach_the_linker_of_thin_lto_and_harm_no_other(shell, toolchain):
    clang = f"'{toolchain.clang}' -O2 -Werror $(forkwise flags) -Rpass=forkwise -shared -fPIC"
    assert CHOSEN not in shell(f"{clang} -flto=thin -c kernel.c -Wno-unused-command-line-argument")
    assert CHOSEN in shell(f"{clang} -flto=thin -fuse-ld=lld kernel.o")
    assert CHOSEN in shell(f"{clang} kernel.c")


def test_ccache_serves_the_same_model_and_never_an_older_one(shell, session):
    command = "ccache forkwise-cc -O2 -Rpass=forkwise -c kernel.c && ccache --print-stats"
    exact = {"CCACHE_COMPILERCHECK": "%compiler% --forkwise-command"}
    shell(command, **exact)
    assert "direct_cache_hit\t1" in shell(command, **exact)
    shell(command)
    session.promote("unroll2")
    assert "chose unroll2" in shell(command)
    assert "chose unroll2" in shell(command, **exact)


def test_the_wrapper_follows_promotions_and_needs_python_only_after_one(shell, session):
    command = "forkwise-cc -O2 -Rpass=forkwise -c kernel.c"
    broken = {"PYTHONHOME": "/nowhere"}
    assert CHOSEN in shell(command)
    assert CHOSEN in shell(command, **broken)
    session.promote("unroll2")
    shell(command, status=1, **broken)
    assert "chose unroll2" in shell(command)
    session.json("models", "rollback")
    assert CHOSEN in shell(command)
    assert "no heuristic called 'speed'" in shell(command, status=1, FORKWISE_OPTIONS="--with speed")


def test_a_plugin_that_lost_its_end_is_built_again(shell, session):
    session.promote("unroll3")
    (plugin,) = (word for word in json.loads(shell("forkwise flags --without inline --json"))["flags"] if ".so" in word)
    os.truncate(plugin.partition("=")[2], 5000)
    shell("forkwise flags")
    assert "chose unroll3" in shell("forkwise-cc -O2 -Rpass=forkwise -c kernel.c")
