"""Programs that report times which follow from their flags, so that no clock decides a test."""

from compilers.llvm.tuner import ClangTuner

SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv) {
  long nanoseconds = 100000000;
  int is_validating = argc > 1;
  BODY
  FILE *times = fopen("times", "w");
  fprintf(times, "all\t%ld\n", nanoseconds);
  fclose(times);
  printf("done %d\n", is_validating);
}
"""
FASTER_WITHOUT_PIE = "\n#ifndef __PIE__\n nanoseconds -= 20000000;\n#endif\n"
FASTER_WHEN_SMALL = "\n#ifdef __OPTIMIZE_SIZE__\n nanoseconds /= 2;\n#endif\n"


def only(*names, of=ClangTuner):
    every = (*of.options, *of.stages)
    left_out = [word for name in every if name not in names for word in ("--without", name)]
    return left_out + ["--allow", "pie"] * ("pie" in names)


def program(session, body, name="app"):
    manifest = session.program(name, SOURCE.replace("BODY", body), 'regions = "times"\n')
    manifest.write_text(manifest.read_text().replace('validate = ["{exe}"]', 'validate = ["{exe}", "1"]'))
    return manifest


def built_by(manifest, command, **files):
    """Turns the program into one that a command builds. A file's name has _ for its dot."""
    for name, text in files.items():
        manifest.with_name(name.replace("_", ".")).write_text(text)
    build = f"command = '''{command}'''\nexe = \"app\""
    manifest.write_text(manifest.read_text().replace('sources = ["main.c"]', build))
    return manifest


def tune(session, manifest, *words, budget="10m", out="out dir"):
    """A small space ends the search long before this budget."""
    return session.json("tune", manifest, "--budget", budget, "--out", session.folder / out, *words)
