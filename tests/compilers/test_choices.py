"""A default choice is right for every valid program, and undoes none of the user's flags."""

import itertools
import os
import platform
import re
import subprocess
from pathlib import Path

import polars as pl
import pytest

from compilers.cc import wrappers
from compilers.cc.builds import Variant
from compilers.llvm import offering, options, pgo
from compilers.llvm.builds import additions
from compilers.llvm.compiler import COMPILER as LLVM
from compilers.llvm.options import OPTIONS
from compilers.llvm.recipes import PROFILE_OPTIONS, Recipe
from compilers.llvm.tuner import ClangTuner, offered_models, parts_of
from learning.tuning.space import PASSES
from warehouse.knowledge import read_knowledge
from workflows import policies
from workflows.tuning import knowledge
from workflows.tuning.request import Request, check_fit, space_of

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="they read x86-64 assembly")

SUM = """\
float sum(const float *terms, int n) {
  float total = 0;
  /*PRAGMA*/
  for (int i = 0; i < n; i++) total += terms[i] * 0.3f;
  return total;
}
"""
SCALE = """\
void scale(float *restrict to, const float *from, float by, int n) {
  for (int i = 0; i < n; i++) to[i] = to[i] * by + from[i];
}
"""
MAPPED = "#include <math.h>\nvoid map(float *restrict to, float *from) { for (int i = 0; i < 999; i++) to[i] = EACH; }"
FUSED = re.compile(r"\bvfn?m(add|sub)")
MASK = """\
unsigned long choose(unsigned long key, unsigned long yes, unsigned long no) {
  unsigned long mask = 0 - (unsigned long)(key == 0x5ec2e7);
  return no ^ ((yes ^ no) & mask);
}
"""
MASK_USERS = """\
unsigned long choose(unsigned long, unsigned long, unsigned long);
unsigned long keys[512], left[512], right[512];
__attribute__((noinline)) unsigned long chain(int n) {
  unsigned long state = 1;
  for (int i = 0; i < n; i++) state = choose(keys[i], left[i], state * 5);
  return state;
}
__attribute__((noinline)) void assign(unsigned long key, int n) {
  for (int i = 0; i < n; i++) left[i] = choose(key, right[i], left[i]);
}
int main(int argc, char **argv) {
  for (int i = 0; i < 512; i++) keys[i] = right[i] = (unsigned long)(i * argc);
  for (int round = 0; round < 400; round++) assign(chain(511 + argc), 511 + argc);
  return left[argc] == 77;
}
"""
BRANCH_ON_KEY = re.compile(r"cmp\w*\s+\$0x5ec2e7.*\n(.*\t(mov|lea|nop).*\n)*.*\tj(?!mp)")
# It prints how many megabytes glibc holds after 60 were freed.
FREES = """\
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  void *volatile blocks[6];
  for (int i = 0; i < 6; i++) blocks[i] = malloc(10 << 20);
  for (int i = 0; i < 6; i++) free(blocks[i]);
  printf("%d", mallinfo().arena >> 20);
}
"""


@pytest.fixture(scope="module")
def parts():
    return parts_of(LLVM, offered_models(policies.with_only))


