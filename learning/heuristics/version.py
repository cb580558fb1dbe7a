"""Whether a function gets a version with AVX2, or with AVX-512 as well, for the processors that have them."""

from learning.heuristics.declaration import Heuristic

VERSION = Heuristic(
    name="version",
    compiler="llvm",
    actions=("avx2", "avx512"),
    task="regression",
    threshold=0.005,
    price_of_byte=1.6e-5,
    max_gain=1.0,
    margin=0.03,
    adds_copies=True,
    optional=True,
)
# What the processor must have for a fork to run, by Linux's names.
NEEDED_FLAGS = {
    "avx2": {"avx2", "bmi1", "bmi2", "abm", "movbe"},
    "avx512": {"avx2", "avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512cd", "avx512_vbmi2"},
}
