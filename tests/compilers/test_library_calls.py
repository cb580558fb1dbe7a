"""The choices that move work out of the C and C++ libraries keep every result, and do avoid the calls."""

import subprocess

import pytest

from compilers.gcc import options as gcc
from compilers.llvm import plugins
from compilers.llvm.options import OPTIONS
from compilers.llvm.recipes import Parts, Recipe
from compilers.parts import header_flags

# With the linker's --wrap, it counts the calls that reach the library.
COUNTING = """\
#include <stdio.h>
long calls;
#define WRAP(name, parameters, ...) int __real_##name parameters; \\
  int __wrap_##name parameters { return __atomic_add_fetch(&calls, 1, 0), __real_##name(__VA_ARGS__); }
WRAP(strcmp, (char *a, char *b), a, b)
WRAP(fgetc, (FILE *f), f)
WRAP(putc, (int c, FILE *f), c, f)
__attribute__((destructor)) static void report(void) { fprintf(stderr, "%ld", calls); }
"""
COMPARING = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#define SIGN(x) (((x) > 0) - ((x) < 0))
const char *volatile words[] = {"", "a", "ab", "ac", "b", "\xe9", "\xe9z", "\x7f"};
int main(int argc, char **argv) {
  char *unreadable = mmap(0, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  printf("%d %d", memcmp(unreadable, *argv, argc - 1), strncmp(*argv, unreadable, argc - 1));
  for (int i = 0; i < 64; i++) {
    const char *a = words[i / 8], *b = words[i % 8];
    int order = strcmp(a, b);
    printf(" %d", SIGN(order));
    for (size_t n = argc - 1; n <= strlen(a) + 1 && n <= strlen(b) + 1; n++)
      printf(" %d %d %d", SIGN(strncmp(a, b, n)), SIGN(memcmp(a, b, n)), !memcmp(b, a, n));
  }
}
"""
STREAMS = r"""
#include <pthread.h>
#include <stdio.h>
static void *fill(void *file) {
  for (int i = 0; i < 200000; i++) putc('x', file);
  return 0;
}
int main(int argc, char **argv) {
  unsigned long sum = 0;
  for (int mode = 0; mode < 3; mode++) {
    FILE *file = tmpfile();
    setvbuf(file, 0, (int[]){_IOFBF, _IOLBF, _IONBF}[mode], 0);
    for (int i = -300; i < (mode ? 0 : 99999); i++) sum = sum * 31 + putc(i, file);
    rewind(file);
    for (int c, n = 0; (c = fgetc(file)) != EOF; sum = sum * 31 + c)
      if (++n % 1000 == 0) ungetc(c + 1, file);
    sum += ftell(file) + feof(file);
  }
  if (argc > 1) {
    pthread_t other;
    FILE *file = tmpfile();
    pthread_create(&other, 0, fill, file), fill(file), pthread_join(other, 0);
    sum += ftell(file);
  }
  printf("%lu %d", sum, putc('x', stdin));
}
"""
STRINGS = """\
#include <iostream>
#include <string>
int main(int, char **argv) {
  std::string text = "to be or not to be";
  text.replace(3, 2, std::string(40, argv[1][0])).append(argv[1]);
  std::cout << text << text.find(argv[1]) << (text.compare(0, 2, argv[1]) > 0);
}
"""


BOTH = pytest.mark.parametrize("compiler", ["clang", "gcc"])


@pytest.fixture
def compiler():
    return "clang"


@pytest.fixture
def built(compiler, toolchain, build_cache, tmp_path):
    parts = Parts(plugins.measuring_plugin(toolchain, build_cache, "tuned"), tmp_path, {})
    (tmp_path / "counting.c").write_text(COUNTING)

    def build(option, source, *flags):
        (tmp_path / "main.c").write_text(source)
        settings = list((gcc.OPTIONS if compiler == "gcc" else OPTIONS)[option].values.values()) if option else []
        if compiler == "gcc":
            start = ["gcc", *header_flags(settings, tmp_path)]
        else:
            own = Recipe("app", parts, settings).write(tmp_path).flags
            start = [toolchain.clang, "-fverify-intermediate-code", *own, *["-fuse-ld=lld"] * ("-flto" in flags)]
        subprocess.run([*start, "-O2", *flags, "main.c", "-o", "out"], cwd=tmp_path, check=True)
        return tmp_path / "out"

    return build


@pytest.fixture
def counted(built):
    def run(option, source, *flags, words=()):
        exe = built(option, source, *flags, "counting.c", "-pthread", "-Wl,--wrap=strcmp,--wrap=fgetc,--wrap=putc")
        done = subprocess.run([exe, *words], input="", capture_output=True, text=True, check=True)
        return done.stdout, int(done.stderr)

    return run


@BOTH
def test_a_comparison_calls_the_library_only_if_the_first_bytes_are_equal(counted, compiler):
    expected, calls = counted(None, COMPARING)
    assert calls == 64
    assert counted("library-calls", COMPARING) == (expected, 16)
    # A header cannot see -fno-builtin, and the sanitizer's macro stands in for its runtime.
    for flag in (
        "-Os",
        *(["-D__SANITIZE_ADDRESS__"] if compiler == "gcc" else ["-fno-builtin", "-fno-builtin-strcmp"]),
    ):
        assert counted("library-calls", COMPARING, flag) == (expected, 64)


@BOTH
@pytest.mark.parametrize("flags", [[], ["-fno-pie", "-no-pie"], ["-flto"]])
def test_streams_use_their_buffer_inline_until_there_is_a_second_thread(counted, compiler, flags):
    expected, calls = counted(None, STREAMS)
    printed, fewer = counted("library-calls", STREAMS, *flags)
    assert printed == expected
    assert fewer < calls / 100
    expected, _ = counted(None, STREAMS, words=["threads"])
    # Clang's code had left the last putc to the library already.
    locked = 400000 + (compiler == "gcc")
    assert counted("library-calls", STREAMS, *flags, words=["threads"]) == (expected, fewer + locked)


@BOTH
def test_a_stream_that_the_program_never_closes_loses_nothing(built, tmp_path):
    puts = "putc('a', f); putc('b', f); fflush(NULL); putc('c', f); putc('d', f);"
    source = f'#include <stdio.h>\nint main(void) {{ FILE *f = fopen("written", "w"); {puts} }}'
    subprocess.run([built("library-calls", source, "-flto")], cwd=tmp_path, check=True)
    assert (tmp_path / "written").read_text() == "abcd"


@pytest.mark.parametrize("compiler", ["gcc"])
@pytest.mark.parametrize(
    "flags", [["-ansi"], ["-D_FORTIFY_SOURCE=3"], ["-xc++", "-std=c++98"], ["-xc++", "-std=c++20"]]
)
def test_gccs_headers_leave_a_renamed_function_alone_and_cause_no_warning(built, flags):
    source = """
#define memcmp own_memcmp
#include <stdio.h>
#include <string.h>
#include <stdio.h>
int (*volatile compare)(const char *, const char *) = strcmp;
int main(int argc, char **argv) { return putc('0' + memcmp("a", "b", argc), stdout) == EOF || compare(*argv, *argv); }
int memcmp(const void *a, const void *b, size_t n) __THROW { return 7 * (a != b && n); }
"""
    source = source.replace("__THROW", "__THROW" * ("-xc++" in flags))
    exe = built("library-calls", source, "-Wall", "-Wextra", "-Werror", "-pedantic", *flags)
    assert subprocess.check_output([exe]) == b"7"


@pytest.mark.parametrize("flags", [["-std=c++11"], ["-std=c++17"], ["-D_GLIBCXX_USE_CXX11_ABI=0"]])
def test_strings_are_compiled_with_the_program_and_streams_are_not(built, toolchain, flags):
    def imports_and_output(option):
        exe = built(option, STRINGS, "--driver-mode=g++", "-xc++", "-Wall", "-Werror", "-pedantic", *flags)
        imports = subprocess.check_output([toolchain.tool("llvm-nm"), "-u", exe], text=True)
        return imports, subprocess.check_output([exe, "or"])

    (before, expected), (after, printed) = map(imports_and_output, (None, "strings"))
    assert printed == expected
    assert "7compare" in before
    assert "7compare" not in after
    assert "_M_insert" in after
