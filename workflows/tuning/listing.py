"""The space as `forkwise tune --list` shows it."""

from collections.abc import Iterable
from typing import Any

from compilers.options import is_allowed
from compilers.tuner import Tuner
from workflows.tuning.request import Request, is_left_out


def listing(tuner: type[Tuner], request: Request) -> list[dict[str, Any]]:
    def kept(name: str, values: Iterable[str]) -> list[str]:
        return [value for value in values if not is_left_out(name, value, request.without)]

    rows: list[dict[str, Any]] = []
    for name, option in tuner.options.items():
        values = kept(name, (value for value, s in option.values.items() if s.is_portable or not request.portable))
        allowed = [value for value in values if is_allowed(name, option, value, request.opted_in)]
        guarded = (value for value in values if option.values[value].needs_allow)
        conditions = (
            option.opt_in and f"with {option.opt_in}",
            *(f"{value} with --allow {name}={value}" for value in guarded),
            option.needs and f"with {option.needs}",
            option.unless and f"without {option.unless}",
            option.symbol and ("for C++" if option.symbol.startswith("_Z") else "for OpenMP"),
            "on x86-64" * option.x86,
        )
        settings = {value: option.values[value] for value in allowed or values}
        flags = {
            value: [*(f"{key}={stated}" for key, stated in s.cargo.items()), *s.flags, *s.llvm, *s.link]
            for value, s in settings.items()
        }
        row = {"choice": name, "values": list(settings), "flags": flags, "meaning": option.meaning}
        rows.append(row | {"condition": ", ".join(filter(None, conditions)), "on": bool(allowed)})
    for name, stage in tuner.stages.items():
        values = kept(name, stage.values) if stage.is_portable or not request.portable else []
        rows.append(
            {"choice": name, "values": values, "flags": {}, "meaning": stage.meaning, "condition": "", "on": True}
        )
    return [row | {"compiler": tuner.name} for row in rows if row["values"]]
