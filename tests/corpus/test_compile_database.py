import json
import shlex
import subprocess

import pytest

from benchmarks.daily.tools import build_environment
from corpus.compile_database import read_database
from corpus.errors import ProgramError
from corpus.tree import source_key
from corpus.units import compile_units

DATABASE = 'compile_commands = "../out/compile_commands.json"'
MAIN = "int main(void) { return answer() != 42; }\n"
# Without a guard, so including it twice fails.
HEADER = "static int answer(void) { return 42; }\n"


@pytest.fixture
def database(tmp_path, write):
    def database(commands):
        entries = [{"directory": ".", "file": file, "command": command} for file, command in commands.items()]
        write({"out/compile_commands.json": json.dumps(entries)})
        return tmp_path / "out" / "compile_commands.json"

    return database


@pytest.fixture
def units(program, tmp_path):
    return lambda: compile_units(program(DATABASE), tmp_path / "app")


def assert_runs_with_other_flags(units, toolchain, folder):
    (unit,) = units
    command = [toolchain.clang, *unit.flags, "-Werror", "-Os", "-fno-pie", "-no-pie", unit.source, "-o", folder / "exe"]
    subprocess.run(command, cwd=unit.directory, check=True)
    subprocess.run(folder / "exe", check=True)


@pytest.mark.parametrize(
    "flags",
    [
        "-mllvm -opt-bisect-limit=5",
        "-Xclang -opt-record-format -Xclang yaml",
        "-Xclang -mllvm -Xclang -optimize-regalloc",
        "-object-file-name=a.o -objcmt-migrate-all -object",
        "-Xlinker -M -Xassembler -o -Xarch_host -c -Xanalyzer -MFx",
        "-I -out -D -c -include a.c",
        "-Xclang -main-file-name -Xclang a.c",
        "-DMODE=1 -I -cc1 --output-asm-variant=1",
    ],
)
def test_a_value_or_another_option_is_never_taken_for_one_that_is_dropped(database, flags):
    dropped = "-MD -MFa.d -Xclang -dependency-file -Xclang a.d -Xpreprocessor -MD -Xpreprocessor a.d --output=a.o"
    (entry,) = read_database(database({"a.c": f"cc -oa.o {flags} {dropped} -c a.c -o a.o"}))
    assert entry.flags == tuple(shlex.split(flags))


def test_a_value_sets_neither_the_level_nor_the_language(database, write, units):
    write({"out/a.c": ""})
    database({"a.c": "c++ -Xlinker -O1 -mllvm -x86-asm-syntax=intel -c a.c"})
    assert [(unit.flags[-1], unit.cxx) for unit in units()] == [("-O3", True)]


def test_response_files_are_read_and_a_missing_one_is_named(tmp_path, database, write, units):
    write({"out/a.c": "", "out/a.rsp": "-O2 '-DA=b c'\n@more.rsp -c a.c", "out/more.rsp": "-MD -MF a.d -o a.o -g"})
    database({"a.c": "cc @a.rsp -Xlinker @rpath", "b.f90": "flang @gone.rsp"})
    assert units()[0].flags == ("-O2", "-DA=b c", "-g", "-Xlinker", "@rpath")
    write({"out/more.rsp": "@a.rsp"})
    with pytest.raises(ProgramError, match="includes itself"):
        units()
    (tmp_path / "out/more.rsp").unlink()
    with pytest.raises(ProgramError, match=r"a\.c reads the response file .*more\.rsp, which does not exist"):
        units()


@pytest.mark.parametrize("is_built", [True, False])
def test_cmakes_precompiled_header_is_included_as_text(tmp_path, write, units, program, toolchain, session, is_built):
    lists = "cmake_minimum_required(VERSION 3.20)\nproject(app C)\nadd_executable(app main.c)\n"
    write({"src/CMakeLists.txt": f"{lists}target_precompile_headers(app PRIVATE ../all.h)\n"})
    write({"src/main.c": MAIN, "all.h": HEADER})
    command = "cmake -S src -B out -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON" + " && cmake --build out" * is_built
    env = session.env | build_environment() | {"CC": str(toolchain.clang)}
    subprocess.run(command, shell=True, cwd=tmp_path, env=env, check=True)
    assert "-include-pch" in (tmp_path / "out/compile_commands.json").read_text()
    assert_runs_with_other_flags(units(), toolchain, tmp_path)
    before = source_key(program(DATABASE))
    write({"all.h": HEADER + "int more;"})
    assert source_key(program(DATABASE)) != before


@pytest.mark.parametrize(
    ("output", "use", "is_listed"),
    [
        ("x.pch", "-include-pch x.pch", True),
        ("x.pch", "-include-pch x.pch -include all.h", True),
        ("all.h.pch", "-include-pch all.h.pch -Iinc -DN=42", False),
        ("all.h.pch", "-include all.h -Iinc -DN=42", False),
        ("all.h.gch", "--include=all.h -Iinc -DN=42", False),
    ],
)
def test_a_precompiled_header_is_included_as_text(tmp_path, database, write, units, toolchain, output, use, is_listed):
    write({"out/main.c": MAIN, "out/all.h": "#include <inner.h>\n", "out/inc/inner.h": HEADER.replace("42", "N")})
    making = ["-Iinc", "-DN=42", "-x", "c-header", "-c", "all.h", "-o", output]
    subprocess.run([toolchain.clang, *making], cwd=tmp_path / "out", check=True)
    database({"main.c": f"clang {use} -c main.c"} | ({"all.h": shlex.join(["clang", *making])} if is_listed else {}))
    assert_runs_with_other_flags(units(), toolchain, tmp_path)
