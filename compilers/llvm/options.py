"""The whole-program choices of `forkwise tune`, and what each tells clang."""

from compilers.cc.options import SECRETS, SHARED, openmp
from compilers.options import Option, Setting, numbered, with_flags

OPENMP = "__kmpc_fork_call"


def _llvm(**values: str) -> dict[str, Setting]:
    return {value: Setting(llvm=words.split()) for value, words in values.items()}


def _codegen(**values: str) -> dict[str, Setting]:
    return {value: Setting(llvm=words.split(), is_for_codegen=True) for value, words in values.items()}


_FOLDING = "-two-entry-phi-node-folding-threshold={} -phi-node-folding-threshold={}"
_BRANCH_PADDING = "-x86-branches-within-32B-boundaries"
_LAYOUT = "assembly that counts on the length of its own instructions, such as a table of jumps, may go wrong"
# Without the second option, lld drops entries that the program finds between __start_ and __stop_ symbols.
_COLLECTING = "-Wl,--gc-sections,-z,nostart-stop-gc"
# Once a mask from another file is inlined into a loop, these two passes would turn it into a branch on its secret.
KEEP_MOVES, NO_UNSWITCHING = "-x86-cmov-converter=false", "-unswitch-threshold=0"
# LLVM turns a select that it knows to be biased into a branch, also in code that must take constant time.
UNCOUNTED_SELECTS = "-pgo-instr-select=false"
# With a profile, LoopSink moves calls that write memory past stores (llvm-project 191581, 213025).
NO_LOOP_SINKING = "-max-uses-for-sinking=0"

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
            "full": Setting(["-flto"], llvm=[KEEP_MOVES], needs_lld=True),
            "thin": Setting(
                ["-flto=thin"], llvm=[KEEP_MOVES], link=[f"-Wl,-plugin-opt={NO_UNSWITCHING}"], needs_lld=True
            ),
        },
        # The linker would generate the code without the program's own options for LLVM.
        settled_by="-f(no-)?lto|-mllvm",
    ),
    "pgo": Option(
        "a profile of the training workload: on, for inlining only, or counted again in context after inlining",
        {
            "on": Setting(llvm=[NO_LOOP_SINKING]),
            "inlining": Setting(llvm=[NO_LOOP_SINKING], decisions={"everywhere": ["unprofiled"]}),
            "context": Setting(llvm=[NO_LOOP_SINKING]),
        },
        settled_by="-f(cs-)?profile-(instr-|sample-)?(use|generate)",
    ),
    "cold-code": Option("optimise cold code for speed too", _llvm(fast="-pgso=false"), "pgo"),
    "hot-inlining": Option(
        "the inlining limit of hot calls", numbered("-hot-callsite-threshold={}", 250, 1000, 10000, kind=_llvm), "pgo"
    ),
    "value-profile": Option(
        "specialise for counted lengths or callees", _llvm(lengths="-disable-icp", callees="-disable-memop-opt"), "pgo"
    ),
    "merge-branches": Option("test several biased branches at once", _llvm(off="-enable-chr=false"), "pgo"),
    "block-order": Option(
        "how blocks are laid out",
        _codegen(tsp="-enable-ext-tsp-block-placement", rotated="-force-precise-rotation-cost"),
    ),
    "inlining": Option("the inlining limit", numbered("-inline-threshold={}", 25, 100, 600, 2000, kind=_llvm)),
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
    "vector-width": SHARED["vector-width"],
    "tune": SHARED["tune"],
    "align-functions": SHARED["align-functions"],
    "align-loops": SHARED["align-loops"],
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
        with_flags(off="-fno-vectorize") | _llvm(wide="-vectorizer-maximize-bandwidth"),
        moves_floats=True,
    ),
    "interleave": Option(
        "interleaving of vector loops",
        numbered("-force-target-max-vector-interleave={}", 1, 4, kind=_llvm),
        moves_floats=True,
    ),
    "slp": Option("vectorisation of straight code", with_flags(off="-fno-slp-vectorize"), moves_floats=True),
    "unroll": Option(
        "loop unrolling",
        with_flags(off="-fno-unroll-loops")
        | _llvm(
            little="-unroll-runtime=false -unroll-allow-partial=false",
            more="-unroll-runtime -unroll-allow-partial -unroll-partial-threshold=150",
            most="-unroll-runtime -unroll-runtime-multi-exit -unroll-partial-threshold=300 -unroll-max-count=4",
        ),
        moves_floats=True,
    ),
    "full-unroll": Option(
        "the size limit of complete unrolling",
        numbered("-unroll-threshold={}", 100, 1500, kind=_llvm),
        moves_floats=True,
    ),
    "unswitch": Option(
        "the size limit of unswitching",
        {
            "0": Setting(llvm=["-unswitch-threshold=0"]),
            "400": Setting(llvm=["-unswitch-threshold=400"], price=SECRETS, needs_allow=True),
        },
    ),
    "selects": Option(
        "conditional moves or branches",
        {
            "moves": Setting(llvm=[KEEP_MOVES], decisions={"everywhere": ["branchless"]}),
            "stock": Setting(
                llvm=["-x86-cmov-converter=true"],
                own_profile=True,
                counts_selects=True,
                price=SECRETS,
                needs_allow=True,
            ),
            "branches": Setting(
                llvm=["-x86-cmov-converter=true", "-x86-cmov-converter-force-all"],
                price=SECRETS,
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
    "strings": SHARED["strings"],
    "jump-tables": SHARED["jump-tables"],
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
    "pie": SHARED["pie"],
    "plt": SHARED["plt"],
    "heap": SHARED["heap"],
    "dead-code": Option(
        "the linker drops unused functions, or also folds equal ones",
        {
            "dropped": Setting(link=[_COLLECTING]),
            "folded": Setting(link=[_COLLECTING, "-Wl,--icf=safe"], needs_lld=True),
        },
        # A linker script may gather entries from sections that nothing refers to.
        settled_by=r"(-Wl,(.*,)?)?(-T|--script|--no-gc-sections|--icf=)|.*\.(ld|lds)$",
    ),
    "march": SHARED["march"],
    "floats": SHARED["floats"],
    **openmp(OPENMP, "__kmpc_dispatch_init"),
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
