import json

import pytest

from corpus.errors import ProgramError
from corpus.tree import source_key
from corpus.units import Unit, compile_units

DATABASE = 'compile_commands = "compile_commands.json"'


def units_of(manifest):
    return compile_units(manifest, manifest.path.parent)


def test_each_source_gets_the_standard_of_its_own_language(tmp_path, program, write):
    write(dict.fromkeys(["app/src/é b.cpp", "app/src/a.c", "app/src/a.h", "app/src/old/skip.c"], ""))
    manifest = program('sources = ["src/**", "./src/a.c"]\nexclude = "src/old/*"\nflags = "-std=c11 -std=c++17 -O2"')
    assert units_of(manifest) == [
        Unit("src/a.c", tmp_path / "app", ("-std=c11", "-O2"), cxx=False),
        Unit("src/é b.cpp", tmp_path / "app", ("-std=c++17", "-O2"), cxx=True),
    ]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        ('sources = ["*.c", "scr/*.c"]', "'scr/.*' matches no"),
        ('sources = "*.c"\nexclude = "*.c"', "leaves nothing"),
        ('command = "make"\nexe = "app"', "built by a command"),
    ],
)
def test_nothing_to_compile_is_an_error(program, write, build, cause):
    write({"app/a.c": ""})
    with pytest.raises(ProgramError, match=cause):
        units_of(program(build))


def test_a_database_loses_outputs_and_duplicates_but_not_namesakes(tmp_path, program, write):
    one, two = tmp_path / "one", tmp_path / "two"
    entries = [
        {"directory": str(one), "file": "a.c", "arguments": ["clang", "-cc1", "-emit-obj", "a.c"]},
        {"directory": str(one), "file": f"{one}/a.c", "command": "ccache cc -O2 '-DA=b c' -MD -MF a.d -c -o a.o a.c"},
        {"directory": str(one), "file": "a.c", "command": "cc -fPIC -c a.c"},
        {"directory": "../two", "file": "a.c", "arguments": ["g++", "-MMD", "-MTa.o", "-c", "a.c", "-oa.o"]},
    ]
    write({"one/a.c": "", "two/a.c": "", "app/compile_commands.json": json.dumps(entries)})
    assert units_of(program(DATABASE)) == [
        Unit(f"{one}/a.c", one, ("-O2", "-DA=b c"), cxx=False),
        Unit("a.c", two, ("-O3",), cxx=True),
    ]
    assert units_of(program(DATABASE + '\nflags = "-O1"'))[0].flags == ("-O2", "-DA=b c", "-O1")


@pytest.mark.parametrize("name", ["src/a.c", "src/a.h", "include/deep/b.h"])
def test_the_key_covers_a_databases_sources_and_headers(tmp_path, program, write, name):
    entry = {"directory": str(tmp_path / "src"), "file": "a.c", "command": "cc -I../include -c a.c"}
    write({"src/a.c": "", "src/a.h": "", "include/deep/b.h": "", "app/compile_commands.json": json.dumps([entry])})
    manifest = program(DATABASE)
    before = source_key(manifest)
    write({name: "int x;"})
    assert source_key(manifest) != before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[]", "lists no C"),
        ("[", "not valid JSON"),
        ("{}", "not a list"),
        ('[{"file": "a.c"}]', "entry 1 is malformed"),
        ('[{"directory": ".", "file": "gone.c", "command": "cc -c gone.c"}]', "does not exist"),
    ],
)
def test_a_bad_database_is_reported(program, write, text, cause):
    write({"app/compile_commands.json": text})
    with pytest.raises(ProgramError, match=cause):
        units_of(program(DATABASE))
