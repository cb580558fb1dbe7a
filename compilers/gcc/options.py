"""The choices of `forkwise tune` for GCC. None changes what a valid program means, unless it is opt-in."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from compilers.cc.options import SECRETS, SHARED, openmp
from compilers.cc.own_flags import is_another_level
from compilers.gcc.toolchain import Gcc, listed
from compilers.options import LTO, PGO, Option, Setting, numbered, open_options, with_flags

OPENMP = "GOMP_parallel"
# These are also tried in each hot file alone.
FOR_FILES = ("level", "unroll", "vectorise", "align-loops", "tree-pre", "gcse", "tracer")
# GCC lists these as off, and then switches them on where it unrolls loops.
_WITH_UNROLLING = ("web", "rename-registers")
_SHORTCUTS = {name: (Path(__file__).with_name("headers") / name).read_text() for name in ("stdio.h", "string.h")}


def _switch(name: str, meaning: str, *, moves_floats: bool = False) -> tuple[str, Option]:
    """Only the value that the usual build does not have is offered."""
    values = with_flags(on=f"-f{name}", off=f"-fno-{name}")
    return name, Option(meaning, values, settled_by=f"-f(no-)?{name}$", moves_floats=moves_floats)


def _limit(meaning: str, name: str, *amounts: int, needs: str | None = None, own_profile: bool = False) -> Option:
    values = {str(amount): Setting([f"--param={name}={amount}"], own_profile=own_profile) for amount in amounts}
    return Option(meaning, values, needs, settled_by=f"(--param=)?{name}=")


_SWITCHES = dict(
    (
        _switch("tracer", "copying the ends of hot paths"),
        _switch("split-paths", "copying the end of a loop into its branches"),
        _switch("crossjumping", "merging equal ends of blocks"),
        _switch("tree-tail-merge", "merging equal blocks"),
        _switch("gcse", "common subexpressions in machine code"),
        _switch("gcse-after-reload", "removing loads of spilled values"),
        _switch("tree-pre", "partial redundancy elimination"),
        _switch("code-hoisting", "computing early what every path needs"),
        _switch("tree-sink", "computing late what only some paths need"),
        _switch("tree-loop-im", "moving invariants out of loops"),
        _switch("ivopts", "rewriting induction variables"),
        _switch("unswitch-loops", "copying a loop for each side of an invariant branch"),
        _switch("split-loops", "splitting a loop where a condition changes"),
        _switch("peel-loops", "peeling loops with few iterations"),
        _switch("predictive-commoning", "reusing values of earlier iterations"),
        _switch("tree-loop-distribute-patterns", "turning loops into memset and memcpy"),
        _switch("tree-slp-vectorize", "vectorisation of straight code", moves_floats=True),
        _switch("prefetch-loop-arrays", "prefetching in loops over arrays"),
        _switch("reorder-blocks-and-partition", "moving cold blocks out of their functions"),
        _switch("ipa-cp-clone", "copying functions for constant arguments"),
        _switch("devirtualize-speculatively", "guessing the targets of virtual calls"),
        _switch("inline-functions-called-once", "inlining functions that have one caller"),
        _switch("tree-ter", "computing temporaries where they are used"),
        _switch("rename-registers", "renaming registers to avoid false dependences"),
        _switch("web", "splitting registers into independent lifetimes"),
        _switch("schedule-insns2", "instruction scheduling after register allocation"),
        _switch("ira-loop-pressure", "weighing register pressure before moving invariants"),
        _switch("live-range-shrinkage", "ordering instructions to save registers"),
    )
)

OPTIONS = {
    "level": Option(
        "the optimisation level",
        {level: Setting([f"-{level}"], own_profile=True) for level in ("O2", "O3", "Os")},
        settled_by="-Ofast",
        moves_floats=True,
    ),
    LTO: Option(
        "link-time optimisation, in parallel parts or in one",
        {
            "on": Setting(["-flto"], link=["-flto=auto"]),
            "whole": Setting(["-flto"], link=["-flto-partition=one"]),
        },
        settled_by="-f(no-)?lto",
    ),
    PGO: Option(
        "a profile of the training workload: code that it missed is optimised as usual, or with strict for size",
        {"on": Setting(["-fprofile-partial-training"]), "strict": Setting()},
        settled_by="-f(auto-profile|profile-(use|generate|arcs))|--coverage",
    ),
    "hot-code": _limit(
        "the thousandths of all work that count as hot", "hot-bb-count-ws-permille", 970, 999, needs=PGO
    ),
    "hot-blocks": _limit("how rare a block may be and still count as hot", "hot-bb-count-fraction", 200000, needs=PGO),
    "inlining": _limit("the inlining limit", "max-inline-insns-auto", 15, 80, 200),
    "declared-inlining": _limit("the inlining limit of inline functions", "max-inline-insns-single", 70, 600),
    "early-inlining": _limit(
        "the inlining limit before the profile", "early-inlining-insns", 40, 100, own_profile=True
    ),
    "inlining-gain": _limit("the gain in percent that lifts the inlining limits", "inline-min-speedup", 2, 30),
    "unit-growth": _limit("the percent by which inlining may grow the program", "inline-unit-growth", 15, 150),
    "function-growth": _limit("the size from which inlining spares a function", "large-function-insns", 800, 12000),
    "cloning": _limit("the gain that a copy for constant arguments must promise", "ipa-cp-eval-threshold", 50),
    "unroll": Option(
        "loop unrolling",
        with_flags(
            off="-fno-unroll-loops",
            little="-funroll-loops --param=max-unroll-times=2",
            some="-funroll-loops --param=max-unroll-times=4",
            more="-funroll-loops --param=max-unrolled-insns=400 --param=max-average-unrolled-insns=200",
        ),
        settled_by="-f(no-)?unroll-(all-)?loops",
        moves_floats=True,
    ),
    "full-unroll": _limit("the size limit of complete unrolling", "max-completely-peeled-insns", 50, 800),
    "vectorise": Option(
        "loop vectorisation",
        with_flags(
            off="-fno-tree-loop-vectorize",
            cheap="-ftree-loop-vectorize -fvect-cost-model=very-cheap",
            eager="-ftree-loop-vectorize -fvect-cost-model=unlimited",
        ),
        settled_by="-fno-tree-(loop-)?vectorize",
        moves_floats=True,
    ),
    "threading": _limit("the size limit of jump threading", "max-jump-thread-duplication-stmts", 5, 50),
    "dispatch": _limit("the size limit of copying a computed goto", "max-goto-duplication-insns", 100),
    "selects": Option(
        "conditional moves or branches",
        {
            "moves": Setting([f"--param=max-rtl-if-conversion-{kind}predictable-cost=100" for kind in ("", "un")]),
            "branches": Setting(["-fno-if-conversion", "-fno-if-conversion2"], price=SECRETS, needs_allow=True),
        },
    ),
    "scheduler": Option(
        "instruction scheduling before register allocation", with_flags(on="-fschedule-insns -fsched-pressure")
    ),
    "registers": Option(
        "register allocation",
        with_flags(whole="-fira-region=one", loops="-fira-region=all", priority="-fira-algorithm=priority"),
    ),
    "string-operations": Option(
        "memcpy and memset of unknown length",
        with_flags(calls="-mstringop-strategy=libcall", inline="-minline-stringops-dynamically"),
        x86=True,
    ),
    "library-calls": Option(
        "inline code for the usual case of strcmp, memcmp, getc, putc and their kin",
        {"shortened": Setting(headers=_SHORTCUTS, own_profile=True)},
        settled_by="-fno-builtin|-ffreestanding|-fsanitize=",
        effect=0.03,
    ),
    "align-jumps": Option(
        "the alignment of blocks that only jumps reach",
        numbered("-falign-jumps={}", 1, 32),
        settled_by="-falign-jumps=",
    ),
    **_SWITCHES,
    **SHARED,
    "dead-code": Option(
        "the linker drops unused functions",
        {"dropped": Setting(["-ffunction-sections", "-fdata-sections"], link=["-Wl,--gc-sections"])},
        settled_by=r"(-Wl,(.*,)?)?(-T|--script|--(no-)?gc-sections)|.*\.(ld|lds)$",
    ),
    **openmp(OPENMP, "GOMP_loop_maybe_nonmonotonic_runtime"),
}


def offered(gcc: Gcc, opted_in: Collection[str], flags: Sequence[str], symbols: set[str]) -> dict[str, Option]:
    """The options that this GCC lists, for a program with these flags and symbols."""
    states = listed(gcc, "-O3", "-fprofile-use")

    def fits(name: str, value: str, setting: Setting) -> bool:
        if name in _SWITCHES:
            is_on = states.get(f"-f{name}") == "[enabled]" or name in _WITH_UNROLLING
            return f"-f{name}" in states and is_on == (value == "off")
        if name == "level":
            return is_another_level(value, flags)
        return name in SHARED or all(_is_listed(flag, states) for flag in setting.flags)

    native = Setting([f"-mtune={listed(gcc, '-mtune=native').get('-mtune', 'generic')}"])
    # By its name, so that the flags give the same program on a build server.
    tuning = replace(OPTIONS["tune"], values={"native": native})
    return open_options(OPTIONS | {"tune": tuning}, opted_in, flags, symbols, fits)


def _is_listed(flag: str, states: Mapping[str, str]) -> bool:
    name = flag.rpartition("=")[0] or flag
    return name in states or name.replace("-fno-", "-f") in states
