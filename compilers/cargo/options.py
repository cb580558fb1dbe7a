"""The choices of `forkwise tune` for Cargo."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from compilers.cargo.toolchain import Rust, llvm_options
from compilers.cc.options import SHARED
from compilers.llvm import options as clang
from compilers.llvm.offering import llvm_names
from compilers.options import LTO, NATIVE, PGO, THIS_PROCESSOR, Option, Setting, open_options

UNITS, LEVEL = "codegen-units", "level"
_ABORTS = "a panic ends the process at once: no destructor runs, and neither catch_unwind nor a thread's join sees it"


def _aligned(option: str) -> dict[str, Setting]:
    return {str(1 << power): Setting(llvm=[f"-{option}={power}"], is_for_codegen=True) for power in (5, 6)}


def _only_llvm(option: Option, **more: Setting) -> Option:
    """The values of clang's option that need neither clang nor a plugin."""
    values = {v: s for v, s in option.values.items() if s.llvm and s.is_portable and not (s.flags or s.link)}
    return replace(option, values=values | more, settled_by=None, moves_floats=False)


_LLVM = {name: _only_llvm(option) for name, option in clang.OPTIONS.items() if name not in (PGO, LTO)}
OPTIONS = {
    **{name: option for name, option in _LLVM.items() if option.values},
    LEVEL: Option(
        "the optimisation level",
        {str(level): Setting(cargo={"opt-level": level}, own_profile=True) for level in (2, 3, "s", "z")},
    ),
    LTO: Option(
        "link-time optimisation across crates",
        {
            kind: Setting(cargo={LTO: kind}, llvm=[clang.KEEP_MOVES, *more], is_for_codegen=True)
            for kind, more in (("fat", []), ("thin", [clang.NO_UNSWITCHING]))
        },
        settled_by="-Clinker-plugin-lto",
    ),
    UNITS: Option(
        "the parts into which a crate is split", {"1": Setting(cargo={UNITS: 1}, own_profile=True)}, effect=0.03
    ),
    PGO: Option("a profile of the training workload", {"on": Setting()}, settled_by="-Cprofile-(use|generate)"),
    "vectorise": _only_llvm(clang.OPTIONS["vectorise"], off=Setting(["-Cno-vectorize-loops"])),
    "slp": Option("vectorisation of straight code", {"off": Setting(["-Cno-vectorize-slp"])}),
    "selects": _only_llvm(clang.OPTIONS["selects"], moves=Setting(llvm=[clang.KEEP_MOVES], is_for_codegen=True)),
    "align-functions": Option("function alignment", _aligned("align-all-functions")),
    "align-loops": Option("the alignment of inner loops", _aligned("x86-experimental-pref-innermost-loop-alignment")),
    "heap": replace(SHARED["heap"], settled_by="-Zsanitizer|--target=.*(?<!-gnu)$"),
    "panic": Option(
        "what a panic does",
        {"abort": Setting(cargo={"panic": "abort"}, own_profile=True, price=_ABORTS, needs_allow=True)},
        settled_by="-Cpanic=",
    ),
    "target-cpu": Option(
        "every instruction of this processor",
        {"native": Setting(["-Ctarget-cpu=native"], own_profile=True, price=THIS_PROCESSOR)},
        opt_in=NATIVE,
        settled_by="-Ctarget-cpu=",
        effect=0.03,
    ),
}
# For one crate. Both take the same profile.
CRATE_LEVEL = Option("the optimisation level", {str(level): Setting([f"-Copt-level={level}"]) for level in (2, 3)})


def offered(rust: Rust, opted_in: Collection[str], flags: Sequence[str]) -> dict[str, Option]:
    """For a program whose last crate gets these flags from Cargo."""
    own = " ".join(flags)

    def fits(_: str, __: str, setting: Setting) -> bool:
        is_own = any(f"-C{key}={value}" in flags for key, value in setting.cargo.items())
        return not is_own and all(name in llvm_options(rust) and name not in own for name in llvm_names(setting))

    return open_options(OPTIONS, opted_in, flags, (), fits)
