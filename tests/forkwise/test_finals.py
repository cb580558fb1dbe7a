"""The end of a tuning, on programs that report times which follow from their flags."""

import subprocess

import pytest

from tests.tuning import only, program, tune

# Only LTO can inline a function of another file.
_FASTER_WITH_LTO = "void *caller(void);\nif (caller() == __builtin_return_address(0)) nanoseconds /= 2;\n"


def tuned(session, train_share, validate_share):
    """Without PIE, the two workloads take these shares of their time."""
    body = f"#ifndef __PIE__\nnanoseconds *= is_validating ? {validate_share} : {train_share};\n#endif\n"
    manifest = program(session, _FASTER_WITH_LTO + body)
    manifest.with_name("caller.c").write_text("void *caller(void) { return __builtin_return_address(0); }\n")
    manifest.write_text(manifest.read_text().replace("main.c", "*.c"))
    return tune(session, manifest, *only("pie", "lto"), "--without", "lto=thin")


def test_the_result_states_its_gain_over_what_one_would_try_by_hand(session):
    found = tuned(session, 0.8, 0.8)
    gain = found["over_pgo_lto"]
    assert (found["speedup"], gain["speedup"]) == pytest.approx((2.5, 1.25))
    assert (gain["choices"], gain["verdict"]) == ({"lto": "full"}, "faster")


def test_a_winner_of_the_training_workload_gives_way_if_the_usual_build_is_faster(session):
    found = tuned(session, 0.8, 1.25)
    assert [choice["choice"] for choice in found["choices"]] == ["lto"]
    assert (found["speedup"], found["over_pgo_lto"]["speedup"]) == pytest.approx((2, 1))
    assert "-fno-pie" not in (session.folder / "out dir" / "flags").read_text()
    assert session.sql("SELECT DISTINCT unnest(candidate_seconds) AS seconds FROM tunings") == [{"seconds": 0.05}]


def test_a_finalist_that_needs_too_much_memory_is_passed_over_with_a_warning(session):
    body = r"""
  long bytes = 30 << 20;
#ifndef __PIE__
  nanoseconds /= 2;
  bytes *= is_validating ? 3 : 1;
#endif
  volatile char *block = malloc(bytes);
  for (long at = 0; at < bytes; at += 4096) block[at] = 1;
"""
    found = tune(session, program(session, body), *only("pie"), "--max-memory", "150%")
    assert found["winner"] == "baseline"
    (warning,) = found["warnings"]
    assert "passed over" in warning and "--max-memory" in warning


def test_the_best_order_of_the_hot_functions_is_delivered_whatever_the_order_of_the_files(session):
    body = r"""
  int a(int), b(int), c(int), d(int);
  for (int i = 0; i < 200000; i++) nanoseconds += a(i) + b(i) + c(i) + d(i);
  char *volatile places[] = {(char *)c, (char *)a, (char *)d, (char *)b};
  for (int i = 0; i < 4; i++)
    for (int later = i + 1; later < 4; later++) nanoseconds -= 15000000 * (places[i] < places[later]);
"""
    manifest = program(session, body)
    for name in "abcd":
        text = (
            f"volatile int in_{name};\n__attribute__((noinline)) int {name}(int i) {{ in_{name} = i; return 0 * i; }}"
        )
        manifest.with_name(f"{name}.c").write_text(text)
    manifest.write_text(manifest.read_text().replace("main.c", "*.c"))
    found, out = tune(session, manifest, *only("pgo", "layout"), "--without", "pgo=context"), session.folder / "out dir"
    assert "layout" in [choice["choice"] for choice in found["choices"]]
    assert found["over_pgo_lto"]["verdict"] == "faster"
    (confirmed,) = session.sql("SELECT DISTINCT unnest(candidate_seconds) AS seconds FROM tunings")
    sources = sorted(manifest.parent.glob("*.c"))
    for files in (sources, sources[::-1]):
        subprocess.run([out / "cc", *files], cwd=session.folder, check=True)
        subprocess.run(["./a.out", "1"], cwd=session.folder, check=True)
        assert int((session.folder / "times").read_text().split()[1]) == round(1e9 * confirmed["seconds"])
    assert session.json("check", out)["fits"]


def test_a_program_that_lives_in_malloc_is_told_of_the_other_allocator(session):
    body = "for (int i = 0; i < 20000000; i++) { void *volatile block = malloc(24); free(block); }"
    found = tune(session, program(session, body), *only("heap"), budget="0")
    assert any("--allow heap=mimalloc" in warning for warning in found["warnings"])
