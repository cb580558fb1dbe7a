"""The whole-program choices of `forkwise tune`, and what each tells clang."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from timing.cores import CORES

NATIVE, REORDERING = "--march-native", "--reorder-floats"
# What a program must call for the option to be offered.
OPENMP, _RUNTIME_SCHEDULE = "__kmpc_fork_call", "__kmpc_dispatch_init"


@dataclass(frozen=True)
class Setting:
    """`llvm` are LLVM's own options, which the linker gets too. `decisions` go into the tuned plugin's file."""

    flags: Sequence[str] = ()
    llvm: Sequence[str] = ()
    link: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    decisions: Mapping[str, Any] = field(default_factory=dict)
    models: Sequence[str] = ()
    needs_runtime: bool = False
    needs_mimalloc: bool = False
    # The text of a header that stands before libstdc++'s own bits/c++config.h.
    library_config: str = ""
    # It changes the code that a profile counts, so it needs a profile of its own.
    own_profile: bool = False
    # Its profile says how often each select is true.
    counts_selects: bool = False
    needs_lld: bool = False
    # Its flags stay out of shared libraries and of their objects.
    executables_only: bool = False
    # What the user gives up for it.
    price: str | None = None
    # It is searched only with --allow, since it can undo a protection or break code that relies on its layout.
    needs_allow: bool = False

    # It acts only on the generation of machine code, which under LTO is the linker's work.
    is_for_codegen: bool = False

    @property
    def only_relinks(self) -> bool:
        """Whether a build with LTO can keep its objects."""
        return self.is_for_codegen or not (
            self.flags or self.llvm or self.decisions or self.models or self.library_config
        )

    @property
    def is_portable(self) -> bool:
        """Whether a stock clang builds it without a plugin or a library of Forkwise's."""
        return not (self.decisions or self.models or self.needs_runtime or self.needs_mimalloc)


@dataclass(frozen=True)
class Option:
    """Not choosing a value leaves the program's own flags. It is offered only with `needs`, and never with `unless`."""

    meaning: str
    values: Mapping[str, Setting]
    needs: str | None = None
    unless: str | None = None
    opt_in: str | None = None
    # Flags by which the user has already decided.
    settled_by: str | None = None
    symbol: str | None = None
    x86: bool = False
    # Where the program's own flags allow reordering floating point, it decides the order, and so the rounding.
    moves_floats: bool = False


def _flags(**values: str) -> dict[str, Setting]:
    return {value: Setting(flags=words.split()) for value, words in values.items()}


def _llvm(**values: str) -> dict[str, Setting]:
    return {value: Setting(llvm=words.split()) for value, words in values.items()}


def _codegen(**values: str) -> dict[str, Setting]:
    return {value: Setting(llvm=words.split(), is_for_codegen=True) for value, words in values.items()}


def _numbers(kind: str, pattern: str, *amounts: int) -> dict[str, Setting]:
    make = _llvm if kind == "llvm" else _flags
    return make(**{str(amount): pattern.format(amount) for amount in amounts})


def _env(name: str, *values: str) -> dict[str, Setting]:
    return {value: Setting(env={name: value}) for value in values}


