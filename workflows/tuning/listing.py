"""The space as `forkwise tune --list` shows it."""

from collections.abc import Sequence
from typing import Any

from compilers.llvm import options
from compilers.llvm.offering import is_allowed
from learning.tuning.sites import FUNCTION_ACTIONS, GUARD, INLINE, LOOP_ACTIONS, NEST_ACTIONS, VERSION_ACTIONS
from learning.tuning.space import CALLS, FORKS, LAYOUT, MAX_PASSES, PASSES
from workflows.tuning.request import Request, is_left_out, is_portable


def listing(request: Request) -> list[dict[str, Any]]:
    def kept(name: str, values: Sequence[str]) -> list[str]:
        left = (value for value in values if not is_left_out(name, value, request.without))
        return [value for value in left if not request.portable or is_portable(name, value)]

    rows: list[dict[str, Any]] = []
    for name, option in options.OPTIONS.items():
        values = kept(name, list(option.values))
        allowed = [value for value in values if is_allowed(name, value, request.opted_in)]
        guarded = (value for value in values if option.values[value].needs_allow)
        conditions = (
            option.opt_in and f"with {option.opt_in}",
            *(f"{value} with --allow {name}={value}" for value in guarded),
            option.needs and f"with {option.needs}",
            option.unless and f"without {option.unless}",
            option.symbol and "for OpenMP",
            "on x86-64" * option.x86,
        )
        settings = {value: option.values[value] for value in allowed or values}
        flags = {value: [*s.flags, *s.llvm, *s.link] for value, s in settings.items()}
        row = {"choice": name, "values": list(settings), "flags": flags, "meaning": option.meaning}
        rows.append(row | {"condition": ", ".join(filter(None, conditions)), "on": bool(allowed)})
    actions = (*LOOP_ACTIONS, GUARD, *NEST_ACTIONS, *VERSION_ACTIONS, *FUNCTION_ACTIONS, INLINE)
    others = (
        (PASSES, options.PASSES, f"up to {MAX_PASSES} more passes after inlining, in any order"),
        (FORKS, actions, "an action for each hot loop, function and call, found by forking"),
        (CALLS, ("searched",), "with --objective size, which calls are inlined"),
        (LAYOUT, ("searched",), "with a profile, the order of the hot functions"),
    )
    for name, every, meaning in others:
        rows.append(
            {"choice": name, "values": kept(name, every), "flags": {}, "meaning": meaning, "condition": "", "on": True}
        )
    return [row for row in rows if row["values"]]
