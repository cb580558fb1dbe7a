"""The tuned folder can be committed, `forkwise check` says whether it fits, and its figures are of one state."""

import json
import os
import re
import shutil
import subprocess
from unittest.mock import patch

import pytest

from benchmarks.tuning.programs import set_up
from compilers.llvm.delivery import delivered_files
from tests.tuning import FASTER_WHEN_SMALL, only, program, tune
from warehouse import locations

HOT = r"""
__attribute__((noinline)) unsigned hot(unsigned n) {
  unsigned sum = 0;
  for (unsigned i = 0; i < n; i++) sum = sum * 31 + i;
  return sum;
}
"""
CALLS_HOT = "volatile unsigned sum = hot(100000 + argc); (void)sum;"
# The runtime's symbols show that a choice with the plugin's files was made.
FASTER_WITH_HEAP = "extern char forkwise_heap_keep __attribute__((weak)); if (&forkwise_heap_keep) nanoseconds /= 2;"


def with_hot_function(session, body):
    manifest = program(session, CALLS_HOT + body)
    manifest.with_name("main.c").write_text(HOT + manifest.with_name("main.c").read_text())
    return manifest


def edit(manifest, old, new, name="main.c"):
    file = manifest.with_name(name)
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def nanoseconds_of(command, folder, source="main.c"):
    subprocess.run([*command, source, "-o", "../built"], cwd=folder, check=True)
    subprocess.run(["./built"], cwd=folder.parent, check=True)
    return int((folder.parent / "times").read_text().split()[1])


def test_a_folder_with_every_kind_of_file_builds_after_it_is_moved(session, toolchain):
    manifest, out = with_hot_function(session, FASTER_WITH_HEAP), session.folder / "out"
    out.mkdir()
    choices = ("heap", "keep"), ("lto", "full"), ("pgo", "on"), ("pie", "off"), ("versions", "avx2")
    with patch.dict(os.environ, session.env), set_up(manifest, allow=["pie"]) as setup:
        builder, variant = setup.bench.builder, setup.builds.recipe(choices, whole=True).write(out, copies=True)
        files = delivered_files(toolchain, setup.bench.program.manifest, builder.units, builder.flags, variant, out)
    for name, text in files.items():
        (out / name).write_text(text)
        (out / name).chmod(0o755)
    assert nanoseconds_of([toolchain.clang, f"@{out}/flags"], manifest.parent) == 50000000
    moved = out.rename(session.folder / "it's moved, $far")
    (link := session.folder / "linked cc").symlink_to(moved / "cc")
    for command in ([moved / "cc"], [link], [toolchain.clang, f"--config={moved}/clang.cfg"]):
        assert nanoseconds_of([*command, "-Werror"], manifest.parent) == 50000000
        assert str(locations.cache()).encode() not in (session.folder / "built").read_bytes()

    manifest.with_name("library.c").write_text("int calls; int count(void) { return calls++; }")
    subprocess.run([moved / "cc", "-fPIC", "-shared", "library.c", "-o", "l.so"], cwd=manifest.parent, check=True)
    assert b"mallopt" not in manifest.with_name("l.so").read_bytes()


def test_the_header_for_strings_moves_with_the_folder_and_goes_with_its_choice(session, toolchain):
    manifest = program(session, "nanoseconds /= _GLIBCXX_EXTERN_TEMPLATE < 0 ? 2 : 1; name.append(argv[0]);")
    source = manifest.with_name("main.c").rename(manifest.with_name("main.cpp"))
    source.write_text(f"#include <string>\nstd::string name;\n{source.read_text()}")
    edit(manifest, "main.c", "main.cpp", manifest.name)
    result = tune(session, manifest, *only("strings"), out="out")
    assert [choice["choice"] for choice in result["choices"]] == ["strings"]
    moved = (session.folder / "out").rename(session.folder / "it's moved")
    for command in ([moved / "c++"], [toolchain.clang, "--driver-mode=g++", f"--config={moved}/clang.cfg"]):
        assert nanoseconds_of(command, manifest.parent, "main.cpp") == 50000000
    assert session.json("check", moved)["fits"]

    edit(manifest, "? 2 : 1", "? 1 : 1", "main.cpp")
    assert tune(session, manifest, *only("strings"), out=moved.name)["winner"] == "baseline"
    assert not list(moved.glob("headers-*"))


def test_check_follows_a_clone_through_edits(session):
    manifest = with_hot_function(session, FASTER_WHEN_SMALL)
    tune(session, manifest, *only("level"), out="app/tuned")
    clone = shutil.move(manifest.parent, session.folder / "a clone")
    manifest, folder = clone / "program.toml", clone / "tuned"
    found = session.json("check", folder, "--time")
    assert (found["fits"], found["outputs_match"], found["timing"]["speedup"]) == (True, True, 2)

    edit(manifest, "int main", "/* A remark. */ int main")
    assert "same machine code" in session.forkwise("check", folder).stdout
    edit(manifest, "nanoseconds /= 2", "nanoseconds *= 2")
    edit(manifest, "sum * 31", "sum * 37")
    assert session.json("check", folder, status=1)["problems"] == ["the sources have changed: main.c"]
    assert session.json("check", folder, "--min-share", "0.9")["fits"]
    assert "is slower than" in session.forkwise("check", folder, "--min-share", "0.9", "--time", status=1).stdout

    edit(manifest, "[run]", 'flags = "-O2"\n[run]', "program.toml")
    inputs = folder / "inputs.json"
    inputs.write_text(inputs.read_text().replace('"compiler": "', '"compiler": "another '))
    found = session.json("check", folder, status=1)
    assert (found["flags_fit"], found["changed_settings"], found["compiler_fits"]) == (False, ["flags"], False)
    assert "has no result.json" in session.forkwise("check", clone, status=2).stderr


