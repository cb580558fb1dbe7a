"""Stock Graal, and the plug-ins that are built for it."""

import os
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from compilers.errors import ToolchainError
from compilers.graal import plugin, policy, toolchain
from compilers.graal.toolchain import GraalToolchain
from compilers.interface import Compiler, Networks, found_or_installed
from compilers.native import shared_cache
from warehouse import locations
from warehouse.files import key_of
from warehouse.revisions import revision

if TYPE_CHECKING:
    from compilers.export import Equality
    from learning.labels import Floats
    from timing.timer import Timer


class GraalCompiler(Compiler):
    name, label, languages, baseline = "graal", "Graal", "Java", "Graal's own policies"
    jobs = MappingProxyType(
        {
            "graal": "Measures two Java libraries, some generated kernels and your own Java programs in Graal,"
            " trains models on them, and validates the models.",
            "graal_full": "Does what `graal` does, on all Java libraries and generated kernels.",
        }
    )
    partition, shipped, is_jit = "_graal", policy.SHIPPED, True
    shared_code = ("common/Data.java", "java/", "javax/", "jdk/", "sun/", "com/sun/")
    advice_without_loops = (
        "Graal compiles a method after some thousands of calls. Give [run] train a longer input, or set calls."
    )
    advice_with_findings = (
        "Java has no pragmas. With `forkwise flags --compiler graal --settle 1000`, the JVM finds these itself."
    )

    @property
    def location(self) -> str | None:
        return None

    @property
    def toolchain(self) -> GraalToolchain:
        notice = "GRAALVM_HOME is not set, so a JDK with Graal is being installed"
        return found_or_installed(toolchain.find, toolchain.install, self._named(), notice)

    def _named(self) -> str | None:
        return self.location or os.environ.get("GRAALVM_HOME")

    def diagnosis(self) -> dict[str, Any]:
        try:
            found = toolchain.find(self._named(), locations.cache())
        except ToolchainError as error:
            # It is no problem for those who use only clang.
            return {"graal": f"cannot be used: {error}"}
        if found:
            return {"graal": found.name, "java": found.java}
        return {"graal": "installed when a Java program first needs it"}

    def code_version(self) -> object:
        return plugin.code_key(), revision("graal-forks")

    def candidates(self) -> tuple[str, ...]:
        from learning.heuristics import loop_heuristics
        from learning.validation import CHAMPION, HELD_OUT, alone

        return (HELD_OUT, *(alone(heuristic.name) for heuristic in loop_heuristics(self.name)), CHAMPION)

    def validation_size(self, timer: "Timer") -> tuple[int, int]:
        return timer.jvm_pairs, 1

    def export(
        self, heuristic: str, part: str, portable: dict[str, Any], probes: "Floats", expected: "Floats", folder: Path
    ) -> tuple[int, "Equality"]:
        from compilers.export import check_equal_in_java, to_java

        symbol = policy.model_class(heuristic, part)
        size = (folder / f"{symbol}.java").write_text(source := to_java(portable, symbol))
        return size, check_equal_in_java(source, symbol, portable, probes, expected, self.toolchain.home)

    def plugin(self, policy_file: Path | None = None) -> Path:
        """Without a policy, it leaves every decision to Graal."""
        return self.policy_plugin(policy_file) if policy_file else plugin.plugin_jar(self.toolchain, shared_cache())

    def flags(self, policy_file: Path | None = None) -> list[str]:
        return plugin.jvm_flags(self.toolchain, shared_cache(), self.plugin(policy_file))

    def policy_plugin(self, policy_file: Path) -> Path:
        return policy.policy_jar(self.toolchain, shared_cache(), policy_file)

    def policy_key(self, policy_file: Path, networks: Networks | None) -> str:
        key = policy.policy_key(policy_file)
        return key_of(key, networks) if networks else key

    def model_flags(self, policy_file: Path, networks: Networks | None) -> list[str]:
        jar = self.policy_plugin(policy_file)
        if networks:
            jar = policy.inlining_jar(self.toolchain, shared_cache(), jar, networks["jit"])
        return plugin.jvm_flags(self.toolchain, shared_cache(), jar)

    def driver(self) -> dict[str, Path]:
        return {"java": self.toolchain.java}

    def timing_warning(self, seconds: float, is_self_timed: bool) -> str | None:
        if is_self_timed:
            return None
        return "these times include the JVM's start and all compiling. Set [run] calls to time the compiled code."


COMPILER = GraalCompiler()
