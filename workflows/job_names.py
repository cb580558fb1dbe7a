"""The names of jobs and tags. This needs no large library, so that the command line starts quickly."""

from compilers.registry import COMPILERS

# For each compiler, the small job and the one with its whole corpus.
JOBS = {name: tuple(compiler.jobs) for name, compiler in COMPILERS.items()}
COMPILER_OF_JOB = {job: compiler for compiler, jobs in JOBS.items() for job in jobs}
FULL_JOBS = tuple(full for _, full in JOBS.values())
# A run's tag, which tells the assets that are not divided by program which compiler's models to make.
COMPILER_TAG = "forkwise/compiler"
INLINING_JOBS = ("inlining", "inlining_full", "native_image", "native_image_full")
# The inlining thesis's, for its endpoint.
PORT = 8001
# Those that measure within a budget. The second trains nothing.
NIGHTLY, MEASURE = NIGHT_JOBS = ("nightly", "measure")
# Set by `forkwise daemon`: the schedule and the sensor are on unless someone stopped them.
AUTOMATION_VARIABLE = "FORKWISE_AUTOMATION"
