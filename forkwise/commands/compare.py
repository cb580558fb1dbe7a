import typer

from compilers.registry import COMPILERS
from forkwise.commands.options import Disable, Enable, FailOnRegression, Layouts, ManifestPath, Model, Seed
from forkwise.output import AsJson, print_json, print_validations, warn


def compare(
    manifest: ManifestPath,
    model: Model = None,
    enable: Enable = None,
    disable: Disable = None,
    layouts: Layouts = None,
    seed: Seed = None,
    fail_on_regression: FailOnRegression = False,
    as_json: AsJson = False,
) -> None:
    """Time your program with the models against plain clang or Graal. Exits with 1 if its results change."""
    from forkwise.jobs import execute

    config = {"manifest": str(manifest.absolute()), "model": model, "enable": enable or [], "disable": disable or []}
    timer = {"layouts": layouts, "jvm_pairs": layouts, "seed": seed}
    found = execute("compare", {"compare_program": config}, timer).output_for_node("compare_program")
    if found["note"]:
        warn(found["note"])
    if doubt := COMPILERS[found["compiler"]].timing_warning(found["seconds"], found["self_timed"]):
        warn(doubt)
    if as_json:
        print_json(found)
    else:
        print_validations([found])
        print(f"\nWith the {found['policy']} ({found['heuristic']}).", end=" ")
        print(f"Size and compile time are ratios to plain {found['toolchain']}.")
    if not found["outputs_match"] or (fail_on_regression and found["verdict"] == "slower"):
        raise typer.Exit(1)
