"""The space as `forkwise tune --list` shows it."""

from collections.abc import Sequence
from typing import Any

from compilers.llvm import options
from learning.tuning.sites import FUNCTION_ACTIONS, LOOP_ACTIONS
from learning.tuning.space import FORKS, MAX_PASSES, PASSES
from resources.tuning.request import check_names


def listing(without: Sequence[str], *, march_native: bool, reorder_floats: bool) -> list[dict[str, Any]]:
    check_names(without)
    opted_in = {None: True, options.NATIVE: march_native, options.REORDERING: reorder_floats}
    rows: list[dict[str, Any]] = []
    for name, option in options.OPTIONS.items():
        conditions = (
            option.opt_in and f"with {option.opt_in}",
            option.needs and f"with {option.needs}",
            option.unless and f"without {option.unless}",
            option.symbol and "for OpenMP",
            "on x86-64" * option.x86,
        )
        flags = {value: [*s.flags, *s.llvm, *s.link] for value, s in option.values.items()}
        row = {"choice": name, "values": list(option.values), "flags": flags, "meaning": option.meaning}
        rows.append(row | {"condition": ", ".join(filter(None, conditions)), "on": opted_in[option.opt_in]})
    others = (
        (PASSES, options.PASSES, f"up to {MAX_PASSES} more passes after inlining, in any order"),
        (FORKS, (*LOOP_ACTIONS, *FUNCTION_ACTIONS), "an action for each hot loop and function, found by forking"),
    )
    rows += [{"choice": n, "values": v, "flags": {}, "meaning": m, "condition": "", "on": True} for n, v, m in others]
    return [row for row in rows if row["choice"] not in without]