def test_a_folder_of_the_first_release_is_checked_and_tuned_into(session, toolchain):
    """It is written here as that release wrote it, with a profile that counts selects and two decisions."""
    manifest, out = with_hot_function(session, FASTER_WHEN_SMALL), session.folder / "out dir"
    out.mkdir()
    choices = {"main.c|gone||main.c:1": "small", "main.c|hot||main.c:4": "small", "pgo": "on"}
    with patch.dict(os.environ, session.env), set_up(manifest) as setup:
        recipe = setup.builds.recipe(tuple(choices.items()), whole=True, counts_selects=True)
        words, key = ["-O3", "-fuse-ld=lld", *recipe.write(out, copies=True).flags], setup.bench.program.key
    (out / "flags").write_text("".join(word.replace(" ", "\\ ") + "\n" for word in words))
    for name in ("cc", "c++"):
        (out / name).write_text(f"#!/bin/sh\nexec {toolchain.tool('clang')} \"$@\" '@{out}/flags'\n")
        (out / name).chmod(0o755)
    listed = [{"choice": name, "value": value} for name, value in (choices | {"threading": "states"}).items()]
    result = {"format": 1, "program": "app", "source_key": key, "winner": "tuned", "speedup": 1.5, "choices": listed}
    (out / "result.json").write_text(json.dumps(result))

    assert "--manifest" in session.forkwise("check", out, status=2).stderr
    found = session.json("check", out, "--manifest", manifest)
    assert (found["fits"], found["profile_share"], found["decision_share"]) == (True, 1, 0.5)
    edit(manifest, "sum = sum * 31 + i;", 'if ((sum = sum * 31 + i) == 77) __asm__ volatile("nop");')
    found = session.json("check", out, "--manifest", manifest, "--min-share", "0.4", status=1)
    assert found["profile_share"] < 0.01
    assert found["problems"] == ["only 0% of the profile can still be applied"]

    assert tune(session, manifest, *only("level"))["format"] == 2
    assert not list(out.glob("*.profdata"))


def test_a_portable_result_has_no_plugin_and_says_what_that_costs(session, toolchain):
    manifest = program(session, FASTER_WHEN_SMALL + FASTER_WITH_HEAP)
    found = tune(session, manifest, "--portable", *only("level", "heap"))
    assert (found["speedup"], found["portable"], found["portable_cost"]["speedup"]) == (2, True, 2)
    assert found["portable_cost"]["choices"]["heap"] == "keep"
    assert not [path for path in (session.folder / "out dir").iterdir() if path.suffix in (".so", ".a")]
    assert (
        nanoseconds_of([toolchain.clang, f"--config={session.folder}/out dir/clang.cfg"], manifest.parent) == 50000000
    )


def test_an_old_figure_never_comes_back_and_a_short_budget_names_a_longer_one(session):
    manifest, stored = program(session, FASTER_WHEN_SMALL), session.folder / "out dir" / "result.json"
    first = tune(session, manifest, *only("level"))
    flags = stored.with_name("flags").read_text()
    for is_edited in (False, True):
        if is_edited:
            edit(manifest, "nanoseconds /= 2", "nanoseconds /= 4")
        short = tune(session, manifest, *only("level"), budget="1s")
        assert (short["verdict"], short["speedup"], short["outputs_match"]) == ("not measured", 1, None)
        assert (short["kept"], stored.with_name("flags").read_text()) == (first["tuning"], flags)
        assert json.loads(stored.read_text())["speedup"] == (None if is_edited else 2)
    budget = re.search(r"Give --budget (\w+)", " ".join(short["warnings"]))[1]
    # Other tests hold the cores meanwhile, which a budget does not foresee.
    assert tune(session, manifest, *only("level"), budget=f"{20 * int(budget.rstrip('s'))}")[
        "speedup"
    ] == pytest.approx(4)


@pytest.mark.parametrize("name", ["cc", "clang.cfg", "result.json"])
def test_out_never_overwrites_what_forkwise_did_not_write(session, name):
    manifest, out = program(session, ""), session.folder / "out dir"
    tune(session, manifest, *only(), budget="0")
    (out / name).write_text("mine")
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert f"has a file {name}" in session.forkwise("tune", manifest, "--out", out, status=1).stderr
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_a_new_prebuilt_library_is_a_change_and_a_call_without_time_keeps_the_folder(session, toolchain):
    manifest, out = (
        program(session, FASTER_WITH_HEAP + "int vendor(void); nanoseconds += vendor();"),
        session.folder / "out dir",
    )
    edit(manifest, "[run]", 'libs = "libvendor.a"\n[run]', "program.toml")

    def prebuild(value):
        (session.folder / "vendor.c").write_text(f"int vendor(void) {{ return {value}; }}")
        subprocess.run([toolchain.clang, "-c", "vendor.c"], cwd=session.folder, check=True)
        subprocess.run(
            [toolchain.tool("llvm-ar"), "rcs", "app/libvendor.a", "vendor.o"], cwd=session.folder, check=True
        )

    prebuild(0)
    first = tune(session, manifest, *only("heap"))
    assert nanoseconds_of([first["clang"], f"@{first['flags']}"], manifest.parent) == 50000000
    (session.folder / ".gitignore").write_text("*.a\n")
    subprocess.run(["git", "init", "-q"], cwd=session.folder, check=True)
    assert "runtime-" in subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=out, text=True)

    prebuild(7)
    assert session.json("check", out, status=1)["changed_files"] == ["libvendor.a"]
    assert tune(session, manifest, "--portable", "--objective", "size", budget="1s")["kept"] == first["tuning"]
    assert json.loads((out / "result.json").read_text())["speedup"] is None
    assert list(out.glob("runtime-*.a"))
