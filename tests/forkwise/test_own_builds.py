"""A tuning keeps what the user's own build does, and what it delivers needs nothing of Forkwise's."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

from benchmarks.tuning.programs import set_up
from compilers.cc.builds import Variant
from compilers.cc.wrappers import Additions, script
from compilers.llvm import pgo, system
from tests.tuning import FASTER_WHEN_SMALL, built_by, only, program, tune
from warehouse import locations

SMALL = (("level", "Os"),)
ANNOUNCING = '#include <stdio.h>\n__attribute__((constructor)) static void hello(void) { puts("NAME"); }\n'
BUSY = "unsigned NAME(unsigned n) { volatile unsigned sum = 0; while (n--) sum += n; return sum; }\n"


@contextmanager
def described(session, manifest):
    with patch.dict(os.environ, session.env), set_up(manifest) as setup:
        setup.profile()
        setup.describe()
        yield setup


def readelf(toolchain, *words):
    return subprocess.check_output([toolchain.tool("llvm-readelf"), *words], text=True)


def test_a_program_gets_the_machines_headers_and_libraries_and_no_path_into_the_cache(toolchain, tmp_path):
    (tmp_path / "a.cc").write_text("#include <iostream>\nint main() { std::cout << __GLIBC_MINOR__; }")
    command = [toolchain.clangxx, "a.cc", "-MD", "-MF", "headers", "-o", "a"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert "/usr/include/stdio.h" in (tmp_path / "headers").read_text()
    assert "PATH" not in readelf(toolchain, "-d", tmp_path / "a")
    assert str(locations.cache()) not in subprocess.check_output(["ldd", tmp_path / "a"], text=True)
    assert os.confstr("CS_GNU_LIBC_VERSION").endswith("." + subprocess.check_output(tmp_path / "a", text=True))


def test_a_machine_without_headers_is_told_the_package(tmp_path):
    with patch.object(system, "_ROOT", tmp_path), pytest.raises(Exception, match=r"no system C headers.*libc6-dev"):
        system.drivers(tmp_path)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("-O2 -c a.c", "-Os -all -exe"),
        ("-O2 -O0 -c a.c", "-all -exe"),
        ("@unoptimised", "-all -exe"),
        ("-fPIC -c a.c", "-Os -all"),
        ("a.o -o a", "-Os -all -exe -link -exe-link"),
        ("-shared a.o", "-Os -all -link"),
        ("-r a.o", "-Os -all -exe"),
        ("-x c-header a.h -o a.out", "-Os -all -exe"),
        ("a.h -o a.h.gch", "-Os -all -exe"),
        ("a.h -o other", "-Os -all -exe"),
        ("-O0 a.o -Xlinker -E -Xlinker -O1", "-all -exe -link -exe-link"),
        ("-c src/bare.c", "-all -exe"),
        ("-O2 -c bare.c", "-Os -all -exe"),
        ("-v", "-Os -all -exe"),
        ("-flto a.o", "-Os -all -exe -fuse-ld=lld -link -exe-link"),
        ("-flto -fuse-ld=gold a.o", "-Os -all -exe -link -exe-link"),
    ],
)
def test_the_wrapper_adds_each_flag_only_where_it_belongs(tmp_path, words, expected):
    (tmp_path / "unoptimised").write_text('"-c" "-O0"\r\n"a.c"')
    text = script(
        "echo",
        Additions(
            flags=["-Os", "-all"], link=["-link"], exe_flags=["-exe"], exe_link=["-exe-link"], unoptimised=["bare.c"]
        ),
    )
    printed = subprocess.check_output(["sh", "-c", text, "cc", "-g", *words.split()], cwd=tmp_path, text=True)
    assert [
        word for word in printed.split()[1 + len(words.split()) :] if word[:2] not in ("--", "-W")
    ] == expected.split()


def test_a_build_keeps_its_linker_its_registered_entries_and_a_files_own_level(session, toolchain):
    body = r"""
  extern const int __start_plugins[], __stop_plugins[];
  if (__stop_plugins - __start_plugins != 1) return 3;
