"""A policy is a file of models."""

import json
import lzma
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compilers.errors import ToolchainError
from compilers.interface import loop_features
from compilers.llvm.features import branch_features
from compilers.native import BuildCache, digest

POLICY_FILE = "policy.json.xz"
CARD_FILE = "card.json"
# Beside a trained policy: its folds' policies, each under the name of every group that it held out.
FOLDS_FOLDER = "held-out"
FORMAT = 2
_MOST_BYTES = 256 << 20
# Format 1 is the same without a branch model.
_READABLE_FORMATS = (1, FORMAT)
BRANCH = "branch"
_BRANCH_PARTS = ("chance", "trips", "hot")
BRANCH_RULE = ("least_confidence", "most_confidence", "least_trips", "hot_chance")


@dataclass(frozen=True)
class PolicyModel:
    """`parts` are trained models in the portable format. Without any, the only action is always chosen.

    `gain` has one output an action. It is scaled by the chance whose logit `hot` gives, and `bytes` is charged for.
    The branch model has no actions. Its parts are `chance`, `trips` and `hot`, and its `rule` turns them into weights.
    """

    heuristic: str
    actions: Sequence[str]
    threshold: float
    parts: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    # The outputs after the first are gains on top of the first.
    adds_first_score: bool = False
    price_of_byte: float = 0.0
    rule: Mapping[str, float] = field(default_factory=dict)


def write_policy(path: Path, models: Sequence[PolicyModel], compiler: str = "llvm") -> None:
    document = {"format": FORMAT, "compiler": compiler, "models": [vars(model) for model in models]}
    path.write_bytes(lzma.compress(json.dumps(document, separators=(",", ":")).encode(), preset=3))


def copy_tightly(source: Path, target: Path) -> None:
    """The copy is an eighth smaller, and takes seconds to write."""
    target.write_bytes(lzma.compress(lzma.decompress(source.read_bytes())))


def read_policy(path: Path, compiler: str = "llvm") -> list[PolicyModel]:
    try:
        with lzma.open(path) as unpacked:
            if len(text := unpacked.read(_MOST_BYTES + 1)) > _MOST_BYTES:
                raise ValueError(f"it unpacks to more than {_MOST_BYTES >> 20} MB")
        document = json.loads(text)
        if document["format"] not in _READABLE_FORMATS:
            raise ValueError(f"it has format {document['format']}, and this Forkwise reads format {FORMAT}")
        if document["compiler"] != compiler:
            raise ValueError(f"it is for {document['compiler']}, not for {compiler}")
        models = [PolicyModel(**model) for model in document["models"]]
        for model in models:
            if model.heuristic == BRANCH:
                _check_branches(model)
            else:
                _check(model, compiler)
    except (OSError, EOFError, lzma.LZMAError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise ToolchainError(f"{path}: is not a usable policy: {error}. Train it again, or delete it.") from error
    return models


def heuristics_of(build_cache: BuildCache, path: Path, compiler: str) -> list[str]:
    """Remembered in the cache, because reading a policy takes most of a second."""

    def note(target: Path) -> None:
        target.write_text(" ".join(model.heuristic for model in read_policy(path, compiler)))

    return build_cache.made(f"heuristics-{digest(path, str(FORMAT), compiler)}.txt", note).read_text().split()


def policy_with(build_cache: BuildCache, data: bytes) -> Path:
    """A file in the cache for a policy that came from elsewhere."""

    def write(target: Path) -> None:
        target.write_bytes(data)

    return build_cache.made(f"whole-{digest(data)}-{POLICY_FILE}", write)


def narrowed(build_cache: BuildCache, path: Path, heuristics: Sequence[str], compiler: str) -> Path:
    """A policy with only these heuristics' models."""

    def write(target: Path) -> None:
        write_policy(
            target, [model for model in read_policy(path, compiler) if model.heuristic in heuristics], compiler
        )

    if set(heuristics) >= set(heuristics_of(build_cache, path, compiler)):
        return path
    return build_cache.made(f"narrowed-{digest(path, *sorted(heuristics))}-{POLICY_FILE}", write)


def _check(model: PolicyModel, compiler: str) -> None:
    # The names become code.
    if not re.fullmatch("[a-z]+", model.heuristic) or not all(re.fullmatch("[a-z0-9+]+", a) for a in model.actions):
        raise ValueError("a heuristic or an action has a malformed name")
    if not (abs(model.threshold) < 1e6 and 0 <= model.price_of_byte < 1e6):
        raise ValueError(f"the {model.heuristic} model's threshold or price is out of range")
    if "gain" not in model.parts and (model.parts or len(model.actions) != 1):
        raise ValueError(f"the {model.heuristic} model lacks the part 'gain'")
    outputs = {"gain": len(model.actions), "hot": 1, "bytes": len(model.actions)}
    for part, portable in dict(model.parts).items():
        if part not in outputs or portable["outputs"] != outputs[part]:
            raise ValueError(f"the {model.heuristic} model's part {part!r} does not fit its actions")
        if unknown := set(portable["feature_names"]) - set(loop_features(compiler)):
            raise ValueError(f"it needs the unknown feature {min(unknown)!r}")


def _check_branches(model: PolicyModel) -> None:
    rule = model.rule
    if not all(0 < rule[name] < 1e6 for name in BRANCH_RULE) or not 0.5 <= rule["most_confidence"] < 1:
        raise ValueError("the branch model's rule is out of range")
    if "chance" not in model.parts:
        raise ValueError("the branch model lacks the part 'chance'")
    for part, portable in dict(model.parts).items():
        if part not in _BRANCH_PARTS or portable["outputs"] != 1:
            raise ValueError(f"the branch model cannot have the part {part!r}, or not with so many outputs")
        if unknown := set(portable["feature_names"]) - set(branch_features()):
            raise ValueError(f"it needs the unknown feature {min(unknown)!r}")