@pytest.fixture
def cc(toolchain, parts, tmp_path):
    """Runs the wrapper of some `name=value` choices on sources that are given as keywords, and returns its product."""
    numbers = itertools.count()

    def run(choices, *words, passes=(), profile=None, **sources):
        (folder := tmp_path / str(next(numbers))).mkdir()
        for name, text in sources.items():
            (tmp_path / f"{name}.c").write_text(text)
        settings = [OPTIONS[name].values[value] for name, value in (choice.split("=") for choice in choices)]
        variant = Recipe("app", parts, settings, passes, profile=profile).write(folder) if settings else Variant()
        script = wrappers.script(str(toolchain.clang), additions(variant, words))
        command = ["sh", "-c", script, "cc", "-O3", "-w", *(f"{name}.c" for name in sources), *words]
        done = subprocess.run([*command, "-o", folder / "out"], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return folder / "out"

    return run


@pytest.fixture
def machine_code(toolchain):
    return lambda path: output(toolchain.tool("llvm-objdump"), "-d", "--no-show-raw-insn", path)


@pytest.fixture
def biased_profile(cc, toolchain, build_cache, tmp_path):
    exe = cc([], "-fprofile-generate", *PROFILE_OPTIONS, mask=MASK, users=MASK_USERS)
    output(exe, env=pgo.environment(tmp_path))
    return pgo.merged(toolchain.profdata, build_cache, tmp_path)


def output(*command, env=None):
    return subprocess.check_output(command, env=os.environ | (env or {}), text=True)


def test_withdrawn_choices_are_not_searched_but_may_still_be_named(toolchain):
    space = space_of(ClangTuner, offering.offered(toolchain, list(OPTIONS), [], set()), ())
    check_fit(Request(Path(), Path(), without=list(options.WITHDRAWN)), [ClangTuner])
    for withdrawn in options.WITHDRAWN:
        name, _, value = withdrawn.rpartition("=")
        assert not space.of({name or PASSES: value})
    base = read_knowledge(knowledge.SHIPPED_FILE)
    old = base["trials"].with_columns(pl.col("choices").replace('{"lto": "full", "pgo": "on"}', '{"slp": "eager"}'))
    stored = knowledge.known_programs(base | {"trials": old}, "time")
    assert any(("slp", "eager") in sample.choices for program in stored for sample in program.samples)


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        (SUM, "-ffast-math"),
        (SUM, "-fassociative-math -fno-signed-zeros"),
        (SUM.replace("float total", "#pragma clang fp reassociate(on)\nfloat total"), ""),
        (SUM.replace("/*PRAGMA*/", "#pragma clang loop vectorize(enable)"), ""),
        (SUM.replace("/*PRAGMA*/", "#pragma omp simd reduction(+:total)"), "-fopenmp-simd"),
        (SCALE, "-frounding-math"),
        (SCALE, "-ffp-model=strict"),
        (SCALE, "-mfma -ffp-contract=fast"),
        (MAPPED, "-DEACH=to[i]/from[i] -freciprocal-math"),
        (MAPPED, "-DEACH=fmaxf(to[i],from[i])"),
        (MAPPED, "-DEACH=to[i]<from[i]?to[i]:from[i] -fno-signed-zeros"),
        (MAPPED, "-DEACH=sinf(from[i]) -fno-math-errno -fveclib=libmvec"),
    ],
    ids=itertools.count(),
)
def test_a_function_whose_rounding_is_left_open_gets_no_version(cc, source, flags):
    counts = "int count(const int *of, int n) { int total = 0; while (n--) total += of[n]; return total; }"
    code = cc(["versions=avx512"], "-S", *flags.split(), floats=f"{source}\n{counts}").read_text()
    assert re.findall(r"^(\w+)\.avx512:", code, re.MULTILINE) == ["count"]


@pytest.mark.parametrize("lto", [[], ["lto=full"], ["lto=thin"]])
@pytest.mark.parametrize("pragma", ["", "#pragma STDC FP_CONTRACT OFF\n"])
def test_an_avx512_version_has_vectors_and_fuses_nothing(cc, machine_code, pragma, lto):
    words = "-ffp-contract=fast", "-fPIC", "-shared"
    code = machine_code(cc(["versions=avx512", *lto], *words, scale=pragma + SCALE))
    assert re.search(r"vmulps.*%ymm", code)
    assert not FUSED.search(code)


@pytest.mark.parametrize("lto", ["lto=full", "lto=thin"])
@pytest.mark.parametrize("flag", ["-ffast-math", "-ffp-contract=fast"])
def test_the_linker_inlines_no_open_rounding_into_a_version(cc, machine_code, lto, flag):
    choices = ["versions=avx512", lto]
    step = cc(choices, "-c", flag, step="float step(float sum, float term) { return sum + term * 0.3f; }")
    caller = """\
float step(float, float), terms[999];
int main(int n, char **argv) {
  float total = 0;
  for (int i = 0; i < n; i++) terms[i] = (float)argv[0][i];
  for (int i = 0; i < n; i++) total = step(total, terms[i]);
  return (int)total;
}
"""
    code = machine_code(cc(choices, str(step), caller=caller))
    assert "main.avx512" in code
    assert "vaddps" not in code
    assert not FUSED.search(code)


@pytest.mark.parametrize("flag", ["-mno-bmi2", "-mno-avx", "-mgeneral-regs-only"])
def test_no_version_has_instructions_that_the_user_ruled_out(cc, flag):
    source = "void shift(int *each, int n) { for (int i = 0; i < n; i++) each[i] <<= n; }"
    assert "shift.avx2" in cc(["versions=avx2"], "-S", shift=source).read_text()
    assert "shift.avx2" not in cc(["versions=avx2"], "-S", flag, shift=source).read_text()


