import shlex
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from compilers.registry import tuner_class, tuner_classes
from forkwise.commands.options import Scheduler, Seed
from forkwise.output import AsJson, JobError, describe_baseline, print_json, print_table, warn


def tune(
    manifest: Annotated[Path | None, typer.Argument(metavar="MANIFEST", help="The program's TOML manifest.")] = None,
    budget: Annotated[str, typer.Option(help="Such as 90s or 5m. Without one, a single build is predicted.")] = "0",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the winner's flags and files go.")] = None,
    objective: Annotated[str, typer.Option(help="time or size.")] = "time",
    max_size: Annotated[str | None, typer.Option(help="A cap on the machine code, such as 110% or 200k.")] = None,
    max_memory: Annotated[
        str | None, typer.Option(help="A cap on the peak memory, such as 150%. On the JVM it is 100% by default.")
    ] = None,
    without: Annotated[list[str] | None, typer.Option(metavar="CHOICE", help="Never use it. May be repeated.")] = None,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="CHOICE", help="Opt in to a choice with a risk, such as pie.")
    ] = None,
    portable: Annotated[bool, typer.Option("--portable", help="Only flags and a profile, no plugin.")] = False,
    march_native: Annotated[bool, typer.Option("--march-native", help="The winner may need this processor.")] = False,
    reorder_floats: Annotated[bool, typer.Option("--reorder-floats", help="It may reorder floating point.")] = False,
    adapt: Annotated[bool, typer.Option("--adapt", help="Loops may keep forks, and choose as they run.")] = False,
    knowledge: Annotated[str, typer.Option(help="Whose trials steer the search: all, others or none.")] = "all",
    show_space: Annotated[bool, typer.Option("--list", help="Only show the choices of its compiler.")] = False,
    if_stale: Annotated[
        bool,
        typer.Option("--if-stale", help="Only show the result in DIR, if nothing has changed since it was measured."),
    ] = False,
    seed: Seed = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Find the fastest correct build of your C, C++, Rust or Java program, and write a folder that repeats it."""
    started = time.time()
    space: dict[str, Any] = {"without": without or [], "allow": allow or [], "portable": portable}
    space |= {"march_native": march_native, "reorder_floats": reorder_floats}
    if show_space:
        from corpus.manifest import load_manifest

        _list(load_manifest(manifest).build.tuner if manifest else "clang", space, as_json)
        return
    if manifest is None or out is None:
        raise JobError("give a manifest and a folder, as in: forkwise tune app.toml --budget 5m --out tuned")
    if if_stale:
        from workflows.tuning.folder import valid_result

        if found := valid_result(manifest, out.absolute(), objective):
            typer.echo(f"Nothing has changed since the last tuning, so the result in {out} stands.", err=True)
            (print_json if as_json else _describe)(found)
            return
    from forkwise.jobs import execute

    config = {"manifest": str(manifest.absolute()), "out": str(out.absolute()), "budget": budget, "started": started}
    config |= {"objective": objective, "max_size": max_size, "knowledge": knowledge, "adapt": adapt, **space}
    config["max_memory"] = max_memory
    found = execute("tune", {"tune_program": config}, {"seed": seed}, scheduler=scheduler).output_for_node(
        "tune_program"
    )
    for warning in found["warnings"]:
        warn(warning)
    if as_json:
        print_json(found)
    else:
        _describe(found)


def _list(compiler: str, space: dict[str, Any], as_json: bool) -> None:
    from workflows.tuning.listing import listing
    from workflows.tuning.request import Request, check_fit

    check_fit(request := Request(Path(), Path(), **space), tuners := tuner_classes(compiler))
    if as_json:
        print_json([row for tuner in tuners for row in listing(tuner, request)])
        return
    for tuner in tuners:
        cells = ([r["choice"], " ".join(r["values"]), r["meaning"], r["condition"]] for r in listing(tuner, request))
        print_table([f"{tuner.name} choice", "values", "meaning", "only"], cells)


def _describe(found: dict[str, Any]) -> None:
    interval = "{speedup:.3f} times as fast as the plain build ({ci_low:.3f} to {ci_high:.3f})"
    if own := found.get("baseline"):
        print(describe_baseline(own))
    if contest := found.get("contest"):
        gains = ", ".join(f"{name} {gain:.3f}" for name, gain in contest.items())
        print(f"The compilers' usual builds compared as {gains}, where more is better.")
    if found["winner"] == "tuned":
        costs = [f"{found['code_size']:.2f} times its code"] * ("size" in tuner_class(found["compiler"]).usual)
        costs += [f"{peak:.2f} times its peak memory"] if (peak := found.get("peak_memory")) else []
        print(f"The winner is {interval.format(**found)}, with {' and '.join(costs)}.\n")
        _print_workloads(found)
        gain = "smaller by" if found["objective"] == "size" else "faster by"
        print_table(["choice", "value", gain, "95% interval", "how known"], map(_cells, found["choices"]))
        print()
        for choice in (choice for choice in found["choices"] if choice["price"]):
            print(
                f"With {choice['choice']}={choice['value']}, {choice['price']}. --without {choice['choice']} avoids it."
            )
    elif found["verdict"] == "not measured":
        print(
            f"The speedup was not measured: {'the tuning was interrupted' if found['interrupted'] else 'time ran out'}."
        )
    else:
        better = "smaller" if found["objective"] == "size" else "faster"
        everywhere = " without slowing a workload down" * (len(found.get("workloads", ())) > 1 and better == "faster")
        print(f"No build is significantly {better}{everywhere}, so the plain one stands.")
        if best := found["not_surely_better"]:
            print(f"The best was {interval.format(**best)}.")
            _print_workloads(best)
    if over := found.get("over_pgo_lto"):
        print(_over_pgo_lto(over))
    if cost := found["portable_cost"]:
        print(_portable_cost(cost, found["objective"]))
    resumed = f", after {found['resumed_trials']} in earlier calls" if found["resumed_trials"] else ""
    print(f"Builds tried: {found['trials']} in {found['seconds']:.0f} s{resumed}. Rejected: {len(found['rejected'])}.")
    if found["stale_decisions"]:
        print(f"Earlier decisions that no longer fit the source, and were ignored: {found['stale_decisions']}.")
    if found["counters"] == "instrumented":
        print("This machine gives no hardware counters, so instrumented counts describe the program.")
    elif found["counters"] == "none" and found["verdict"] != "not measured" and found["compiler"] != "jvm":
        print("There were neither hardware counters nor a profile, so no dynamic counts describe the program.")
    folder = Path(found["folder"])
    print(tuner_class(found["compiler"]).usage(found, folder))
    if found["environment"]:
        print(f"Before you run it: . {shlex.quote(str(folder / 'environment'))}")


def _print_workloads(figures: dict[str, Any]) -> None:
    if len(each := figures.get("workloads", ())) > 1:
        rows = ([w["name"], w["speedup"], f"{w['ci_low']:.3f} to {w['ci_high']:.3f}", w["verdict"]] for w in each)
        print_table(["workload", "speedup", "95% interval", "verdict"], rows)
        print()


def _over_pgo_lto(gain: dict[str, Any]) -> str:
    rival = " with ".join(name.upper() for name in ("pgo", "lto") if name in gain["choices"])
    if not gain["pairs"]:
        return f"No build proved better than {rival} alone."
    figures = "{speedup:.3f} ({ci_low:.3f} to {ci_high:.3f}), with {code_size:.2f} times the code".format(**gain)
    return f"Its speedup over {rival} is {figures}."


def _portable_cost(cost: dict[str, Any], objective: str) -> str:
    if not cost["choices"]:
        return "--portable costs nothing here: the best build that was found needs no plugin."
    size = f", with {cost['code_size']:.2f} times the code" * (objective == "size")
    figures = "{speedup:.3f} times as fast as this one ({ci_low:.3f} to {ci_high:.3f})".format(**cost)
    return f"What --portable costs: the best build with Forkwise's own files is {figures}{size}."


def _cells(choice: dict[str, Any]) -> list[Any]:
    interval = f"{choice['ci_low']:.3f} to {choice['ci_high']:.3f}"
    known = "built without it" if choice["measured"] else "estimated"
    return [choice["label"], choice["value"], choice["contribution"], interval, known]
