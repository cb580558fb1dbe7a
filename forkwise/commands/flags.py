from typing import TYPE_CHECKING, Annotated, Any

import typer

from forkwise.commands.options import Compiler, CompilerName, Disable, Enable, Model
from forkwise.output import AsJson, JobError, print_json

if TYPE_CHECKING:
    from resources.policies import Switched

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
    compiler: Compiler = CompilerName.llvm,
    settle: Settle = None,
    as_json: AsJson = False,
) -> None:
    """Print the flags that apply the models. They suit the clang, or the java, that `forkwise doctor` names."""
    from resources import policies

    if settle and (compiler != CompilerName.graal or model or enable or disable):
        raise JobError("--settle needs --compiler graal, and uses no model.")
    if settle:
        found = _for_graal(None, settle)
    else:
        name, folder = policies.policy_folder(compiler.value, model)
        policy = policies.switched(compiler.value, folder, enable or (), disable or ())
        found = _for_graal(policy) if compiler == CompilerName.graal else _for_clang(policy)
        found |= {"model": name, "on": policy.on, "off": policy.off, "card": policies.card(folder)}
    if as_json:
        print_json(found)
    else:
        print(" ".join(found["flags"]))


def _for_clang(policy: "Switched") -> dict[str, Any]:
    from compilers.llvm.policy import plugin_flags, policy_plugin
    from resources import toolchains

    toolchain = toolchains.llvm()
    plugin = policy_plugin(toolchain, toolchains.workshop(), policy.file)
    return {"flags": plugin_flags(plugin, policy.on), "clang": toolchain.clang}


def _for_graal(policy: "Switched | None", settle: int = 0) -> dict[str, Any]:
    from compilers.graal.plugin import forking_flags, jvm_flags, plugin_jar
    from compilers.graal.policy import policy_jar
    from resources import toolchains

    toolchain, workshop = toolchains.graal(), toolchains.workshop()
    jar = policy_jar(toolchain, workshop, policy.file) if policy else plugin_jar(toolchain, workshop)
    return {
        "flags": jvm_flags(workshop, jar) + (forking_flags(settle=settle) if settle else []),
        "java": toolchain.java,
    }