_THREADS = [1 << power for power in range((len(CORES) - 1).bit_length())]
_FOLDING = "-two-entry-phi-node-folding-threshold={} -phi-node-folding-threshold={}"
_BRANCH_PADDING = "-x86-branches-within-32B-boundaries"
_ROUNDING = "-fassociative-math -freciprocal-math -fno-signed-zeros -fno-trapping-math -fno-math-errno"
_KEPT = "memory that the program frees may stay resident until it ends, and no limit holds for how much"
_HEAPS = {"keep": _KEPT, "huge": f"{_KEPT}; 257 MB of its heap may also be resident when little of that is in use"}
_MIMALLOC = (
    "the program contains mimalloc, whose MIT licence asks that its notice goes with every copy; it may need more"
    " memory, and glibc's heap checks, mallinfo and malloc_trim no longer apply"
)
_SECRETS = "code that was written to take constant time may branch on its secrets"
_LAYOUT = "assembly that counts on the length of its own instructions, such as a table of jumps, may go wrong"
_THIS_PROCESSOR = "the program may not run on other processors"
# Before C++20, libstdc++ keeps the code of std::string in its shared library. Its own _GLIBCXX_ASSERTIONS uses this
# value too. With 0 the streams would follow, whose facets must exist only once in a process.
_OWN_STRINGS = """\
#include_next <bits/c++config.h>
#if defined _GLIBCXX_EXTERN_TEMPLATE && _GLIBCXX_EXTERN_TEMPLATE > 0
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
#endif
"""
# Without the second option, lld drops entries that the program finds between __start_ and __stop_ symbols.
_COLLECTING = "-Wl,--gc-sections,-z,nostart-stop-gc"
# Once a mask from another file is inlined into a loop, these two passes would turn it into a branch on its secret.
_KEEP_MOVES, _NO_LATE_UNSWITCHING = "-x86-cmov-converter=false", "-Wl,-plugin-opt=-unswitch-threshold=0"
# With a profile, LoopSink moves calls that write memory past stores (llvm-project 191581, 213025).
_NO_LOOP_SINKING = "-max-uses-for-sinking=0"

