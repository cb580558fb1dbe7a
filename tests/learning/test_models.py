import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from learning.models import OVERFIT, Examples, Settings, available_kinds, fit, load
from learning.models.scaling import compress

SMALL = Settings(trees=40, width=24, blocks=1, epochs=25, learning_rate=0.01)
NAMES = ("constant", "trips", "size", "noise")
each_kind = pytest.mark.parametrize("kind", available_kinds())
each_task = pytest.mark.parametrize("task", ["regression", "classification"])


def examples(rows, task="regression", seed=0):
    """Output 0 follows the trips; output 1 follows the size and is half measured; output 2 has one label."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(size=(rows, 4))
    features = np.exp(4 + logs).astype(np.float32)
    features[:, 0] = 7
    targets = (logs[:, 1:] > 0 if task == "classification" else 0.05 * logs[:, 1:]).astype(np.float32)
    targets[::2, 1] = np.nan
    targets[1:, 2] = np.nan
    return Examples(features, NAMES, targets, np.ones_like(targets), task)


@each_kind
@each_task
def test_a_model_predicts_unseen_rows_from_the_right_features(kind, task):
    model, unseen = fit(kind, examples(600, task), 0, SMALL), examples(300, task, seed=1)
    predicted, targets = model.predict(unseen.features)[1::2, :2], unseen.targets[1::2, :2]
    assert predicted.dtype == np.float32
    if task == "regression":
        assert np.mean((predicted - targets) ** 2) < 0.1 * targets.var()
    else:
        assert np.mean((predicted > 0) == targets) > 0.93
    importances = model.importances()
    assert importances["constant"] == 0
    assert min(importances["trips"], importances["size"]) > 2 * importances["noise"]
    assert sum(importances.values()) == pytest.approx(1)


@each_kind
@each_task
@pytest.mark.parametrize("rows", [1, 5])
def test_outputs_with_too_few_labels_abstain(kind, task, rows):
    predicted = fit(kind, examples(rows, task), 0, SMALL).predict(examples(20).features)
    assert np.isfinite(predicted).all()
    assert (predicted[:, 1:] == 0).all() if task == "regression" else (predicted[:, 1:] < 0).all()


@each_kind
def test_heavier_rows_win(kind):
    targets = np.tile(np.float32([[1], [-1]]), (200, 1))
    weights = np.where(targets > 0, 9e-9, 1e-9).astype(np.float32)
    data = Examples(np.ones((400, 1), np.float32), ["constant"], targets, weights, "regression")
    # Unweighted, the answer would be 0; weighted it is 0.8, give or take the validation split's luck.
    assert 0.5 < fit(kind, data, 0, SMALL).predict(data.features[:1]).item() < 1


@each_kind
def test_the_seed_decides_the_model(kind):
    first, again, other = (json.dumps(fit(kind, examples(60), seed, SMALL).portable()) for seed in (1, 1, 2))
    assert first == again != other


@each_kind
def test_a_saved_model_loads_unchanged(kind, tmp_path):
    data = examples(60)
    data.features[:3, 1] = np.nan, np.inf, -np.inf
    model = fit(kind, data, 0, SMALL)
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert np.array_equal(loaded.predict(data.features), model.predict(data.features))
    assert json.loads(json.dumps(loaded.portable(), allow_nan=False)) == model.portable()
    assert loaded.importances() == model.importances()


@each_task
def test_overfitted_trees_memorise_noise(task):
    data = replace(examples(80, task), features=examples(80, seed=5).features)
    predicted = fit("trees", data, 0, OVERFIT).predict(data.features)[:, 0]
    assert np.allclose(predicted if task == "regression" else predicted > 0, data.targets[:, 0], atol=2e-3)


def test_the_sparsity_filter_drops_rare_features():
    data = examples(1000)
    data.features[0, 0] = 8
    assert data.informative_columns(Settings().min_varying_share) == [1, 2, 3]
    assert data.informative_columns(OVERFIT.min_varying_share) == [0, 1, 2, 3]


def test_compression_is_close_to_a_signed_logarithm():
    values = np.float32([-1e30, -5, 0, 0.3, 1, 1000, 1e30])
    assert compress(values) == pytest.approx(np.sign(values) * np.log2(1 + np.abs(values)), abs=0.09)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"feature_names": ["one"]}, "do not fit"),
        ({"task": "classification"}, "between 0 and 1"),
        ({"weights": np.full((6, 3), -1, np.float32)}, "not negative"),
        ({"targets": np.full((6, 3), np.inf, np.float32)}, "finite"),
    ],
)
def test_malformed_examples_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        replace(examples(6), **change)


def test_importing_loads_neither_library():
    code = "import sys, learning.models; print(sorted({'torch', 'xgboost'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], text=True) == "[]\n"


def test_without_pytorch_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert available_kinds() == ("trees",)
    with pytest.raises(ModuleNotFoundError, match=r"forkwise\[networks\]"):
        fit("network", examples(6), 0)
