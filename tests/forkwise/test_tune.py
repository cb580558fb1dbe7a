"""`forkwise tune` on real builds. The programs report times that follow from their flags, so no clock decides."""

import json
import os
import shutil
import signal
import subprocess
import time
from unittest.mock import patch

import pytest

from benchmarks.tuning.programs import set_up
from compilers import conda
from compilers.llvm.tuner import ClangTuner
from corpus.errors import ProgramError
from corpus.manifest import load_manifest
from corpus.tree import source_key
from tests.tuning import FASTER_WITHOUT_PIE, only, program, tune
from warehouse import locations
from workflows.budgets import budget_seconds
from workflows.tuning.clang.forked_builds import ForkedBuilds
from workflows.tuning.clang.forks import Forks
from workflows.tuning.folder import Folder
from workflows.tuning.request import Request, check_fit


def test_the_winner_is_confirmed_explained_rebuilt_by_plain_clang_and_resumed(session):
    manifest = program(session, FASTER_WITHOUT_PIE + "#ifdef __OPTIMIZE_SIZE__\n nanoseconds *= 2;\n#endif\n")
    found = tune(session, manifest, *only("pie", "level", "plt"))
    assert (found["verdict"], found["outputs_match"]) == ("faster", True)
    assert found["ci_low"] == found["speedup"] == found["ci_high"] == pytest.approx(1.25)
    (choice,) = found["choices"]
    assert (choice["choice"], choice["measured"]) == ("pie", True)
    assert choice["contribution"] == pytest.approx(1.25, abs=0.03)

    subprocess.run(
        [found["clang"], f"@{found['flags']}", "main.c", "-o", "../app.exe"], cwd=manifest.parent, check=True
    )
    subprocess.run(["./app.exe"], cwd=session.folder, check=True)
    assert (session.folder / "times").read_text() == "all\t80000000\n"
    assert sorted(path.name for path in manifest.parent.iterdir()) == ["main.c", "program.toml"]

    again = tune(session, manifest, *only("pie", "level", "plt"))
    assert again["resumed_trials"] == found["trials"]
    assert again["choices"][0]["choice"] == "pie"
    assert session.sql("SELECT count(*) AS n FROM trials") == [{"n": found["trials"] + again["trials"]}]
    assert session.sql("SELECT DISTINCT winner, len(candidate_seconds) >= 8 AS n FROM tunings") == [
        {"winner": "tuned", "n": True}
    ]
    assert session.sql("SELECT len(latency_ns) > 0 AS found FROM machines") == [{"found": True}]

    file = session.folder / "knowledge.json"
    exported = session.json("knowledge", "export", file)
    other = {"FORKWISE_HOME": str(session.folder / "other")}
    assert session.json("knowledge", "import", file, env=other) == exported
    assert exported["trials"] == found["trials"] + again["trials"]


def test_builds_that_misbehave_are_recorded_and_never_win(session):
    body = r"""
#if defined(__OPTIMIZE_SIZE__) || (defined(__ASSOCIATIVE_MATH__) || defined(__NO_MATH_ERRNO__)) && !defined(__PIE__)
  abort();
#elif defined(__ASSOCIATIVE_MATH__) || defined(__NO_MATH_ERRNO__)
  pause();
#elif !defined(__PIE__)
  nanoseconds /= 2;
  if (is_validating) puts("wrong");
#endif
"""
    found = tune(session, program(session, body), "--reorder-floats", *only("pie", "level", "floats"))
    assert {trial["outcome"] for trial in found["rejected"]} == {"crashed", "hung", "wrong output"}
    assert (found["winner"], found["verdict"], found["speedup"]) == ("baseline", "no difference", 1)
    assert "pie" not in (session.folder / "out dir" / "flags").read_text()
    assert len(session.sql("SELECT cause FROM trials WHERE outcome != 'passed'")) == len(found["rejected"])


def test_an_interrupt_gives_the_best_so_far(session):
    manifest = program(session, FASTER_WITHOUT_PIE)
    words = ["tune", manifest, "--budget", "1h", "--out", session.folder / "out", "--json", "--without", "models"]
    words += ["--allow", "pie"]
    with subprocess.Popen(session.command(*words), env=session.env, stdout=subprocess.PIPE, text=True) as call:
        try:
            while call.poll() is None:
                trials = session.tables.read("trials") if session.home.exists() else None
                if trials is not None and (trials["speedup"] > 1.2).any():
                    break
                time.sleep(0.5)
            call.send_signal(signal.SIGINT)
            found = json.loads(call.communicate(timeout=300)[0])
        finally:
            call.kill()
    assert (call.returncode, found["interrupted"], found["verdict"]) == (0, True, "faster")
    assert "-fno-pie" in (session.folder / "out" / "flags").read_text()


