"""The choices for which clang and GCC take the same flags."""

from compilers.options import NATIVE, REORDERING, THIS_PROCESSOR, Option, Setting, numbered, with_flags
from timing.cores import CORES

SECRETS = "code that was written to take constant time may branch on its secrets"
_THREADS = [1 << power for power in range((len(CORES) - 1).bit_length())]
_ROUNDING = "-fassociative-math -freciprocal-math -fno-signed-zeros -fno-trapping-math -fno-math-errno"
_KEPT = "memory that the program frees may stay resident until it ends, and no limit holds for how much"
_HEAPS = {"keep": _KEPT, "huge": f"{_KEPT}; 257 MB of its heap may also be resident when little of that is in use"}
_MIMALLOC = (
    "the program contains mimalloc, whose MIT licence asks that its notice goes with every copy; it may need more"
    " memory, and glibc's heap checks, mallinfo and malloc_trim no longer apply"
)
# Before C++20, libstdc++ keeps the code of std::string in its shared library. Its own _GLIBCXX_ASSERTIONS uses this
# value too. With 0 the streams would follow, whose facets must exist only once in a process.
_OWN_STRINGS = """\
#include_next <bits/c++config.h>
#if defined _GLIBCXX_EXTERN_TEMPLATE && _GLIBCXX_EXTERN_TEMPLATE > 0
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
#endif
"""

SHARED = {
    "vector-width": Option(
        "the preferred bits of a vector",
        numbered("-mprefer-vector-width={}", 128, 256, 512),
        settled_by="-mprefer-vector-width=",
        x86=True,
        moves_floats=True,
    ),
    "tune": Option(
        "schedule for this processor, with no new instructions",
        with_flags(native=""),
        settled_by="-mtune=",
        moves_floats=True,
    ),
    "align-functions": Option(
        "function alignment", numbered("-falign-functions={}", 32, 64), settled_by="-falign-functions="
    ),
    "align-loops": Option("loop alignment", numbered("-falign-loops={}", 1, 32, 64), settled_by="-falign-loops="),
    "strings": Option(
        "the code of libstdc++'s std::string is compiled with the program, so that it can be inlined",
        {"compiled": Setting(headers={"bits/c++config.h": _OWN_STRINGS}, own_profile=True)},
        symbol="_ZNSt7__cxx1112basic_string",
    ),
    "jump-tables": Option("tables for switches", with_flags(off="-fno-jump-tables")),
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
    "march": Option(
        "every instruction of this processor",
        {"native": Setting(["-march=native", "-ffp-contract=off"], own_profile=True, price=THIS_PROCESSOR)},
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
}


def openmp(parallel: str, scheduled: str) -> dict[str, Option]:
    """For programs that call these functions of the compiler's runtime."""
    schedules = "static", "static,1", "dynamic,1", "dynamic,64", "guided"
    return {
        "threads": Option("OpenMP's threads", _env("OMP_NUM_THREADS", *map(str, _THREADS)), symbol=parallel),
        "schedule": Option("OpenMP's schedule(runtime)", _env("OMP_SCHEDULE", *schedules), symbol=scheduled),
        "affinity": Option("OpenMP's binding of threads", _env("OMP_PROC_BIND", "close", "spread"), symbol=parallel),
    }


def _env(name: str, *values: str) -> dict[str, Setting]:
    return {value: Setting(env={name: value}) for value in values}
