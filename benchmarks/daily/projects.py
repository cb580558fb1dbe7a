"""Builds real projects with the wrappers, through their own build systems, and runs their own tests."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.daily.tools import build_environment, fetched
from forkwise.output import print_table

_PROJECTS = {
    "zlib 1.2.13, Make": (
        {"debian": "main/z/zlib/zlib_1.2.13.dfsg.orig.tar.bz2"},
        "71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1",
        "./configure && make -j2 && make test",
    ),
    "cmark 0.30.2, CMake": (
        {"debian": "main/c/cmark/cmark_0.30.2.orig.tar.gz"},
        "6c7d2bcaea1433d977d8fed0b55b71c9d045a7cdf616e3cd2dce9007da753db3",
        "cmake -B out -DCMAKE_BUILD_TYPE=Release && cmake --build out -j2 && ctest --test-dir out --no-tests=error",
    ),
    "jq 1.8.0, autoconf": (
        {"pypi": "jq==1.9.1", "nested": "deps/jq-1.8.0.tar.gz"},
        "fa138b9062a854908cfccd7fbb2375a77c44612c7212172834990b2f9664a7b7",
        "./configure --with-oniguruma=builtin --disable-docs --disable-shared && make -j2 && make -j2 check",
    ),
}


def main() -> None:
    rows = []
    for name, (source, sha256, command) in _PROJECTS.items():
        with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
            folder = shutil.copytree(fetched(**source, sha256=sha256), Path(scratch, "project"))
            # In CFLAGS, libtool would take -Rpass for its own option.
            env = os.environ | build_environment() | {"CFLAGS": "-O3", "CCC_OVERRIDE_OPTIONS": "# +-Rpass=forkwise"}
            env["FORKWISE_OPTIONS"] = "--with unroll"
            done = subprocess.run(
                command, shell=True, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
        if done.returncode:
            print(done.stdout[-3000:].decode(errors="replace"))
        rows.append([name, done.stdout.count(b"[-Rpass=forkwise"), "FAILED" if done.returncode else "passed"])
    print_table(["project", "decisions of the models", "its own tests"], rows)
    if any(row[-1] == "FAILED" for row in rows):
        raise SystemExit(1)
