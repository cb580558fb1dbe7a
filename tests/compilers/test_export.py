import re
import subprocess
from functools import cache

import numpy as np
import pytest

from compilers.export import ExportError, check_equal, check_equal_in_java, probe_rows, to_c, to_java
from learning.models import Examples, Settings, available_kinds, fit

NETWORK = pytest.param("network", marks=pytest.mark.skipif("network" not in available_kinds(), reason="no PyTorch"))
each_kind = pytest.mark.parametrize("kind", ["trees", NETWORK])


@cache
def trained(kind, task="regression", rows=400):
    """A model with a filtered feature, missing values and an abstaining output, and its training rows."""
    rng = np.random.default_rng(0)
    normal = rng.normal(size=(rows, 6))
    features = np.round(np.sinh(3 * normal), 1).astype(np.float32)
    features[:, 0] = 0
    features[rng.random(rows) < 0.2, 2] = np.nan
    signal = normal[:, 1:4] + normal[:, 2:5] * normal[:, 3:6] + np.isnan(features[:, 2:3])
    targets = (signal > 0.5 if task == "classification" else signal).astype(np.float32)
    targets[:, 1] = np.nan
    examples = Examples(features, list("abcdef"), targets, np.ones_like(targets), task)
    return fit(kind, examples, 0, Settings(trees=20, width=32, blocks=2, epochs=8)), features


def check(model, features, exported, clang):
    rows = probe_rows(model.portable(), features, seed=0)
    return check_equal(to_c(exported, "predict"), "predict", model.portable(), rows, model.predict(rows), clang)


@each_kind
@pytest.mark.parametrize(("task", "rows"), [("regression", 400), ("classification", 400), ("classification", 2)])
def test_compiled_c_equals_the_library(kind, task, rows, toolchain):
    model, features = trained(kind, task, rows)
    result = check(model, features, model.portable(), toolchain.clang)
    assert result.passed
    assert result.rows > rows
    assert result.largest_difference <= result.tolerance == (0 if kind == "trees" else 1e-4)


@each_kind
def test_compiled_java_equals_the_library_and_another_model_does_not(kind, graal):
    model, features = trained(kind)
    rows = probe_rows(model.portable(), features, seed=0)

    def check_java(exported):
        source = to_java(exported.portable(), "Gain")
        return check_equal_in_java(source, "Gain", model.portable(), rows, model.predict(rows), graal.home)

    result = check_java(model)
    assert result.passed
    assert result.largest_difference <= result.tolerance == (0 if kind == "trees" else 1e-4)
    assert not check_java(trained(kind, "classification")[0]).passed


@pytest.mark.parametrize("kind", [NETWORK])
def test_networks_agree_on_nan_and_infinity(kind, toolchain):
    model, _ = trained(kind)
    rows = np.repeat(np.float32([[np.nan], [np.inf], [-np.inf]]), 6, axis=1)
    assert check(model, rows, model.portable(), toolchain.clang).passed


@pytest.mark.parametrize("direction", [-np.inf, np.inf])
def test_a_deep_threshold_moved_by_one_ulp_fails(direction, toolchain):
    model, features = trained("trees")
    tampered = model.portable()
    tree = tampered["forests"][0][0]
    node = np.flatnonzero(tree["right"])[-1]
    tree["value"][node] = float(np.nextafter(np.float32(tree["value"][node]), np.float32(direction)))
    assert not check(model, features[:1], tampered, toolchain.clang).passed


def test_a_flipped_direction_for_missing_values_fails(toolchain):
    model, features = trained("trees")
    tampered = model.portable()
    tampered["forests"][0][0]["missing_left"][0] ^= 1
    assert not check(model, features, tampered, toolchain.clang).passed


@pytest.mark.parametrize("kind", [NETWORK])
def test_a_tampered_weight_fails(kind, toolchain):
    model, features = trained(kind)
    tampered = model.portable()
    tampered["members"][2]["blocks"][1]["first"]["weights"][5] += 0.1
    result = check(model, features, tampered, toolchain.clang)
    assert not result.passed
    assert result.largest_difference > result.tolerance


@each_kind
def test_the_c_defines_one_symbol_and_needs_none(kind, toolchain):
    source = to_c(trained(kind)[0].portable(), "predict")
    command = [toolchain.clang, "-xc", "-", "-O2", "-ffreestanding", "-S", "-emit-llvm", "-o", "-"]
    code = subprocess.check_output(command, input=source, text=True)
    assert re.findall(r"#include.*", source) == ["#include <stdint.h>"]
    assert re.findall(r"^(?:define|declare) (?!internal).*@(?!llvm\.)(\w+)\(", code, re.MULTILINE) == ["predict"]
    assert not re.search(r"^@\S+ = (?!internal|private)", code, re.MULTILINE)
    assert kind == "trees" or re.search(r"fmul <\d+ x float>", code)


@pytest.mark.parametrize(
    ("kind", "path", "value", "message"),
    [
        ("trees", ["format"], 2, "format 2"),
        ("trees", ["kind"], "forest", "trees or network"),
        ("trees", ["outputs"], 4, "needs 4"),
        ("trees", ["forests", 0, 0], {}, "lacks 'value'"),
        ("trees", ["forests", 0, 0, "feature", 0], 6, "from 0 to 5"),
        ("trees", ["forests", 0, 0, "right", 0], -1, "whole numbers"),
        ("trees", ["forests", 0, 0, "right", -1], 1, "past its last node"),
        ("trees", ["forests", 0, 0, "value", 0], float("nan"), "finite"),
        ("trees", ["bases", 0], 1e39, "finite"),
        pytest.param("network", ["columns", 0], 6, "from 0 to 5", marks=NETWORK.marks),
        pytest.param("network", ["members", 0, "head", "weights"], [1.0], "needs 96", marks=NETWORK.marks),
    ],
)
def test_damaged_data_is_refused_with_its_cause(kind, path, value, message):
    part = portable = trained(kind)[0].portable()
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    with pytest.raises(ExportError, match=message):
        to_c(portable, "predict")


def test_the_symbol_must_be_an_identifier():
    with pytest.raises(ExportError, match="not a C identifier"):
        to_c(trained("trees")[0].portable(), "loop-model")


def test_a_check_that_cannot_run_is_an_error(toolchain, tmp_path):
    model, features = trained("trees")
    portable, expected = model.portable(), model.predict(features)
    with pytest.raises(ExportError, match="could not compile"):
        check_equal("not C", "predict", portable, features, expected, toolchain.clang)
    with pytest.raises(ExportError, match="could not compile"):
        check(model, features, portable, tmp_path / "no-clang")
    with pytest.raises(ExportError, match="at least one row"):
        check_equal(to_c(portable, "predict"), "predict", portable, features[:0], expected[:0], toolchain.clang)
