"""Graal with Forkwise's models, as flags and files that a tuned folder can hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from compilers.errors import ToolchainError
from compilers.graal import plugin, policy, toolchain
from compilers.jvm.delivery import Beside, Flag
from compilers.jvm.toolchain import Jdk
from compilers.native import digest, shared_cache
from compilers.policy_file import policy_with
from warehouse import locations


@dataclass(frozen=True)
class Graal:
    flags: Sequence[Flag]
    files: Mapping[str, Path]


def graal_on(jdk: Jdk, models: bytes) -> Graal | None:
    """None if the plug-in does not support this JDK. Raises ToolchainError if Graal cannot be fetched."""
    try:
        found = toolchain.inspect(jdk.home, locations.cache())
    except ToolchainError:
        return None
    jar = policy.policy_jar(found, shared_cache(), policy_with(shared_cache(), models))
    flags, files = list[Flag](), {}
    for flag in plugin.jvm_flags(found, shared_cache(), jar):
        start, _, path = flag.partition("module-path=")
        if flag.startswith("@"):
            # An argument file cannot name another.
            flags += Path(flag[1:]).read_text().split()
        elif path:
            files[name := jar.name if path == str(jar) else f"graal-{digest(found.identity)}"] = Path(path)
            flags.append(Beside(f"{start}module-path=", name))
        else:
            flags.append(flag)
    return Graal(flags, files)
