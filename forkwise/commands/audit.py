from typing import Annotated, Any

import typer

from compilers.registry import COMPILERS
from forkwise.commands.options import ManifestPath, Seed
from forkwise.output import AsJson, JobError, print_json, print_table

_SHOWN = 15


def audit(
    manifest: ManifestPath,
    runs: Annotated[int | None, typer.Option(min=2, max=1000, help="Runs of the forked program.")] = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Fork your program's hot loops, and rank the places where the compiler chose wrong."""
    from forkwise.jobs import execute

    config = {"audit_program": {"manifest": str(manifest.absolute())}}
    found = execute("audit", config, {"forked_runs": runs, "jvm_runs": runs, "seed": seed}).output_for_node(
        "audit_program"
    )
    if as_json:
        print_json(found)
    if not found["outputs_match"]:
        raise JobError(found["error"])
    if not as_json:
        _describe(found)


def _describe(found: dict[str, Any]) -> None:
    sites, unmeasured = found["sites"], found["unmeasured"]
    compiler = COMPILERS[found["compiler"]]
    print(f"{compiler.label} chose wrong at {len(sites)} of the {found['measured']} loops that could be measured.")
    saved = f" The better choices would save {sum(s['share'] for s in sites):.1%} of it." * bool(sites)
    print(f"Those loops take {found['covered']:.0%} of the program's time.{saved}")
    if sites:
        print_table(
            ["loop", "would save", f"{compiler.label} chose", "better", "speedup", "put before the loop"],
            (
                [
                    f"{s['file']}:{s['line']}",
                    f"{s['share']:.1%}",
                    s["own"],
                    s["action"],
                    s["speedup"],
                    s["pragma"],
                ]
                for s in sites[:_SHOWN]
            ),
        )
    if unmeasured:
        first = unmeasured[0]
        print(
            f"Busy loops that could not be measured: {len(unmeasured)}."
            f" The busiest is {first['file']}:{first['line']} ({first['reason']})."
        )
    if advice := compiler.advice_without_loops if not found["measured"] else sites and compiler.advice_with_findings:
        print(advice)
    print(f"Report: {found['report']}")