def test_a_makefile_is_tuned_for_size_and_its_wrappers_rebuild_it(session, toolchain):
    folder = session.corpus / "sums"
    (folder / "Makefile").write_text("sums: sums.o\n\t$(CC) sums.o -o sums\n")
    text = (folder / "program.toml").read_text()
    (folder / "program.toml").write_text(text.replace('sources = ["*.c"]', 'command = "make"\nexe = "sums"'))
    words = ["tune", folder / "program.toml", "--out", folder / "tuned", *only("level", "dead-code")]
    found = session.json(*words, "--objective", "size", "--budget", "10m")
    assert found["code_size"] < 0.7
    shutil.copytree(folder, copy := session.folder / "copy")
    subprocess.run(["make", f"CC={folder / 'tuned' / 'cc'}"], cwd=copy, check=True)
    sizes = subprocess.check_output([toolchain.tool("llvm-size"), "-A", copy / "sums"], text=True)
    assert int(sizes.split(".text")[1].split()[0]) == pytest.approx(found["code_bytes"], abs=48)
    failed = session.forkwise(*words, "--objective", "size", "--budget", "10m", "--max-size", "10", status=1)
    assert "no build under --max-size, 10 bytes" in failed.stderr
    assert json.loads((folder / "tuned" / "result.json").read_text())["code_bytes"] == found["code_bytes"]


def test_a_tuning_for_size_searches_the_inlining_decisions_and_its_folder_repeats_them(session, toolchain):
    helper = 'static void show(int n) { printf("%d ", n), printf("%d ", n / 7), printf("%d ", n % 13), puts("."); }\n'
    manifest = program(session, "".join(f"show(argc + {n});" for n in range(9)))
    (source := manifest.with_name("main.c")).write_text(source.read_text().replace("int main", helper + "int main"))
    found = tune(session, manifest, *only("calls"), "--objective", "size", out="out")
    assert [choice["choice"] for choice in found["choices"]] == ["calls"]
    assert found["code_size"] < 0.7
    moved = (session.folder / "out").rename(session.folder / "moved")
    assert [path.read_text() for path in moved.glob("decisions-*.txt")] == ["-show\n"]
    subprocess.run([moved / "cc", source, "-o", moved / "app"], check=True)
    assert "show" in subprocess.check_output([toolchain.tool("llvm-nm"), moved / "app"], text=True).split()
    session.env["FORKWISE_HOME"] = str(session.folder / "another home")
    (moved / "app").unlink()
    again = tune(session, manifest, *only("calls"), "--objective", "size", budget="0", out="moved")
    assert again["choices"][0]["value"] == found["choices"][0]["value"]


def test_cmakes_shared_library_is_tuned_under_a_size_cap_and_the_result_outlasts_a_weaker_call(session):
    body = r"""
  long cost(int validating);
  nanoseconds = cost(is_validating && !access("SPOILER", F_OK));
"""
    spoiler = session.folder / "spoiler"
    manifest = program(session, body.replace("SPOILER", str(spoiler)))
    manifest.with_name("cost.c").write_text(
        "long cost(int spoilt) {\n#ifdef __OPTIMIZE_SIZE__\nif (!spoilt) return 50000000;\n#endif\nreturn 100000000; }"
    )
    manifest.with_name("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(app C)\nadd_library(cost SHARED cost.c)\n"
        "add_executable(app main.c)\ntarget_link_libraries(app cost)\n"
    )
    conda.install(tools := locations.cache() / "toolchains" / "cmake-3.31", ["cmake=3.31"], locations.cache())
    run = "env LD_LIBRARY_PATH=build {exe}"
    manifest.write_text(
        f'name = "app"\n[build]\ncommand = "{tools}/bin/cmake -B build && make -C build"\nexe = "build/app"\n'
        f'[run]\ntrain = "{run}"\nvalidate = "{run} 1"\nregions = "times"\n'
    )
    found = tune(session, manifest, "--max-size", "105%", *only("level"))
    assert (found["speedup"], found["choices"][0]["choice"]) == (2, "level")
    assert found["code_size"] <= 1.05
    spoiler.touch()
    # As if the first call had needed more pairs than the second will have.
    stored = session.folder / "out dir" / "result.json"
    stored.write_text(json.dumps(json.loads(stored.read_text()) | {"pairs": 99}))
    again = tune(session, manifest, *only("level"), budget="0")
    assert (again["winner"], again["speedup"], again["kept"]) == ("baseline", 1, found["tuning"])
    assert "keeps its earlier flags" in again["warnings"][-1]
    assert json.loads((session.folder / "out dir" / "result.json").read_text())["speedup"] == 2