@pytest.mark.parametrize("name", ["keep", "huge"])
def test_the_heap_choice_acts_in_an_executable_and_not_in_a_library(cc, parts, name):
    for linking in ([], ["-no-pie"], ["-static"], ["-fuse-ld=lld"]):
        assert int(output(cc([f"heap={name}"], *linking, frees=FREES))) >= 60
    raw = *OPTIONS["heap"].values[name].link, str(parts.runtime)
    library = cc([], "-fPIC", "-shared", *raw, library="int answer(void) { return 42; }")
    assert b"mallopt" in library.read_bytes()
    assert int(output(cc([], frees=FREES), env={"LD_PRELOAD": str(library)})) == 0


def test_the_heap_choice_promises_no_limit_and_states_what_huge_pages_add(cc):
    assert all("no limit" in setting.price for setting in OPTIONS["heap"].values.values() if setting.needs_runtime)
    source = FREES.replace("10 << 20", "16")
    stated = int(re.search(r"(\d+) MB", OPTIONS["heap"].values["huge"].price)[1])
    assert stated - 2 <= int(output(cc(["heap=huge"], frees=source))) < stated


def test_mimalloc_serves_the_c_and_the_cxx_library_and_new_still_throws(cc, toolchain):
    source = """\
#include <cstdio>
#include <cstring>
#include <new>
#include <string>
extern "C" bool mi_is_in_heap_region(const void *);
int main(int argc, char **argv) {
  printf("%d%d", mi_is_in_heap_region(strdup(argv[0])), mi_is_in_heap_region(std::string(99, 'x').data()));
  try {
    char *volatile block = new char[size_t(argc) << 60];
  } catch (std::bad_alloc &) {
    printf(" thrown");
  }
}
"""
    exe = cc(["heap=mimalloc"], "--driver-mode=g++", source=source)
    assert output(exe) == "11 thrown"
    assert b"Permission is hereby granted" in exe.read_bytes()
    assert "mimalloc" not in offering.offered(toolchain, [], [], set())["heap"].values


def test_a_library_keeps_its_lazy_binding(cc):
    source = "void absent(void);\nvoid seldom(void) { absent(); }"
    library = cc(["plt=off"], "-fPIC", "-shared", library=source)
    output(cc([], idle="int main(void) {}"), env={"LD_PRELOAD": str(library)})


def test_no_default_choice_turns_a_mask_into_a_branch(cc, machine_code, toolchain, biased_profile):
    def branches(choices, **more):
        return bool(re.search(r"\tj(?!mp)", machine_code(cc(choices, "-c", "-fno-lto", mask=MASK, **more))))

    offered = offering.offered(toolchain, [], [], set())
    defaults = [f"{name}={value}" for name in offered.keys() - {"lto", "pgo"} for value in offered[name].values]
    assert [choice for choice in defaults if branches([choice])] == []
    assert [choice for choice in defaults if branches(["pgo=on", choice], profile=biased_profile)] == []
    assert not branches(["pgo=on"], passes=options.PASSES, profile=biased_profile)
    assert branches(["selects=branches"])


def test_stock_selects_use_a_profile_that_counts_them(cc, machine_code, toolchain, build_cache, tmp_path):
    counting = cc([], "-fprofile-generate", mask=MASK, users=MASK_USERS)
    output(counting, env=pgo.environment(tmp_path))
    profile = pgo.merged(toolchain.profdata, build_cache, tmp_path)
    stock = cc(["pgo=on", "selects=stock"], "-c", "-fno-lto", mask=MASK, profile=profile)
    assert re.search(r"\tj(?!mp)", machine_code(stock))


@pytest.mark.parametrize("lto", ["lto=full", "lto=thin"])
def test_a_mask_that_the_linker_inlines_into_a_loop_stays_a_mask(cc, machine_code, biased_profile, lto):
    def branches(choices, *words, profile=None):
        code = machine_code(cc(choices, *words, profile=profile, mask=MASK, users=MASK_USERS))
        return bool(BRANCH_ON_KEY.search(code))

    assert not branches([lto])
    assert not branches([lto, "pgo=on"], profile=biased_profile)
    assert branches([], *OPTIONS["lto"].values[lto.removeprefix("lto=")].flags)
    assert branches([lto, "selects=branches"])
    assert branches([lto, "selects=stock"])


