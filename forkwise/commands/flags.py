from forkwise.commands.options import Disable, Enable, Model
from forkwise.output import AsJson, print_json


def flags(model: Model = None, enable: Enable = None, disable: Disable = None, as_json: AsJson = False) -> None:
    """Print the clang flags that apply the models. They suit the clang that `forkwise doctor` names."""
    from compilers.llvm.policy import plugin_flags, policy_plugin
    from resources import policies, toolchains

    name, folder = policies.policy_folder(model)
    policy = policies.switched(folder, enable or (), disable or ())
    toolchain = toolchains.llvm()
    words = plugin_flags(policy_plugin(toolchain, toolchains.workshop(), policy.file), policy.on)
    if as_json:
        found = {"flags": words, "clang": toolchain.clang, "model": name, "on": policy.on, "off": policy.off}
        print_json(found | {"card": policies.card(folder)})
    else:
        print(" ".join(words))
