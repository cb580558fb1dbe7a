"""Tuning with clang."""

import functools
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from compilers.cc.builds import CcBuild, Variant
from compilers.cc.tuner import COMPILERS, CcTuner
from compilers.cc.wrappers import ARCHIVERS
from compilers.llvm import options, plugins
from compilers.llvm.compiler import LlvmCompiler
from compilers.llvm.delivery import CONFIG, FLAGS, delivered_files
from compilers.llvm.recipes import Parts
from compilers.llvm.toolchain import Toolchain
from compilers.native import shared_cache
from compilers.options import LTO, PGO
from compilers.policy_file import policy_with
from compilers.runtime.allocator import mimalloc
from compilers.runtime.library import runtime_library
from compilers.tuner import Files, Policy, Stage
from learning.tuning.actions import FUNCTION_ACTIONS, GUARD, INLINE, LOOP_ACTIONS, NEST_ACTIONS, VERSION_ACTIONS
from learning.tuning.space import CALLS, FORKS, LAYOUT, MAX_PASSES, PASSES

if TYPE_CHECKING:
    from compilers.llvm.builder import ClangBuilder
    from compilers.llvm.subject import LlvmSubject
    from compilers.subject import Subject

_ACTIONS = (*LOOP_ACTIONS, GUARD, *NEST_ACTIONS, *VERSION_ACTIONS, *FUNCTION_ACTIONS, INLINE)
_USUAL = {
    "time": {"level": "O3", PGO: "on", LTO: "full", "selects": "stock"},
    "size": {"level": "Oz", LTO: "full", "dead-code": "folded"},
}
_STAGES = {
    PASSES: Stage(options.PASSES, f"up to {MAX_PASSES} more passes after inlining, in any order", is_portable=False),
    FORKS: Stage(_ACTIONS, "an action for each hot loop, function and call, found by forking", is_portable=False),
    CALLS: Stage(("searched",), "with --objective size, which calls are inlined", is_portable=False),
    LAYOUT: Stage(("searched",), "with a profile, the order of the hot functions"),
}
# They are so seldom tried for speed that one lucky trial would otherwise recommend them.
_SLOW_LEVELS = {"level=Os": (-0.1, 0.05), "level=Oz": (-0.25, 0.1)}


def offered_models(policy: Policy) -> dict[tuple[str, ...], bytes]:
    """The policy in use, narrowed to each set of heuristics that the space offers."""
    offered = (tuple(setting.models) for setting in options.OPTIONS["models"].values.values())
    return {names: data for names in offered if (data := policy(LlvmCompiler.name, names))}


def parts_of(llvm: LlvmCompiler, models: Mapping[tuple[str, ...], bytes]) -> Parts:
    """Only the first call with a toolchain takes time."""
    toolchain, build_cache = llvm.toolchain, shared_cache()
    built = {names: llvm.policy_plugin(policy_with(build_cache, data)) for names, data in models.items()}
    plugin = functools.partial(plugins.measuring_plugin, toolchain, build_cache)
    later = functools.partial(plugin, "inline"), functools.partial(mimalloc, toolchain, build_cache)
    return Parts(plugin("tuned"), runtime_library(toolchain, build_cache, adapts=True), built, *later)


class ClangTuner(CcTuner):
    name = family = "clang"
    withdrawn = tuple(word for n in options.WITHDRAWN for word in (n, f"{PASSES}={n}", n.partition("=")[0]))
    options, stages, usual, beliefs = options.OPTIONS, _STAGES, _USUAL, _SLOW_LEVELS
    file_names = (FLAGS, *COMPILERS, CONFIG, *ARCHIVERS)
    ignore_rules = ("!runtime-*.a", "!decisions-*", "!order-*", "!forkwise-llvm*.so", "!profile-*.profdata")

    @property
    def _llvm(self) -> LlvmCompiler:
        return cast(LlvmCompiler, self.compilers[LlvmCompiler.name])

    @property
    def toolchain(self) -> Toolchain:
        return self._llvm.toolchain

    @property
    def c_compiler(self) -> Toolchain:
        return self.toolchain

    @functools.cached_property
    def models(self) -> dict[tuple[str, ...], bytes]:
        return {} if "models" in self.wishes.without else offered_models(self.wishes.policy)

    @functools.cached_property
    def parts(self) -> Parts:
        return parts_of(self._llvm, self.models)

    def code_version(self) -> object:
        return plugins.code_key("tuned")

    def prepare(self, *, forks: bool) -> None:
        _ = self.parts
        if forks:
            self._llvm.measuring_plugin()

    def new_build(self, subject: "Subject[Any]", variant: Variant, folder: Path) -> CcBuild:
        return cast("LlvmSubject", subject).new_build(variant, folder)

    def builder(self, subject: "Subject[Any]", cleanup: ExitStack, *, will_profile: bool = False) -> "ClangBuilder":
        from compilers.llvm.bench import ClangBench
        from compilers.llvm.builder import PROFILING, ClangBuilder

        bench = ClangBench(cast("LlvmSubject", subject), cleanup, PROFILING if will_profile else None)
        return ClangBuilder(bench, self.parts, self.wishes)

    def plain_files(self, subject: "Subject[Any]", folder: Path) -> Files:
        units, flags = self._listed_units(subject), self.manifest.build.flags
        return Files(delivered_files(self.toolchain, self.manifest, units, flags, Variant(), folder))

    def about(self) -> dict[str, Any]:
        return {"clang": str(self.toolchain.clang)}


TUNER = ClangTuner