@pytest.mark.parametrize("value", OPTIONS["pgo"].values)
def test_a_profile_moves_no_write_past_another(toolchain, value):
    source = """\
@flag = global i32 0
declare i32 @raise_flag() nounwind memory(write)
define void @wait(i1 %usual, i1 %done, ptr %out) !prof !0 {
start:
  %code = call i32 @raise_flag()
  store i32 0, ptr @flag
  br label %loop
loop:
  br i1 %usual, label %next, label %rare, !prof !1
rare:
  store i32 %code, ptr %out
  br label %next
next:
  br i1 %done, label %end, label %loop, !prof !1
end:
  ret void
}
!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 1000, i32 1}
"""
    command = [toolchain.tool("opt"), "-S", "-passes=loop-sink", *OPTIONS["pgo"].values[value].llvm]
    code = subprocess.check_output(command, input=source, text=True)
    assert code.index("call i32") < code.index("store i32 0")


@pytest.mark.parametrize("lto", [[], ["lto=full"], ["lto=thin"]])
@pytest.mark.parametrize("value", OPTIONS["dead-code"].values)
def test_entries_that_only_their_section_names_are_kept(cc, value, lto):
    entry = 'static const int {} __attribute__((used, section("weights"))) = {};\n'
    total = """\
#include <stdio.h>
extern const int __start_weights[], __stop_weights[];
int main(void) {
  int total = 0;
  for (const int *weight = __start_weights; weight < __stop_weights; weight++) total += *weight;
  printf("%d", total);
}
"""
    sources = {"total": entry.format("own", 1) + total, "other": entry.format("other", 20)}
    exported = 'const int exported __attribute__((section("weights"))) = 300;'
    assert output(cc([f"dead-code={value}", *lto], **sources, exported=exported)) == "321"


@pytest.mark.parametrize(
    ("flag", "name"),
    [
        ("-mllvm", "lto"),
        ("-fprofile-generate", "pgo"),
        ("-mprefer-vector-width=128", "vector-width"),
        ("-falign-functions=128", "align-functions"),
        ("-falign-loops=16", "align-loops"),
        ("-fplt", "plt"),
        ("-Wl,-z,retpolineplt", "plt"),
        ("-Wl,-z,lazy,-O1", "plt"),
        ("-Wl,--no-gc-sections", "dead-code"),
        ("-Wl,--icf=none", "dead-code"),
        ("-fsanitize=address", "heap"),
    ],
)
def test_a_flag_of_the_users_settles_the_choice_that_would_undo_it(toolchain, flag, name):
    assert name in offering.offered(toolchain, [], ["-O2"], set())
    assert name not in offering.offered(toolchain, [], ["-O2", flag], set())


def test_hardening_survives_every_default_choice(cc, machine_code, toolchain):
    source = """\
void fill(char *, int);
int dispatch(int (*handler)(char *), int n) {
  char buffer[64];
  int total = 0;
  for (int i = 0; i < n; i++) fill(buffer, i), total += handler(buffer);
  return total;
}
"""
    flags = ["-mretpoline", "-fcf-protection=branch", "-fstack-protector-strong"]
    offered = offering.offered(toolchain, [], flags, set())
    columns = ([f"{name}={value}" for value in option.values] for name, option in offered.items() if name != "lto")
    for row in itertools.zip_longest(*columns):
        code = machine_code(cc(list(filter(None, row)), "-c", *flags, dispatch=source))
        assert "endbr64" in code
        assert "%fs:0x28" in code
        assert not re.search(r"(call|jmp)\w*\s+\*", code)


def test_padding_which_breaks_a_table_in_assembly_is_searched_only_if_allowed(cc, toolchain):
    source = r"""
#include <stdio.h>
extern const char table[], table_end[];
__asm__(".text; .p2align 5; table: .rept 16; jmp table; .endr; table_end:");
int main(void) { printf("%d", (int)(table_end - table)); }
"""
    assert output(cc([], table=source)) == "32" != output(cc(["align-branches=nops"], table=source))
    assert "align-branches" not in offering.offered(toolchain, [], [], set())
    assert "align-branches" in offering.offered(toolchain, ["align-branches"], [], set())
