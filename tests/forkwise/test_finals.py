"""The end of a tuning, on programs that report times which follow from their flags."""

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
