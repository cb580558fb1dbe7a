import signal
from contextlib import suppress
from typing import Annotated

import typer

from forkwise.commands.options import Port
from forkwise.output import AsJson, JobError, print_json
from workflows.job_names import PORT


def serve(
    model: Annotated[str, typer.Argument(help="An inlining policy's file, or promoted, latest or shipped.")],
    compiler: Annotated[str, typer.Option(help="llvm, graal or native-image.")] = "graal",
    network: Annotated[str | None, typer.Option(help="Serve only the policy's network of this name.")] = None,
    port: Port = PORT,
    as_json: AsJson = False,
) -> None:
    """Answer inlining questions on loopback, at POST /predict, until Ctrl-C."""
    from workflows import policies
    from workflows.inlining.endpoint import Adviser
    from workflows.inlining.server import HOST, serving

    policy = policies.named_inlining(compiler, model)
    if network is not None and network not in policy.networks:
        raise JobError(f"the policy has no network called {network!r}. It has {', '.join(map(repr, policy.networks))}.")
    names = [network] if network else list(dict.fromkeys([*policy.levels.values(), *policy.networks]))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(Adviser([policy.network(name) for name in names]), port) as chosen:
        address = f"http://{HOST}:{chosen}/predict"
        if as_json:
            print_json({"address": address, "networks": names})
        else:
            print(f"Serving {', '.join(names)} at {address}")
        print(end="", flush=True)
        while True:
            signal.pause()
