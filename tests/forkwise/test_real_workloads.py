"""Tunings of libraries, servers and programs with several workloads."""

import math
import os
import sys
from unittest.mock import patch

import pytest

from benchmarks.tuning.programs import set_up
from compilers.llvm import pgo
from tests.forkwise.test_init import COLD, WORK
from tests.forkwise.test_own_builds import BUSY, described
from tests.tuning import built_by, only, program, tune
from timing.cores import CORES

LOADING = "import ctypes, sys; f = ctypes.CDLL(sys.argv[1]); print(f.work(9000000), 'cost', f.cost())"


def two_workloads(session, body):
    manifest = program(session, body)
    second = '[[run]]\nname = "rare"\ntrain = "{exe} rare"\nvalidate = "{exe} rare"\nregions = "times"\n'
    manifest.write_text(manifest.read_text().replace("[run]", '[[run]]\nname = "usual"') + second)
    return manifest


def test_each_workload_has_its_figures(session):
    body = "\n#ifndef __PIE__\nnanoseconds /= argc > 1 && *argv[1] == 'r' ? 2 : 8;\n#endif\n"
    found = tune(session, two_workloads(session, body), *only("pie"))
    assert found["speedup"] == pytest.approx(4)
    assert {each["name"]: round(each["speedup"], 6) for each in found["workloads"]} == {"usual": 8, "rare": 2}


def test_a_build_that_slows_one_workload_down_loses_to_a_smaller_gain(session):
    body = """
#ifdef __OPTIMIZE_SIZE__
  nanoseconds *= argc > 1 && *argv[1] == 'r' ? 1.2 : 0.1;
#endif
#ifndef __PIE__
  nanoseconds *= 0.9;
#endif
"""
    manifest, others = two_workloads(session, body), ("--without", "level=O2", "--without", "level=Oz")
    found = tune(session, manifest, *only("level", "pie"), *others)
    assert [choice["choice"] for choice in found["choices"]] == ["pie"]
    alone = tune(session, manifest, *only("level"), *others, out="alone")
    assert (alone["winner"], alone["workloads"][1]["speedup"]) == ("baseline", 1)
    assert alone["not_surely_better"]["workloads"][1]["verdict"] == "slower"
    assert "significantly slower on 'rare'" in alone["warnings"][-1]


@pytest.mark.parametrize(("key", "word"), [('exe = "libwork.so"', "{exe}"), ('library = "lib*.so"', "libwork.so")])
def test_a_library_is_tuned_with_any_command(session, key, word):
    (folder := session.folder / "library").mkdir()
    command = "$CC $CFLAGS -fPIC -c *.c && $CC -shared *.o -o libwork.so"
    run = f"{sys.executable} load.py {word}"
    text = f'name = "l"\n[build]\ncommand = "{command}"\n{key}\n[run]\ntrain = "{run}"\nvalidate = "{run}"\n'
    files = {"work.c": WORK, "cold.c": COLD, "load.py": LOADING, "p.toml": text + r"metric = 'cost (\d+)'"}
    for name, contents in files.items():
        (folder / name).write_text(contents)
    found = tune(session, folder / "p.toml", *only("level"))
    assert (found["speedup"], found["rejected"]) == (pytest.approx(2), [])


@pytest.mark.parametrize("stop", ["kill $!", "true"])
def test_a_server_writes_its_profile_when_it_is_stopped(session, toolchain, stop):
    source = BUSY.replace("NAME", "work") + "int pause(void), puts(const char *), fflush(void *);"
    manifest = session.program("server", source + 'int main(void) { work(90000000); puts("up"); fflush(0); pause(); }')
    script = f'["sh", "-c", "mkfifo up; {{exe}} > up & read line < up; {stop}"]'
    manifest.write_text(manifest.read_text().replace('["{exe}"]', script))
    with described(session, manifest) as setup:
        profile = setup.builds.recipe((("pgo", "on"),), whole=True).profile
        assert max(pgo.counts(toolchain.profdata, profile).values()) >= 90000000


