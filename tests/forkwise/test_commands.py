import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

MANIFEST = 'name = "own"\n[build]\n{}\n[run]\ntrain = ["{{exe}}", "3000"]\nvalidate = ["{{exe}}", "300"]\n'


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(params=["sources", "command", "compile_commands"])
def own(request, session):
    """The user's own program, built in each of the three ways."""
    folder = session.folder / "my project"
    (folder / "src").mkdir(parents=True)
    (folder / "src" / "blur.c").write_text((session.corpus / "blur" / "blur.c").read_text())
    (folder / "Makefile").write_text("CFLAGS = -O3\nout/app: src/blur.o\n\tmkdir -p out && $(CC) $^ -o $@\n")
    entry = {"directory": str(folder), "file": "src/blur.c", "command": "cc -O3 -c src/blur.c -o blur.o"}
    (folder / "compile_commands.json").write_text(json.dumps([entry]))
    build = {
        "sources": 'sources = ["src/*.c"]',
        "command": 'command = "mkdir bin && make && cp out/app bin/tool"\nexe = "bin/tool"',
        "compile_commands": 'compile_commands = "compile_commands.json"',
    }
    (folder / "own.toml").write_text(MANIFEST.format(build[request.param]))
    return folder / "own.toml"


def test_audit_and_compare_work_on_a_users_build_without_writing_to_it(session, own):
    before = snapshot(own.parent)
    audit = session.json("audit", own, "--runs", 2)
    assert audit["outputs_match"]
    assert audit["measured"] + len(audit["unmeasured"]) >= 3
    assert all(site["file"].endswith("src/blur.c") for site in audit["sites"] + audit["unmeasured"])
    assert "Where LLVM's heuristics are right" in Path(audit["report"]).read_text()

    session.promote("unroll16")
    found = session.json("compare", own, "--layouts", 6)
    assert found["outputs_match"]
    assert found["ci_low"] <= found["speedup"] <= found["ci_high"]
    assert found["verdict"] in ("faster", "slower", "no difference")
    assert found["code_size"] > 1
    assert snapshot(own.parent) == before


# Its output depends on the size of its own code.
VAIN = r"""
#include <stdio.h>
extern char etext, __executable_start;
__attribute__((noinline)) float sum(float *x, int n) { float s = 0; for (int i = 0; i < n; i++) s += x[i]; return s; }
float x[100];
int main(int argc, char **argv) { printf("%f %d\n", sum(x, 90 + argc + !argv), &etext - &__executable_start > LIMIT); }
"""


def test_a_build_that_changes_the_output_never_wins(session):
    many = "".join(
        f"float f{k}(float *x, int n) {{ float s = {k}; while (n--) s += x[n]; return s; }}\n" for k in range(300)
    )
    probe = session.program("probe", many + VAIN.replace("> LIMIT", "").replace("%d", "%ld"))
    toolchain = session.json("flags")["clang"]
    subprocess.run([toolchain, "-O3", "-fuse-ld=lld", "main.c"], cwd=probe.parent, check=True)
    size = int(subprocess.check_output(probe.parent / "a.out").split()[1])
    manifest = session.program("vain", many + VAIN.replace("LIMIT", str(size + 2000)))
    session.promote("unroll32")
    found = session.json("compare", manifest, "--layouts", 6, status=1)
    assert (found["outputs_match"], found["speedup"], found["verdict"]) == (False, None, "no difference")
    assert session.json("audit", manifest, status=1)["outputs_match"] is False


NO_LOOP_MODELS = "--without", "nest", "--without", "version", "--without", "unroll"


def test_flags_apply_the_promoted_model_or_else_the_shipped_one(session, toolchain):
    shipped = session.json("flags")
    assert shipped["model"] == "shipped"
    assert shipped["card"]["command"] == "forkwise run full"
    session.promote("unroll2")
    flags = session.forkwise("flags").stdout.split()
    assert flags != shipped["flags"]
    command = [
        toolchain.clang,
        "-O3",
        *flags,
        "-Rpass=forkwise",
        "-c",
        session.corpus / "sums" / "sums.c",
        "-o",
        "/dev/null",
    ]
    assert "the unroll model chose unroll2" in subprocess.run(command, capture_output=True, text=True).stderr


def test_each_shipped_model_can_be_switched(session, toolchain):
    def models_that_act(*switches):
        found = session.json("flags", *switches)
        command = [toolchain.clang, "-O3", *found["flags"], "-Rpass=forkwise", "-Rpass-missed=forkwise", "-c"]
        done = subprocess.run([*command, session.corpus / "sums" / "sums.c", "-o", "/dev/null"], capture_output=True)
        assert (b"the branch model" in done.stderr) == ("branch" in found["on"])
        assert (b"the unroll model" in done.stderr) == ("unroll" in found["on"])
        return found["on"]

    assert models_that_act() == ["nest", "version", "inline"]
    assert models_that_act("--with", "unroll") == ["nest", "version", "unroll", "inline"]
    switches = "--with", "branch", *NO_LOOP_MODELS, "--without", "inline"
    assert models_that_act(*switches) == ["branch"]
    found = session.json("compare", session.corpus / "sums" / "program.toml", *switches, "--layouts", 6)
    assert (found["heuristic"], found["outputs_match"]) == ("branch", True)


