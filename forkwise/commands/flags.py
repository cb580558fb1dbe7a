from forkwise.commands.options import Model
from forkwise.output import AsJson, print_json


def flags(model: Model = None, as_json: AsJson = False) -> None:
    """Print the clang flags that apply the models. They suit the clang that `forkwise doctor` names."""
    from compilers.llvm.policy import POLICY_FILE, plugin_flags, policy_plugin
    from resources import policies, toolchains

    name, folder = policies.policy_folder(model)
    toolchain = toolchains.llvm()
    words = plugin_flags(policy_plugin(toolchain, toolchains.workshop(), folder / POLICY_FILE))
    if as_json:
        print_json({"flags": words, "clang": toolchain.clang, "model": name, "card": policies.card(folder)})
    else:
        print(" ".join(words))
