from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from forkwise.output import AsJson, JobError, print_json
from workflows.job_names import PORT

_MODEL = "An inlining policy's file, or promoted or latest. By default, the builder's own heuristic."


def image(
    manifest: Annotated[Path, typer.Argument(help="The manifest of a Java program.")],
    out: Annotated[Path, typer.Option(help="The executable to write.")],
    model: Annotated[str | None, typer.Option(help=_MODEL)] = None,
    server: Annotated[str | None, typer.Option(help="The address of an endpoint to ask, in place of a model.")] = None,
    graphs: Annotated[bool, typer.Option("--graphs", help="Send that endpoint graphs in place of features.")] = False,
    as_json: AsJson = False,
) -> None:
    """Build a native image of a Java program, and check that it gives the JVM's output."""
    from warehouse.files import replacing
    from workflows import policies
    from workflows.catalogue import load_own
    from workflows.inlining.in_builder import BuilderEvaluator
    from workflows.inlining.inliners import NATIVE_IMAGE
    from workflows.subjects import plain_subjects

    if not (program := load_own(manifest)).manifest.build.is_java:
        raise JobError(f"{manifest}: is not a Java program. Give it [build] class_path or main.")
    if out.is_dir():
        raise JobError(f"--out must name a file, but {out} is a folder.")
    if (server and model) or (graphs and not server):
        raise JobError("give either --model or --server, and --graphs only with --server.")
    if server and not server.startswith("http://"):
        raise JobError(f"--server needs an address such as http://127.0.0.1:{PORT}, and not {server!r}.")
    network = None
    if model:
        if "image" not in (policy := policies.named_inlining(NATIVE_IMAGE, model)).levels:
            raise JobError(f"{model} is a policy for {policy.compiler}, and has no network for {NATIVE_IMAGE}.")
        network = policy.network(policy.levels["image"])
    evaluator = BuilderEvaluator(plain_subjects().of(program), "image", ExitStack())
    with replacing(out) as draft:
        if server:
            evaluator.write_image_by_server(draft, server, sends_graphs=graphs)
        else:
            evaluator.write_image(draft, network)
    if as_json:
        print_json({"image": out.absolute(), "bytes": out.stat().st_size, "model": model})
    else:
        print(f"Wrote {out}, which gives the JVM's output on the manifest's workloads.")
