"""`forkwise init` on a small project in each build system, and what the manifests then tune."""

import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from benchmarks.daily.tools import installed
from tests.forkwise.test_own_builds import described, readelf
from tests.tuning import only, tune

# Its cost follows from its flags, so that no clock decides a test.
WORK = """
int cost(void) {
#ifdef __OPTIMIZE_SIZE__
  return 50;
#endif
  return 100;
}
unsigned work(unsigned n) { volatile unsigned sum = cost() < 0; while (n--) sum += n; return sum; }
"""
MAIN = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int cost(void); unsigned work(unsigned);
int main(int argc, char **argv) {
  printf("sum %u, took %d us\ncost %d\n", work(argc > 1 ? atoi(argv[1]) : 90000000), getpid(), cost());
  if (argc > 2) fputs("result", fopen(argv[2], "w"));
}
"""
COLD = "".join(f"int cold{number}(int x) {{ return x / {number + 3}; }}\n" for number in range(50))
MAKEFILE = "CC = gcc\nCFLAGS ?= -O2\napp: main.o work.o\n\t$(CC) $^ -o $@\n"
CMAKE = """cmake_minimum_required(VERSION 3.13)
project(app C)
add_library(work SHARED work.c cold.c)
set_target_properties(work PROPERTIES VERSION 1.2 SOVERSION 1)
add_executable(app main.c)
target_link_libraries(app work)
"""
MESON = "project('app', 'c')\nexecutable('app', 'main.c', link_with: static_library('work', 'work.c', 'cold.c'))\n"
CONFIGURE = """#!/bin/sh
echo configured >> "$COUNTER"
printf 'app:\\n\\tcd %s && %s %s main.c work.c -o app\\n' "$PWD" "$(which $CC)" "${CFLAGS:--O2}" > Makefile
"""
LIBTOOL = {
    "configure.ac": """AC_INIT([app], [1.2])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
LT_INIT
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
""",
    "Makefile.am": """lib_LTLIBRARIES = libwork.la
libwork_la_SOURCES = work.c cold.c
bin_PROGRAMS = app
app_SOURCES = main.c
app_LDADD = libwork.la
""",
}
MODULE = """
#include <Python.h>
int cost(void); unsigned work(unsigned);
static PyObject *run(PyObject *self, PyObject *n) { return Py_BuildValue("Ii", work(PyLong_AsLong(n)), cost()); }
static PyMethodDef methods[] = {{"run", run, METH_O}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "core", 0, -1, methods};
PyMODINIT_FUNC PyInit_core(void) { return PyModule_Create(&module); }
"""
PYPROJECT = '[build-system]\nrequires = ["%s"]\nbuild-backend = "%s"\n[project]\nname = "fast"\nversion = "1"\n'
PACKAGES = {
    "setuptools": {
        "setup.py": """from setuptools import *
setup(name='fast', packages=['fast'], ext_modules=[Extension('fast.core', ['module.c', 'work.c', 'cold.c'])])
"""
    },
    "meson-python": {
        "pyproject.toml": PYPROJECT % ("meson-python", "mesonpy"),
        "meson.build": """project('fast', 'c')
python = import('python').find_installation(pure: false)
python.install_sources('fast/__init__.py', subdir: 'fast')
python.extension_module('core', 'module.c', 'work.c', 'cold.c', subdir: 'fast', install: true)
""",
    },
    "scikit-build-core": {
        "pyproject.toml": PYPROJECT % ("scikit-build-core", "scikit_build_core.build"),
        "CMakeLists.txt": """cmake_minimum_required(VERSION 3.18)
