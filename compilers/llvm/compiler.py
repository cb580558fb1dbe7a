"""Stock clang, and the plugins that are built for it."""

import os
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from compilers.interface import Compiler, Networks, found_or_installed
from compilers.llvm import plugins, policy, toolchain
from compilers.llvm.policy_code import model_symbol
from compilers.llvm.pragmas import pragma
from compilers.llvm.toolchain import Toolchain
from compilers.native import shared_cache
from compilers.policy_file import heuristics_of
from compilers.timer import runtime
from corpus.catalogue import SHARED_DRIVER_CODE
from warehouse.files import key_of
from warehouse.revisions import revision

if TYPE_CHECKING:
    from compilers.export import Equality
    from learning.labels import Floats
    from timing.timer import Timer

_SHORT_SECONDS = 0.02


class LlvmCompiler(Compiler):
    name, label, languages, baseline = "llvm", "LLVM", "C or C++", "plain clang"
    jobs = MappingProxyType(
        {
            "quick": "Measures six C libraries, some kernels and your programs, and trains and validates models.",
            "full": "Does what `quick` does, on all libraries, applications, test suites and generated kernels.",
        }
    )
    partition, shipped, shared_code = "_all", policy.SHIPPED, (SHARED_DRIVER_CODE,)
    advice_without_loops = (
        "A loop needs a few hundred entries of a hundred instructions or more."
        " If it has too few invocations, give [run] train a longer input."
    )

    @property
    def location(self) -> str | None:
        return None

    @property
    def toolchain(self) -> Toolchain:
        named = self.location or os.environ.get("FORKWISE_LLVM")
        notice = "No complete clang 19 to 22 was found, so one is being installed"
        return found_or_installed(toolchain.find, toolchain.install, named, notice)

    def diagnosis(self) -> dict[str, Any]:
        from compilers.timer.noise import run_to_run_noise

        noise = run_to_run_noise(self.toolchain, shared_cache())
        return {"llvm": self.toolchain.name, **self.driver(), "noise_between_runs": noise}

    def code_version(self) -> object:
        codes = plugins.code_key("measure"), plugins.code_key("profile"), runtime.code_key()
        return *codes, revision("llvm-forks"), revision("llvm-branches")

    def candidates(self) -> tuple[str, ...]:
        from learning.validation import CANDIDATES, CHAMPION

        return (*CANDIDATES, CHAMPION)

    def validation_size(self, timer: "Timer") -> tuple[int, int]:
        return timer.layouts, timer.repeats

    def export(
        self, heuristic: str, part: str, portable: dict[str, Any], probes: "Floats", expected: "Floats", folder: Path
    ) -> tuple[int, "Equality"]:
        from compilers.export import check_equal, to_c

        symbol = model_symbol(heuristic, part)
        size = (folder / "model.c").write_text(source := to_c(portable, symbol))
        return size, check_equal(source, symbol, portable, probes, expected, self.toolchain.clang)

    def measuring_plugin(self) -> Path:
        return plugins.measuring_plugin(self.toolchain, shared_cache())

    def profiling_plugin(self) -> Path:
        return plugins.measuring_plugin(self.toolchain, shared_cache(), "profile")

    def policy_plugin(self, policy_file: Path) -> Path:
        return policy.policy_plugin(self.toolchain, shared_cache(), policy_file)

    def policy_key(self, policy_file: Path, networks: Networks | None) -> str:
        key = policy.policy_key(policy_file)
        return key_of(key, networks, plugins.code_key("inline")) if networks else key

    def model_flags(self, policy_file: Path, networks: Networks | None) -> list[str]:
        inliner = None
        if networks:
            from compilers.llvm.inlining import inlining_plugin

            inliner = inlining_plugin(self.toolchain, shared_cache(), networks)
        if heuristics := heuristics_of(shared_cache(), policy_file, self.name):
            return policy.plugin_flags(self.policy_plugin(policy_file), heuristics, inliner)
        if inliner:
            return ["--start-no-unused-arguments", f"-fpass-plugin={inliner}", "--end-no-unused-arguments"]
        return []

    def driver(self) -> dict[str, Path]:
        return {"clang": self.toolchain.clang}

    def pragma(self, action: str) -> str | None:
        return pragma(action)

    def timing_warning(self, seconds: float, is_self_timed: bool) -> str | None:
        if seconds >= _SHORT_SECONDS:
            return None
        return f"[run] validate takes only {1000 * seconds:.0f} ms, much of it start-up. Give it 100 ms or more."


COMPILER = LlvmCompiler()