def test_a_build_in_the_folder_does_not_make_it_part_of_the_program(session):
    manifest = program(session, "")
    before = source_key(load_manifest(manifest))
    Folder(manifest.parent / "tuned").claim()
    (manifest.parent / "tuned" / "app").touch()
    Folder(manifest.parent / "tuned").claim()
    assert source_key(load_manifest(manifest)) == before


def test_openmp_programs_get_their_schedule_tuned(session):
    body = r"""
#pragma omp parallel for schedule(runtime) reduction(+ : argc)
  for (int i = 0; i < 100; i++) argc += i;
  const char *schedule = getenv("OMP_SCHEDULE");
  if (schedule && schedule[0] == 'g') nanoseconds /= 2;
"""
    manifest = program(session, body)
    manifest.write_text(manifest.read_text().replace("[run]", 'flags = ["-O2", "-fopenmp"]\n[run]'))
    found = tune(session, manifest, *only("schedule"))
    assert found["environment"] == {"OMP_SCHEDULE": "guided"}
    assert (session.folder / "out dir" / "environment").read_text() == "export OMP_SCHEDULE=guided\n"


def test_without_a_budget_one_build_is_predicted_and_stale_decisions_are_counted(session):
    manifest, out = session.corpus / "sums" / "program.toml", session.folder / "out"
    manifest.write_text(manifest.read_text().replace("3000", "30000").replace("1000", "20000"))
    out.mkdir()
    choices = [{"choice": "sums.c|gone|12345678-0|sums.c:9", "value": "unroll4"}]
    choices.append({"choice": "sums.c|scan||sums.c:16", "value": "small"})
    (out / "result.json").write_text(json.dumps({"format": 1, "program": "sums", "choices": choices}))
    found = session.json("tune", manifest, "--out", out)
    assert (found["stale_decisions"], found["outputs_match"]) == (1, True)
    assert found["counters"] in ("hardware", "instrumented")
    assert 1 < len(set(found["similar_programs"])) == len(found["similar_programs"]) <= 6
    assert len(session.sql("FROM trials WHERE strategy = 'predicted' AND speedup IS NOT NULL")) == 1
    assert session.sql("SELECT (features ->> 'dynamic_loads')::DOUBLE > 0.1 AS found FROM characterisations")[0][
        "found"
    ]


def test_a_gain_on_train_alone_gives_the_baseline_at_the_level_that_its_database_was_given(session):
    manifest = program(session, f"if (!is_validating) {{{FASTER_WITHOUT_PIE}}}\n#ifndef __OPTIMIZE__\n#error\n#endif\n")
    entry = {"directory": str(manifest.parent), "file": "main.c", "command": "cc -c main.c"}
    (manifest.parent / "commands.json").write_text(json.dumps([entry]))
    manifest.write_text(manifest.read_text().replace('sources = ["main.c"]', 'compile_commands = "commands.json"'))
    found = tune(session, manifest, *only("pie"))
    assert (found["winner"], found["choices"]) == ("baseline", [])
    assert found["not_surely_better"]["verdict"] == "no difference"
    subprocess.run([found["clang"], f"@{found['flags']}", "app/main.c"], cwd=session.folder, check=True)