def test_a_lean_trial_leaves_cold_functions_unoptimised_and_is_never_delivered(session):
    cold = "int cold(int *x, int n) { int sum = 0; for (int i = 0; i < n; i++) sum += x[i] / 7; return sum; }\n"
    manifest = program(session, "work(9000000); warm(50);")
    source = manifest.with_name("main.c")
    busy = "".join("__attribute__((noinline)) " + BUSY.replace("NAME", name) for name in ("work", "warm"))
    source.write_text(cold + busy + source.read_text())
    with described(session, manifest) as setup:
        setup.builds.is_lean, choices = True, (("lto", "thin"), ("pgo", "on"))
        lean, whole = (setup.builds.build(choices, whole=whole).linked for whole in (False, True))
        assert (lean.is_whole, whole.is_whole) == (False, True)
        assert lean.layout(1) != lean.exe
        lean, whole = (setup.builds.build(choices[1:], whole=whole).linked for whole in (False, True))
        sizes = [linked.build.symbol_sizes("", linked.exe) for linked in (lean, whole)]
        assert sizes[0]["work"] == sizes[1]["work"]
        assert sizes[0]["cold"] != sizes[1]["cold"]


def test_a_build_with_lto_that_only_generates_other_code_keeps_its_objects(session):
    manifest = program(session, "work(9000000);")
    source = manifest.with_name("main.c")
    source.write_text(BUSY.replace("NAME", "work") + source.read_text())
    with described(session, manifest) as setup:
        builds, lto = setup.builds, (("lto", "full"),)
        assert {"align-jumps", "align-functions", "heap"} & builds.relinking_options(lto) == {"align-jumps", "heap"}
        assert not builds.relinking_options(())
        changes = (), (("scheduler", "off"), ("strength", "off")), (("align-functions", "64"),)
        first, relinked, recompiled = (builds.build((*change, *lto), whole=True).linked for change in changes)
        assert relinked.build.object(0).samefile(first.build.object(0))
        assert not recompiled.build.object(0).samefile(first.build.object(0))
        assert relinked.binary == builds.build((*changes[1], *lto), whole=True, logged=True).linked.binary


def test_a_lean_tuning_starts_with_a_whole_build_that_it_could_deliver(session):
    command = "$CC $CFLAGS -c *.c && $CC $CFLAGS $LDFLAGS *.o -o app"
    main = "unsigned work(unsigned); int main(void) { work(90000000); }"
    manifest = built_by(session.program("app", main), command, work_c=WORK, cold_c=COLD)
    with patch.dict(os.environ, session.env), set_up(manifest) as setup:
        setup.builds.is_lean = True
        setup.profile()
        setup.describe()
        assert setup.description.hot_files == ["work.c"]
        assert setup.description.features["files"] == pytest.approx(math.log1p(3))
        assert setup.race.built[setup.usual()].linked.is_whole
        assert dict(setup.usual()).items() >= {("pgo", "on"), ("lto", "full")}


def test_a_helper_behind_a_generated_script_is_the_trials_own(session):
    helper = "int cost(void), printf(const char *, ...); unsigned work(unsigned);"
    helper += 'int main(void) { work(9000000); printf("cost %d", cost()); }'
    command = (
        "$CC $CFLAGS -c *.c && $CC main.o -o app && $CC helper.o work.o cold.o -o helper"
        " && printf '#!/bin/sh\\nexec %s/helper' $PWD > run && chmod +x run"
    )
    manifest = built_by(
        session.program("app", "int main(void) {}", r"metric = 'cost (\d+)'"),
        command,
        helper_c=helper,
        work_c=WORK,
        cold_c=COLD,
    )
    manifest.write_text(manifest.read_text().replace('["{exe}"]', '"./run"'))
    with described(session, manifest) as setup:
        (trial,) = setup.race.build({(("level", "Os"),): "test"})
        setup.race.round([trial])
        assert (trial.is_whole, trial.seconds) == (False, [50])


@pytest.mark.skipif(len(CORES) < 2, reason="it needs a core to spare")
def test_the_next_builds_are_made_while_a_trial_is_timed(session):
    manifest = session.program("app", BUSY.replace("NAME", "work") + "int main(void) { work(30000000); }")
    with described(session, manifest) as setup:
        race, first, second = setup.race, (("level", "O2"),), (("level", "Os"),)
        assert race.can_build_ahead
        race.attempt({first: "test"}, coming=[second])
        with patch.object(race.builds, "build", side_effect=AssertionError("it is built again")):
            race.attempt({second: "test"})
        assert race.is_tried(second)
