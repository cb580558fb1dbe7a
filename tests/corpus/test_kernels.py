import re
import subprocess
import tomllib
from collections import Counter

import pytest

from corpus.kernels import FAMILIES, TARGETS, kernel_programs, kernel_source, write_program
from corpus.kernels.families import NEST_FAMILIES

STRICT = ["-Wall", "-Wextra", "-Werror", "-ffp-contract=off", "-fno-math-errno"]
SANITIZERS = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
# MXCSR's sticky flags for an invalid operation, a denormal operand, division by zero, overflow and underflow.
FLOAT_WATCH = """
__attribute__((destructor)) static void watch(void) { if (__builtin_ia32_stmxcsr() & 31) __builtin_abort(); }
"""


def output_of(toolchain, folder, source, flags, seed="1"):
    (folder / "kernels.c").write_text(source)
    subprocess.run([toolchain.clang, *STRICT, *flags, "kernels.c", "-lm", "-o", "kernels"], cwd=folder, check=True)
    return subprocess.run([folder / "kernels", seed], check=True, capture_output=True, text=True).stdout


def kernel_bodies(source):
    bodies = re.findall(r"u64 kernel_\d+(\(.*?\n\})", source, flags=re.DOTALL)
    return [re.sub(r"(k|record)\d+_", "", body) for body in bodies]


def test_source_depends_only_on_family_and_seed():
    assert kernel_source("stencil", 3, 20) == kernel_source("stencil", 3, 20)
    assert kernel_bodies(kernel_source("stencil", 3, 20)) != kernel_bodies(kernel_source("stencil", 4, 20))


@pytest.mark.parametrize("family", FAMILIES)
def test_kernels_are_nearly_all_distinct(family):
    bodies = kernel_bodies(kernel_source(family, 1, 500))
    assert len(bodies) == 500
    assert len(set(bodies)) >= 495


def test_bad_requests_name_their_cause():
    with pytest.raises(ValueError, match="choose from elementwise"):
        kernel_source("nonesuch", 1, 1)
    with pytest.raises(ValueError, match="at least one kernel"):
        kernel_source("stencil", 1, 0)


def test_every_family_has_programs_for_both_targets_and_nests_have_more():
    programs = kernel_programs()
    assert len({program.name for program in programs}) == len({program.seed for program in programs}) == 64
    counts = Counter((program.family, program.target) for program in programs)
    assert counts == {(f, target): 3 if f in NEST_FAMILIES else 1 for f in FAMILIES for target in TARGETS}


def test_manifest_describes_the_program(tmp_path):
    program = kernel_programs()[1]
    manifest = tomllib.loads(write_program(program, tmp_path / "new").read_text())
    assert manifest["name"] == program.name == "kernels-reduction-v3-00"
    assert "-march=x86-64-v3" in manifest["build"]["flags"]
    assert manifest["run"]["train"] != manifest["run"]["validate"]
    assert manifest["learning"] == {"role": "synthetic", "group": "kernels-reduction", "scope": "function"}
    assert (tmp_path / "new" / "kernels.c").read_text() == kernel_source(program.family, program.seed, program.count)


@pytest.mark.parametrize("family", FAMILIES)
def test_results_are_defined_and_independent_of_optimisation(toolchain, tmp_path, family):
    source = kernel_source(family, 1, 3)
    expected = output_of(toolchain, tmp_path, source + FLOAT_WATCH, ["-O0"])
    assert len(expected.splitlines()) == 3
    assert output_of(toolchain, tmp_path, source, ["-O3"]) == expected
    assert output_of(toolchain, tmp_path, source, SANITIZERS) == expected


def test_the_argument_changes_the_data(toolchain, tmp_path):
    source = kernel_source("elementwise", 1, 3)
    first, second = (output_of(toolchain, tmp_path, source, ["-O3"], seed).splitlines() for seed in "12")
    assert not set(first) & set(second)