def test_a_loop_that_chooses_as_it_runs_feeds_the_next_tuning(session):
    body = r"""
  int adapts(void);
  if (adapts()) nanoseconds /= 2;
  for (int step = 0; step < 20000; step++) words[step & 7] += mix(399 + argc);
"""
    manifest = program(session, body)
    loop = "unsigned total = 0; for (int i = 0; i < n; i++) total = total * 31 + words[i]; return total;"
    probe = "void forkwise_adapt_end(void) __attribute__((weak));\nint adapts(void) { return !!forkwise_adapt_end; }\n"
    manifest.with_name("probe.c").write_text(probe)
    manifest.write_text(manifest.read_text().replace("main.c", "*.c"))
    source = manifest.with_name("main.c")
    source.write_text(
        f"unsigned words[999];\n__attribute__((noinline)) unsigned mix(int n) {{ {loop} }}{source.read_text()}"
    )
    with patch.dict(os.environ, session.env), set_up(manifest) as setup:
        builds = setup.builds
        (site,) = Forks(ForkedBuilds(setup.bench, builds.recipe((), whole=True))).adaptable()
    (feedback := session.folder / "feedback").write_text(
        f"forkwise-feedback 1\tapp\t{site.name}\tunroll8\t0\t400\t1100\t1-1\n"
    )
    assert session.json("knowledge", "import", feedback)["feedback"] == 1
    found = tune(session, manifest, "--adapt", *only("forks"))
    (actions,) = (choice["value"].split(",") for choice in found["choices"] if choice["choice"] == site.name)
    assert (actions[0], actions[-1], found["speedup"]) == ("unroll8", "default", 2)
    subprocess.run([found["clang"], f"@{found['flags']}", source, "app/probe.c"], cwd=session.folder, check=True)
    subprocess.run(["./a.out"], cwd=session.folder, env={"FORKWISE_FEEDBACK": feedback}, check=True)
    assert session.json("knowledge", "import", feedback)["feedback"] >= 1


def test_a_short_workload_or_a_foreign_file_gets_a_message(session):
    manifest = session.program("short", "int main(void) { return 0; }")
    failed = session.forkwise("tune", manifest, "--budget", "5m", "--out", session.folder / "out", status=1)
    assert "train is too short to judge" in failed.stderr
    (manifest.parent / "flags").write_text("mine")
    assert "not from a tuning" in session.forkwise("tune", manifest, "--out", manifest.parent, status=1).stderr
    assert sorted(path.name for path in manifest.parent.iterdir()) == ["flags", "main.c", "program.toml"]


def test_a_noisy_workload_gets_advice_and_a_build_without_its_regions_is_rejected(session):
    body = r"""
  FILE *runs = fopen("RUNS", "a");
  fputc('.', runs);
  nanoseconds <<= ftell(runs) % 3;
#ifdef __OPTIMIZE_SIZE__
  return !printf("done 0\n");
#endif
"""
    with (
        patch.dict(os.environ, session.env),
        set_up(program(session, body.replace("RUNS", str(session.folder / "runs")))) as setup,
    ):
        assert "train is too noisy to judge" in setup.warnings[0]
        setup.race.attempt({(small := (("level", "Os"),)): "test"})
        assert setup.race.journal.trials[small].outcome == "wrong output"


def test_the_list_shows_what_is_opt_in_and_takes_the_names_of_withdrawn_choices(session):
    withdrawn = [word for name in ("threading=states", "flatten-cfg", "loop-flatten") for word in ("--without", name)]
    rows = {row["choice"]: row for row in session.json("tune", "--list", "--without", "plt", *withdrawn)}
    assert {name for name in rows if not rows[name]["on"]} == {"march", "floats", "pie", "align-branches"}
    assert "plt" not in rows
    assert (rows["selects"]["values"], rows["threading"]["values"]) == (["moves"], ["more"])
    assert not {"flatten-cfg", "loop-flatten"} & set(rows["passes"]["values"])
    rows = {row["choice"]: row for row in session.json("tune", "--list", "--portable", "--allow", "selects=branches")}
    assert rows["selects"]["values"] == ["branches"]
    assert not {"versions", "heap", "passes", "forks", "models"} & set(rows)


def test_budgets_and_caps_are_read_as_people_write_them(tmp_path):
    assert [budget_seconds(text) for text in ("90", "90s", "1.5m", "1h 30min", "0")] == [90, 90, 90, 5400, 0]
    caps = [Request(tmp_path, tmp_path, max_size=text).goal(1000).cap for text in ("110%", "1.5x", "2k", "900")]
    assert caps == [1100, 1500, 2048, 900]
    wrong = [{"budget": text} for text in ("", "-5m", "5 days", "nan", "9" * 400)]
    wrong += [{"max_size": "1.1"}, {"objective": "speed"}, {"without": ["ltos"]}, {"adapt": True}, {"knowledge": "x"}]
    wrong += [{"allow": ["lto"]}, {"max_memory": "2g"}]
    for settings in wrong:
        with pytest.raises(ProgramError, match=f"--{next(iter(settings)).replace('_', '-')}"):
            check_fit(Request(tmp_path, tmp_path, **settings), [ClangTuner])
