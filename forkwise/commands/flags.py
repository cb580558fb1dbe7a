import shlex
import sys
from typing import Annotated, Any

import typer

from compilers.graal.compiler import COMPILER as GRAAL
from compilers.registry import COMPILERS
from forkwise.commands.options import DEFAULT_COMPILER, Compiler, Disable, Enable, Model
from forkwise.output import AsJson, JobError, print_json, warn

Settle = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=10**9,
        metavar="SAMPLES",
        help="Graal only, in place of the models: fork each method, then compile it again with its best fork.",
    ),
]


def flags(
    model: Model = None,
    enable: Enable = None,
    disable: Disable = None,
    compiler: Compiler = DEFAULT_COMPILER,
    settle: Settle = None,
    quoted: Annotated[bool, typer.Option("--quoted", help="Quote for a shell, as eval and Make need.")] = False,
    wrapper_note: Annotated[int | None, typer.Option(hidden=True)] = None,
    as_json: AsJson = False,
) -> None:
    """Print the flags that apply the models. They suit the clang, or the java, that `forkwise doctor` names."""
    from workflows import policies, wrappers

    if wrapper_note is not None and compiler != DEFAULT_COMPILER:
        raise JobError("FORKWISE_OPTIONS names another compiler, but forkwise-cc is clang.")
    conditions = wrappers.model_conditions(model)
    if settle and (compiler != GRAAL.name or model or enable or disable):
        raise JobError("--settle needs --compiler graal, and uses no model.")
    found: dict[str, Any]
    if settle:
        from compilers.graal.plugin import forking_flags

        found = {"flags": GRAAL.flags() + forking_flags(GRAAL.toolchain, settle=settle), **GRAAL.driver()}
    else:
        chosen, own = policies.selected(compiler.value, model, enable or (), disable or ()), COMPILERS[compiler]
        # Even without a model, a plug-in would slow a JVM's warm-up.
        found = {"flags": own.model_flags(chosen.file, chosen.networks) if chosen.on else [], **own.driver()}
        found |= {"model": chosen.name, "on": chosen.on, "off": chosen.off, "card": chosen.card}
        # A build may ask for the flags once for each file, and configure scripts take any warning for a failure.
        if chosen.note and wrapper_note is None and (not chosen.on or sys.stdout.isatty()):
            warn(chosen.note)
    if wrapper_note is not None:
        print(wrappers.write_note(wrapper_note, conditions, found["clang"], found["flags"]))
    elif as_json:
        print_json(found)
    else:
        print(_line(found["flags"], quoted or sys.stdout.isatty()))


def _line(words: list[str], quoted: bool) -> str:
    """`$(forkwise flags)` splits at spaces and removes no quotes, so it gets them only where it cannot work anyway."""
    if not quoted and (split := [word for word in words if set(word) & set(" \t\n")]):
        warn(
            f"{shlex.quote(split[0])} has a space, at which $(forkwise flags) splits it."
            " Use eval with --quoted, or set FORKWISE_CACHE to a path without spaces."
        )
        quoted = True
    return shlex.join(words) if quoted else " ".join(words)