@pytest.mark.parametrize("name", ["é(it's)", "a b"])
def test_printed_flags_reach_clang_through_a_shell(session, toolchain, build_cache, name):
    session.promote("unroll2")
    session.json("flags")
    # Only the cache's name is new, so no plugin is built again.
    (cache := session.folder / name).mkdir()
    (cache / "native").symlink_to(build_cache.folder / "native")
    env = session.env | {"FORKWISE_CACHE": str(cache), "FORKWISE_LLVM": str(toolchain.prefix)}
    flags = shlex.join(session.command("flags"))
    clang = shlex.join([str(toolchain.clang), "-O3", "-Rpass=forkwise", "-c", "-o", "/dev/null"])
    clang += f" {shlex.quote(str(session.corpus / 'sums' / 'sums.c'))}"
    plain = f'eval "{clang} $({flags})"' if " " in name else f"{clang} $({flags})"
    for command in (plain, f'eval "{clang} $({flags} --quoted)"'):
        done = subprocess.run(command, shell=True, env=env, capture_output=True, text=True)
        assert "the unroll model chose unroll2" in done.stderr
        assert ("has a space" in done.stderr) == (" " in name and command == plain)


def test_commands_say_when_no_model_is_on(session):
    for words in ([*NO_LOOP_MODELS, "--without", "inline"], ["--compiler", "graal"]):
        done = session.forkwise("flags", *words)
        assert done.stdout == "\n"
        assert "no model is on" in done.stderr
        assert "--with unroll" in done.stderr
    manifest = session.corpus / "sums" / "program.toml"
    done = session.forkwise("compare", manifest, *NO_LOOP_MODELS, "--layouts", 6, "--json")
    assert "only inlining at -Os and -Oz is on" in done.stderr
    assert json.loads(done.stdout)["code_size"] == 1
    assert "note" not in session.json("doctor")
    session.promote("unroll2")
    card = session.home / "models" / "promoted" / "card.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"on": []}))
    assert "only inlining" in session.json("doctor")["note"]


def test_doctor_reports_the_toolchain_and_the_noise(session, toolchain):
    found = session.json("doctor")
    assert (found["ok"], found["llvm"]) == (True, toolchain.name)
    assert found["noise_between_runs"] >= 0
    broken = session.json("doctor", status=1, env={"FORKWISE_LLVM": str(session.folder)})
    assert "has no bin/clang" in broken["problems"][0]


def test_the_version_is_that_of_the_package(session):
    command = [sys.executable, "-m", "hatchling", "version"]
    packaged = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert session.forkwise("--version").stdout == f"forkwise {packaged}"


def test_sql_prints_values_as_text_or_as_json(session):
    query = "SELECT '[bold]x[/bold]' AS text, 'nan'::DOUBLE AS number, 1.5 AS exact"
    assert "[bold]x[/bold]" in session.forkwise("sql", query).stdout
    assert session.sql(query) == [{"text": "[bold]x[/bold]", "number": None, "exact": 1.5}]


@pytest.mark.parametrize(
    ("words", "env", "cause"),
    [
        (["run", "slow"], {}, "no job called 'slow'"),
        (["run"], {"FORKWISE_LLVM": "/nowhere"}, "FORKWISE_LLVM: /nowhere has no bin/clang"),
        (["run"], {"FORKWISE_CORPUS": "/nowhere"}, "FORKWISE_CORPUS: /nowhere holds no"),
        (["run"], {"FORKWISE_HOME": "/dev/null/home"}, "cannot use /dev/null/home as FORKWISE_HOME"),
        (["compare", "/nowhere.toml"], {}, "/nowhere.toml"),
        (["flags", "--model", "latest"], {}, "there is no latest model"),
        (["flags", "--with", "brunch"], {}, "no heuristic called 'brunch'. It has nest"),
        (["flags", "--with", "unroll", "--without", "unroll"], {}, "unroll is switched both on and off"),
        (["sql", "SELECT * FROM nothing"], {}, "nothing does not exist"),
        (["report"], {}, "there is no report"),
        (["run", "graal"], {}, "FORKWISE_CORPUS holds no Java program"),
        (["flags", "--compiler", "graal"], {"GRAALVM_HOME": "/nowhere"}, "GRAALVM_HOME: /nowhere is not a JDK"),
        (["flags", "--settle", "5"], {}, "--settle needs --compiler graal"),
    ],
)
def test_bad_input_gets_a_message_that_names_the_cause(session, words, env, cause):
    done = session.forkwise(*words, status=1, env=env)
    assert "error: " in done.stderr
    assert cause in done.stderr
    assert done.stdout == ""