"""
    entry = '#ifdef __OPTIMIZE__\n#error\n#endif\n__attribute__((used, section("plugins"))) static const int one = 1;'
    command = "$CC $CFLAGS -O0 -c entry.c && $CC $CFLAGS -c main.c && $CC main.o entry.o -Wl,--gc-sections -o app"
    manifest = built_by(program(session, body + FASTER_WHEN_SMALL), command, entry_c=entry)
    found = tune(session, manifest, *only("level", "lto"), "--without", "lto=thin")
    assert (found["speedup"], found["rejected"], [c["choice"] for c in found["choices"]]) == (2, [], ["level"])
    env = os.environ | {"CC": "cc", "PATH": f"{session.folder / 'out dir'}:{os.environ['PATH']}"}
    subprocess.run(f"{command} && ./app", shell=True, cwd=manifest.parent, env=env, check=True)
    assert "LLD" not in readelf(toolchain, "-p", ".comment", manifest.with_name("app"))


def test_lto_is_dropped_with_its_cause_when_a_script_reads_an_object(session):
    probe = '$CC $CFLAGS -c main.c && { head -c 4 main.o | grep -q ELF || { echo "no ELF object"; exit 1; }; }'
    manifest = built_by(program(session, FASTER_WHEN_SMALL), f"{probe} && $CC main.o -o app")
    for _ in range(2):
        found = tune(session, manifest, *only("level", "lto"))
        assert (found["speedup"], [choice["choice"] for choice in found["choices"]]) == (2, ["level"])
        (warning,) = (warning for warning in found["warnings"] if warning.startswith("lto is left out"))
        assert "no ELF object" in warning


def test_a_choice_that_needs_lld_is_dropped_when_lld_cannot_link(session):
    manifest = built_by(program(session, ""), "$CC $CFLAGS main.c -Wl,--reduce-memory-overheads,--hash-size=31 -o app")
    with described(session, manifest) as setup:
        (trial,) = setup.race.build({(("dead-code", "folded"), *SMALL): "test"})
        assert trial.choices == SMALL
        assert setup.race.space.values["dead-code"] == ["dropped"]
        assert "--hash-size" in setup.race.warnings[-1]
        setup.race.round([trial])
        assert trial.passed


def test_trials_keep_the_link_order_through_an_archive_and_a_deleted_response_file(session):
    names = "first", "second", "third"
    files = {f"{name}_c": (ANNOUNCING + BUSY).replace("NAME", name) for name in names}
    command = (
        "$CC $CFLAGS -c *.c && ar rc libtwo.a second.o third.o && echo main.o first.o -L. -ltwo > list"
        " && $CC @list -o app && rm list"
    )
    body = "unsigned second(unsigned), third(unsigned); second(1); third(9000000);"
    with described(session, built_by(program(session, body), command, **files)) as setup:
        (trial,) = setup.race.build({SMALL: "test"})
        built = setup.race.built[SMALL]
        assert not trial.is_whole
        assert built.linked.layout(1) != built.linked.exe
        for exe in (built.linked.exe, built.linked.layout(1)):
            assert subprocess.check_output(exe, cwd=session.folder, text=True).split()[:3] == list(names)
        assert trial.binary != setup.race.ranking.plain.binary


def test_no_trial_is_lost_to_a_precompiled_header(session):
    command = (
        "$CC $CFLAGS -x c-header all.h -o all.pch && $CC $CFLAGS -include-pch all.pch -c main.c cold.c"
        " && $CC main.o cold.o -o app"
    )
    files = {"all_h": "#include <stdio.h>\n", "cold_c": "int cold(void) { return 1; }"}
    found = tune(
        session, built_by(program(session, FASTER_WHEN_SMALL), command, **files), *only("level", "heap", "pgo")
    )
    assert (found["speedup"], found["rejected"]) == (2, [])


@pytest.mark.parametrize(("ending", "is_profiled"), [("_exit(0)", True), ("kill(getpid(), 9)", False)])
def test_a_forked_workers_counts_are_in_the_profile_or_there_is_none(session, toolchain, ending, is_profiled):
    body = f"int wait(int *), kill(int, int); if (!fork()) {{ work(300000000); {ending}; }} wait(0);"
    manifest = program(session, body)
    source = manifest.with_name("main.c")
    source.write_text("__attribute__((noinline)) " + BUSY.replace("NAME", "work") + source.read_text())
    with described(session, manifest) as setup:
        assert ("pgo" in setup.race.space.values) == is_profiled
        if is_profiled:
            counts = pgo.counts(toolchain.profdata, setup.builds.recipe((("pgo", "on"),), whole=True).profile)
            assert max(counts.values()) >= 300000000
        else:
            assert "almost none of its work" in setup.warnings[-1]


def test_the_timed_program_is_the_one_that_the_folder_builds(session):
    manifest = program(session, FASTER_WHEN_SMALL)
    choices = {entry["choice"]: entry["value"] for entry in tune(session, manifest, *only("level"))["choices"]}
    with described(session, manifest) as setup:
        timed, builder = setup.builds.build(tuple(choices.items()), whole=True).linked, setup.bench.builder
        delivered = builder.build(builder.new_folder(), Variant(tuned=session.folder / "out dir"), None, whole=True)
        assert timed.code_digest() == delivered.code_digest() != builder.plain.code_digest()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("-ffast-math", "-ffast-math"), ("-fopenmp-simd", "a pragma in main.c"), ("-Wno-source-uses-openmp", None)],
)
def test_where_rounding_may_change_the_choices_that_would_change_it_are_left_out(session, flags, cause):
    body = "static float parts[999]; float sum = 0; parts[rand() % 999] = argc;\n#pragma omp simd reduction(+ : sum)\n"
    manifest = program(session, body + "for (int i = 0; i < 999; i++) sum += parts[i]; nanoseconds += sum;")
    manifest.write_text(manifest.read_text().replace("[run]", f'flags = "-O3 {flags}"\n[run]'))
    with described(session, manifest) as setup:
        assert "lto" in setup.race.space.values
        assert bool({"versions", "interleave", "level"} & set(setup.race.space.values)) == (not cause)
        assert [warning.partition(" lets")[0] for warning in setup.warnings] == [cause] * bool(cause)


def test_a_failed_build_shows_the_compilers_error_and_keeps_its_log(session):
    noise = 'for n in 1 2 3 4 5 6 7 8; do echo "cc -Werror=vla -c error$n.c"; done'
    manifest = built_by(program(session, "\n#include <absent.h>\n"), f"{noise}; $CC main.c -o app; {noise}; false")
    message = session.forkwise("tune", manifest, "--out", session.folder / "out", status=1).stderr
    assert "fatal error: 'absent.h' file not found" in message
    assert Path(re.search("log is in (.*)", message)[1]).read_text().count("-Werror=vla") == 16


def test_a_failed_workload_can_be_run_again_and_its_status_can_be_allowed(session):
    manifest = program(session, FASTER_WHEN_SMALL + 'if (access("main.c", R_OK)) return 9;')
    source = manifest.with_name("main.c")
    source.write_text(source.read_text().replace("is_validating);\n}", "is_validating);\n  return 7;\n}"))
    message = session.forkwise("tune", manifest, "--out", session.folder / "out", status=1).stderr
    assert "add `status = 7` under [run]" in message
    assert subprocess.run(re.search("Reproduce it with: (.*)", message)[1], shell=True).returncode == 7
    manifest.write_text(manifest.read_text() + "status = 7\n")
    assert tune(session, manifest, *only("level"))["speedup"] == 2


def test_make_with_the_folders_compiler_builds_at_the_levels_that_were_timed(session, toolchain):
    makefile = (
        "CFLAGS ?= -Os\napp: main.o bare.o\n\t$(CC) $^ -o $@\nbare.o: bare.c\n\t$(CC) -c $<\n"
        "main.o: main.c all.h.pch\n\t$(CC) $(CFLAGS) -include-pch all.h.pch -c $<\n"
        "all.h.pch: all.h\n\t$(CC) $(CFLAGS) $< -o $@\n"
    )
    files = {"Makefile": makefile, "bare_c": "#ifdef __OPTIMIZE__\n#error\n#endif\nint bare;", "all_h": "int shared;\n"}
    manifest = built_by(program(session, "\n#ifdef __OPTIMIZE_SIZE__\nnanoseconds *= 2;\n#endif\n"), "make", **files)
    env = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "CFLAGS"))}
    # What an earlier build left, at another level, must not get into the trials.
    subprocess.run(["make", f"CC={toolchain.clang}"], cwd=manifest.parent, env=env, check=True)
    assert tune(session, manifest, *only("level", "dead-code"), out="out")["rejected"] == []
    subprocess.run(f"make -B CC={session.folder}/out/cc && ./app", shell=True, cwd=manifest.parent, env=env, check=True)
    assert manifest.with_name("times").read_text() == "all\t100000000\n"


def test_a_helper_program_of_the_build_is_run_as_it_was_tuned(session):
    helper = "int main(void) {\n#ifdef __OPTIMIZE_SIZE__\nreturn 1;\n#endif\n}"
    command = "$CC $CFLAGS helper.c -o helper && $CC $CFLAGS main.c -o app"
    manifest = built_by(
        program(session, FASTER_WHEN_SMALL + 'if (system("./helper")) puts("wrong");'), command, helper_c=helper
    )
    found = tune(session, manifest, *only("level"))
    assert found["winner"] == "baseline"
    assert {trial["outcome"] for trial in found["rejected"]} == {"wrong output"}
