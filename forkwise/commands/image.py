import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from forkwise.output import AsJson, JobError, print_json

_MODEL = "An inlining policy's file, or promoted or latest. By default, the builder's own heuristic."


def image(
    manifest: Annotated[Path, typer.Argument(help="The manifest of a Java program.")],
    out: Annotated[Path, typer.Option(help="The executable to write.")],
    model: Annotated[str | None, typer.Option(help=_MODEL)] = None,
    as_json: AsJson = False,
) -> None:
    """Build a native image of a Java program, and check that it gives the JVM's output."""
    from warehouse.files import replacing
    from workflows import policies
    from workflows.catalogue import load_own
    from workflows.inlining.evaluator import Candidate
    from workflows.inlining.in_builder import BuilderEvaluator
    from workflows.inlining.inliners import NATIVE_IMAGE
    from workflows.subjects import plain_subjects

    if not (program := load_own(manifest)).manifest.build.is_java:
        raise JobError(f"{manifest}: is not a Java program. Give it [build] class_path or main.")
    if out.is_dir():
        raise JobError(f"--out must name a file, but {out} is a folder.")
    network = None
    if model:
        if "image" not in (policy := policies.named_inlining(NATIVE_IMAGE, model)).levels:
            raise JobError(f"{model} is a policy for {policy.compiler}, and has no network for {NATIVE_IMAGE}.")
        network = policy.network(policy.levels["image"])
    built = BuilderEvaluator(plain_subjects().of(program), "image", ExitStack()).image(Candidate(network))
    with replacing(out) as draft:
        shutil.copy(built, draft)
    if as_json:
        print_json({"image": out.absolute(), "bytes": out.stat().st_size, "model": model})
    else:
        print(f"Wrote {out}, which gives the JVM's output on the manifest's workloads.")