project(fast C)
find_package(Python COMPONENTS Interpreter Development.Module REQUIRED)
python_add_library(core MODULE module.c work.c cold.c WITH_SOABI)
install(TARGETS core DESTINATION fast)
""",
    },
}
METRIC = ("--metric", r"cost (\d+)")
# Meson is installed beside Python.
TOOLS = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def project(session, files):
    folder = session.folder / "app-1.2"
    for name, text in ({"main.c": MAIN, "work.c": WORK, "cold.c": COLD} | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755 if text.startswith("#!") else 0o644)
    return folder


def started(session, folder, *words, **options):
    before = set(folder.rglob("*"))
    found = session.json("init", folder, *words, **options)
    assert set(folder.rglob("*")) - before <= {folder / "forkwise.toml"}
    return found


def test_a_makefile_keeps_its_flags_and_the_workload_is_completed(session):
    folder = project(session, {"Makefile": MAKEFILE})
    found = started(session, folder, "--run", "./app 9000000 out.txt", "--validate", "app 8000000 out.txt | cat")
    assert (found["works"], found["system"], found["baseline"]["level"]) == (True, "make", "-O2")
    assert re.fullmatch(r"\d+m", found["budget"])
    written = tomllib.loads((folder / "forkwise.toml").read_text())
    assert (written["name"], written["build"]["exe"]) == ("app", "app")
    assert written["run"] == [
        {
            "train": ["{exe}", "9000000", "out.txt"],
            "validate": ["sh", "-c", "{exe} 8000000 out.txt | cat"],
            "ignore": [r"took *[\d.]+ *us\b"],
            "outputs": ["out.txt"],
        }
    ]
    assert "--force" in session.forkwise("init", folder, status=1).stderr


def test_a_command_is_taken_as_it_was_typed_and_files_that_are_not_compared_are_named(session):
    folder = project(session, {"Makefile": MAKEFILE.replace("?= -O2", "= -Wall"), "old.txt": "old", "data/in": ""})
    command = f"for n in 1; do ./app 9000000 {folder}/old.txt; done; echo '; app'; cd data && ../app 1; exit 10"
    found = started(session, folder, "--run", command, "--status", 10)
    assert found["workloads"][0]["train"][2] == command.replace("./app 9", "{exe} 9").replace(str(folder), ".")
    assert ((folder / "old.txt").read_text(), found["baseline"]["level"]) == ("old", "-O3")
    assert any("writes old.txt, which no build is checked on" in line for line in found["advice"])


def test_a_benchmark_is_found_and_an_old_dialect_is_allowed(session):
    makefile = MAKEFILE + "bench: main.o work.o\n\t$(CC) $^ -o $@\n.DEFAULT_GOAL = all\nall: app bench\n"
    folder = project(session, {"Makefile": makefile, "main.c": MAIN.replace("#include <unistd.h>", "")})
    found = started(session, folder)
    assert (found["works"], found["build"]["exe"], found["executables"]) == (True, "bench", ["app", "bench"])


@pytest.mark.parametrize(
    ("files", "words", "cause"),
    [
        ({}, [], "has none of configure"),
        ({"Makefile": MAKEFILE, "work.c": "#include <absent.h>"}, [], "'absent.h' file not found"),
        ({"Makefile": MAKEFILE}, ["--run", "./app 1 && exit 3"], "add `status = 3`"),
        ({"Makefile": MAKEFILE}, ["--run", "ls"], "neither runs nor loads anything"),
        ({"Makefile": MAKEFILE}, ["--run", "./app 1 > /dev/null; echo sum $$"], "add `ignore = 'sum"),
        ({"Makefile": MAKEFILE}, ["--run", "./app 'a"], "cannot be split into words"),
    ],
)
def test_it_says_what_to_fix(session, files, words, cause):
    assert cause in session.forkwise("init", project(session, files), *words, status=1).stderr


def test_a_configured_project_is_set_up_once_and_tuned_over_its_own_flags(session):
    folder, env = project(session, {"configure": CONFIGURE}), {"COUNTER": str(session.folder / "counter")}
    assert started(session, folder, "--run", "./app 9000000", *METRIC, env=env)["system"] == "autoconf"
    words = "tune", folder / "forkwise.toml", "--budget", "10m", "--out", session.folder / "out", *only("level")
    found = session.json(*words, env=env)
    assert (found["speedup"], found["baseline"]) == (pytest.approx(2), {"level": "-O2", "lto": False, "pgo": False})
    assert found["plan"]["trials"] > 0
    assert (session.folder / "counter").read_text() == "configured\n"


@pytest.mark.parametrize(
    ("files", "library"), [({"CMakeLists.txt": CMAKE}, ["_build/libwork.so*"]), ({"meson.build": MESON}, None)]
)
def test_a_trial_compiles_only_the_hot_file_of_a_library(session, files, library):
    folder = project(session, files)
    found = started(session, folder, "--run", "build/app 9000000", *METRIC, env=TOOLS)
    assert (found["build"]["exe"], found["build"].get("library")) == ("_build/app", library)
    assert found["baseline"]["level"] == "-O3"
    # The user may go on to configure the same folder.
    for name in ("CMakeCache.txt", "meson-private/coredata.dat"):
        (folder / "_build" / name).parent.mkdir(exist_ok=True)
        (folder / "_build" / name).write_text("of another tree")
    with described(session, folder / "forkwise.toml") as setup:
        (trial,) = setup.race.build({(("level", "Os"),): "test"})
        setup.race.round([trial])
        assert (trial.is_whole, trial.seconds) == (False, [50])


def test_a_library_behind_libtools_script_is_tuned(session):
    tools = installed("autoconf=2.72", "automake=1.17", "libtool=2.5")
    folder, env = project(session, LIBTOOL), {"PATH": f"{os.environ['PATH']}{os.pathsep}{tools / 'bin'}"}
    assert started(session, folder, "--run", "./app 9000000", *METRIC, env=env)["system"] == "autoconf"
    words = "tune", folder / "forkwise.toml", "--budget", "10m", "--out", session.folder / "out", *only("level")
    found = session.json(*words, env=env)
    assert (found["speedup"], found["rejected"], found["warnings"]) == (pytest.approx(2), [], [])


def test_a_compile_database_keeps_one_main(session):
    folder = project(session, {"test.c": "int main(void) {}"})
    entries = [{"directory": str(folder), "file": f.name, "command": f"cc -O1 -c {f.name}"} for f in folder.glob("*.c")]
    (folder / "compile_commands.json").write_text(json.dumps(entries))
    found = started(session, folder, "--run", "./app 9000000")
    assert (found["works"], found["build"]["exclude"], found["baseline"]["level"]) == (True, ["test.c"], "-O1")


@pytest.mark.parametrize("backend", PACKAGES)
def test_a_python_extension_is_tuned_and_its_wheel_stands_alone(session, toolchain, backend):
    bench = "import fast.core; print('sum %d\\ncost %d' % fast.core.run(9000000))"
    files = {"module.c": MODULE, "fast/__init__.py": "", "bench.py": bench}
    folder = project(session, files | PACKAGES[backend])
    assert started(session, folder, "--run", "python bench.py", *METRIC, env=TOOLS)["system"] == "python"
    found = tune(session, folder / "forkwise.toml", *only("level"), out="out")
    assert (found["speedup"], found["rejected"], found["warnings"]) == (pytest.approx(2), [], [])

    env = os.environ | {"CC": str(session.folder / "out" / "cc")}
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "."], cwd=folder, env=env, check=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(site := session.folder / "site")
    assert subprocess.check_output([sys.executable, "-c", bench], cwd=site, text=True).endswith("cost 50\n")
    assert "forkwise" not in readelf(toolchain, "-d", next(site.rglob("*.so")))
