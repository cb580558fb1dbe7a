"""Scores the focused search's chances, leaving one program out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from learning.tuning.effects import Effects
from learning.tuning.focus import HELPS, PREDICTORS, Focus, Known, uninformed
from learning.tuning.space import LAYOUT, PASSES, Site, terms

# A choice is scored on a program only if its own trials are this sure that it helped, or that it did not.
_SURE = 0.8


def leave_one_out(known: Sequence[Known]) -> list[dict[str, Any]]:
    """For each predictor: how often its likelier answer is right, and its Brier score, of which less is better."""
    answers, chances = [], []
    for program in known:
        others = [other for other in known if other.group != program.group]
        # The answers come from the program's own trials alone.
        focus, own = Focus(others, program.features), Effects(program.samples, uninformed)
        tried = {choice for sample in program.samples for choice in sample.choices}
        for choice in sorted(c for c in tried if c[0] not in (PASSES, LAYOUT) and not Site.named(c[0])):
            helped = own.of(*terms((choice,))).chance_above(HELPS)
            if max(helped, 1 - helped) >= _SURE and (predicted := focus.chances(choice)):
                answers.append(helped > 0.5)
                chances.append([predicted[name] for name in PREDICTORS])
    if not answers:
        return []
    truth = np.array(answers)
    columns = {"never helps": np.zeros(len(truth)), **dict(zip(PREDICTORS, np.array(chances).T, strict=True))}
    return [
        {"predictor": name, "choices": len(truth), "right": float(np.mean((column > 0.5) == truth))}
        | {"brier": float(np.mean((column - truth) ** 2))}
        for name, column in columns.items()
    ]