OPTIONS = {
    "level": Option(
        "the optimisation level",
        {level: Setting([f"-{level}"], own_profile=True) for level in ("O2", "O3", "Os", "Oz")},
        settled_by="-Ofast",
        moves_floats=True,
    ),
    "lto": Option(
        "link-time optimisation",
        {
            "full": Setting(["-flto"], llvm=[_KEEP_MOVES], needs_lld=True),
            "thin": Setting(["-flto=thin"], llvm=[_KEEP_MOVES], link=[_NO_LATE_UNSWITCHING], needs_lld=True),
        },
        # The linker would generate the code without the program's own options for LLVM.
        settled_by="-f(no-)?lto|-mllvm",
    ),
    "pgo": Option(
        "a profile of the training workload: on, for inlining only, or counted again in context after inlining",
        {
            "on": Setting(llvm=[_NO_LOOP_SINKING]),
            "inlining": Setting(llvm=[_NO_LOOP_SINKING], decisions={"everywhere": ["unprofiled"]}),
            "context": Setting(llvm=[_NO_LOOP_SINKING]),
        },
        settled_by="-f(cs-)?profile-(instr-|sample-)?(use|generate)",
    ),
    "cold-code": Option("optimise cold code for speed too", _llvm(fast="-pgso=false"), "pgo"),
    "hot-inlining": Option(
        "the inlining limit of hot calls", _numbers("llvm", "-hot-callsite-threshold={}", 250, 1000, 10000), "pgo"
    ),
    "value-profile": Option(
        "specialise for counted lengths or callees", _llvm(lengths="-disable-icp", callees="-disable-memop-opt"), "pgo"
    ),
    "merge-branches": Option("test several biased branches at once", _llvm(off="-enable-chr=false"), "pgo"),
    "block-order": Option(
        "how blocks are laid out",
        _codegen(tsp="-enable-ext-tsp-block-placement", rotated="-force-precise-rotation-cost"),
    ),
    "inlining": Option("the inlining limit", _numbers("llvm", "-inline-threshold={}", 25, 100, 600, 2000)),
    "models": Option(
        "Forkwise's learned models",
        {
            name: Setting(models=name.split("+"))
            for name in ("unroll", "branch", "unroll+branch", "nest+version+unroll")
        },
        unless="pgo",
        moves_floats=True,
    ),
    "versions": Option(
        "a second version of hot functions, which runs only on processors that have these instructions",
        {name: Setting(decisions={"versions": name}) for name in ("avx2", "avx512")},
        unless="march",
        settled_by="-march=native",
        x86=True,
        moves_floats=True,
    ),
    "vector-width": Option(
        "the preferred bits of a vector",
        _numbers("flags", "-mprefer-vector-width={}", 128, 256, 512),
        settled_by="-mprefer-vector-width=",
        x86=True,
        moves_floats=True,
    ),
    "tune": Option(
        "schedule for this processor, with no new instructions",
        _flags(native=""),
        settled_by="-mtune=",
        moves_floats=True,
    ),
    "align-functions": Option(
        "function alignment", _numbers("flags", "-falign-functions={}", 32, 64), settled_by="-falign-functions="
    ),
    "align-loops": Option(
        "loop alignment", _numbers("flags", "-falign-loops={}", 1, 32, 64), settled_by="-falign-loops="
    ),
    "align-jumps": Option(
        "the alignment of blocks that only jumps reach",
        _codegen(**{str(1 << power): f"-align-all-nofallthru-blocks={power}" for power in (4, 5)}),
    ),
    "align-branches": Option(
        "padding that keeps branches off 32-byte boundaries, where Skylake and its kin cannot cache them",
        {
            name: Setting(llvm=[_BRANCH_PADDING, *more], price=_LAYOUT, needs_allow=True)
            for name, more in (("padded", ["-x86-pad-max-prefix-size=5"]), ("nops", []))
        },
        settled_by="-mbranches-within-32B-boundaries|-malign-branch",
        x86=True,
    ),
    "vectorise": Option(
        "loop vectorisation",
        _flags(off="-fno-vectorize") | _llvm(wide="-vectorizer-maximize-bandwidth"),
        moves_floats=True,
    ),
    "interleave": Option(
        "interleaving of vector loops",
        _numbers("llvm", "-force-target-max-vector-interleave={}", 1, 4),
        moves_floats=True,
    ),
    "slp": Option("vectorisation of straight code", _flags(off="-fno-slp-vectorize"), moves_floats=True),
    "unroll": Option(
        "loop unrolling",
        _flags(off="-fno-unroll-loops")
        | _llvm(
            little="-unroll-runtime=false -unroll-allow-partial=false",
            more="-unroll-runtime -unroll-allow-partial -unroll-partial-threshold=150",
            most="-unroll-runtime -unroll-runtime-multi-exit -unroll-partial-threshold=300 -unroll-max-count=4",
        ),
        moves_floats=True,
    ),
    "full-unroll": Option(
        "the size limit of complete unrolling", _numbers("llvm", "-unroll-threshold={}", 100, 1500), moves_floats=True
    ),
    "unswitch": Option(
        "the size limit of unswitching",
        {
            "0": Setting(llvm=["-unswitch-threshold=0"]),
            "400": Setting(llvm=["-unswitch-threshold=400"], price=_SECRETS, needs_allow=True),
        },
    ),
    "selects": Option(
        "conditional moves or branches",
        {
            "moves": Setting(llvm=[_KEEP_MOVES], decisions={"everywhere": ["branchless"]}),
            "stock": Setting(
                llvm=["-x86-cmov-converter=true"],
                own_profile=True,
                counts_selects=True,
                price=_SECRETS,
                needs_allow=True,
            ),
            "branches": Setting(
                llvm=["-x86-cmov-converter=true", "-x86-cmov-converter-force-all"],
                price=_SECRETS,
                needs_allow=True,
            ),
        },
        x86=True,
    ),
    "speculation": Option(
        "how much is computed to save a branch",
        {
            name: Setting(llvm=_FOLDING.format(*limits).split(), own_profile=True)
            for name, limits in (("less", (1, 0)), ("more", (12, 6)))
        },
    ),
    "library-calls": Option(
        "inline code for the usual case of strcmp, memcmp, getc, putc and their kin",
        {"shortened": Setting(decisions={"everywhere": ["shortcuts"]})},
    ),
    "strings": Option(
        "the code of libstdc++'s std::string is compiled with the program, so that it can be inlined",
        {"compiled": Setting(library_config=_OWN_STRINGS, own_profile=True)},
        symbol="_ZNSt7__cxx1112basic_string",
    ),
    "jump-tables": Option("tables for switches", _flags(off="-fno-jump-tables")),
    "threading": Option("jump threading", _llvm(more="-jump-threading-threshold=30")),
    "tails": Option(
        "copying and merging the ends of blocks",
        _codegen(
            unmerged="-enable-tail-merge=false",
            copied="-tail-dup-placement-threshold=12 -tail-dup-placement-aggressive-threshold=12",
        ),
    ),
    "redundancy": Option("partial redundancy elimination", _llvm(off="-enable-pre=false -enable-load-pre=false")),
    "strength": Option("loop strength reduction", _codegen(off="-disable-lsr", registers="-lsr-insns-cost=false")),
    "hoisting": Option("moving machine code out of loops", _codegen(off="-disable-machine-licm")),
    "scheduler": Option("instruction scheduling", _codegen(off="-enable-misched=false", parallel="-misched=ilpmax")),
    "spills": Option("where registers are spilled", _codegen(seldom="-split-spill-mode=size")),
    "pie": Option(
        "position-independent code",
        {
            "off": Setting(
                ["-fno-pie"],
                link=["-no-pie"],
                executables_only=True,
                price="the program's own code lies at a fixed address, which weakens address randomisation",
                needs_allow=True,
            )
        },
        settled_by="-f(no-)?(pic|PIC|pie|PIE)$|-(static-)?pie$",
    ),
    "plt": Option(
        "calls into shared libraries through a stub",
        # It ends lazy binding, on which a library relies if its host lacks a function that it never calls.
        {"off": Setting(["-fno-plt"], executables_only=True)},
        settled_by=r"-f(no-)?plt$|(-Wl,(.*,)?)?(-z)?(lazy|retpolineplt)(,|$)|.*-unresolved-symbols",
    ),
    "heap": Option(
        "glibc's malloc keeps freed memory, or also asks for huge pages, or mimalloc takes its place",
        {
            name: Setting(link=[f"-Wl,-u,forkwise_heap_{name}"], needs_runtime=True, executables_only=True, price=price)
            for name, price in _HEAPS.items()
        }
        | {
            "mimalloc": Setting(
                link=["-Wl,-u,mi_malloc"], needs_mimalloc=True, executables_only=True, price=_MIMALLOC, needs_allow=True
            )
        },
        settled_by="-fsanitize=",
    ),
    "dead-code": Option(
        "the linker drops unused functions, or also folds equal ones",
        {
            "dropped": Setting(link=[_COLLECTING]),
            "folded": Setting(link=[_COLLECTING, "-Wl,--icf=safe"], needs_lld=True),
        },
        # A linker script may gather entries from sections that nothing refers to.
        settled_by=r"(-Wl,(.*,)?)?(-T|--script|--no-gc-sections|--icf=)|.*\.(ld|lds)$",
    ),
    "march": Option(
        "every instruction of this processor",
        {"native": Setting(["-march=native", "-ffp-contract=off"], own_profile=True, price=_THIS_PROCESSOR)},
        opt_in=NATIVE,
        settled_by="-march=",
        x86=True,
        moves_floats=True,
    ),
    "floats": Option(
        "reordering floating-point arithmetic",
        {"reordered": Setting(_ROUNDING.split(), own_profile=True, price="other inputs may be rounded differently")},
        opt_in=REORDERING,
    ),
    "threads": Option("OpenMP's threads", _env("OMP_NUM_THREADS", *map(str, _THREADS)), symbol=OPENMP),
    "schedule": Option(
        "OpenMP's schedule(runtime)",
        _env("OMP_SCHEDULE", "static", "static,1", "dynamic,1", "dynamic,64", "guided"),
        symbol=_RUNTIME_SCHEDULE,
    ),
    "affinity": Option("OpenMP's binding of threads", _env("OMP_PROC_BIND", "close", "spread"), symbol=OPENMP),
}

# Function passes that may run after inlining, in any order. None reorders floating point.
PASSES = ("gvn", "sink", "jump-threading", "reassociate")
# Earlier releases searched these, so --without and stored trials may name them. Each has its reports in llvm-project.
WITHDRAWN = {
    "threading=states": (211090,),
    "slp=eager": (165878,),
    "hoisting=undone": (77971,),
    "flatten-cfg": (217313,),
    "loop-flatten": (212176,),
    "gvn-hoist": (49410, 138345),
    "gvn-sink": (138345, 155184),
    "irce": (57523,),
    "loop-versioning-licm": (116443, 135168),
    "nary-reassociate": (56335,),
    "slsr": (162930,),
}
