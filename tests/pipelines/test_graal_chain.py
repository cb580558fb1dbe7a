"""The same chain over Java programs, with the real Graal."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from checks.schemas import violations
from compilers.graal import plugin
from compilers.graal.builds import JavaBuild
from corpus.catalogue import SHIPPED_JAVA, find_manifests
from corpus.java_kernels import java_kernel_programs, write_java_program
from corpus.manifest import load_manifest
from corpus.program import load_program
from corpus.tree import lay_out
from corpus.units import expand
from timing.process import in_parallel
from timing.tree import Tree
from warehouse import locations
from workflows.chain.candidates import held_out
from workflows.chain.stages import BRANCHES, MEASURING
from workflows.subjects import plain_subjects

TINY_JAVA = Path(__file__).parents[1] / "tiny_java"


def test_java_programs_go_through_the_same_chain(session):
    shutil.copytree(TINY_JAVA, session.corpus, dirs_exist_ok=True)
    (session.corpus / "broken.toml").write_text('name = "broken"\n[build]\nclass_path = ["app.jar"]\n')
    with (session.corpus / "smooth" / "program.toml").open("a") as manifest:
        manifest.write('[learning]\nrole = "synthetic"\n')
    found = session.json("run", "graal")
    assert [(row["program"], row["outputs_match"]) for row in found["programs"]] == [("tally", True)]
    assert [failure["program"] for failure in found["failures"]] == ["broken"]
    assert found["compilations"]["forked"] >= 5
    assert "Where Graal's heuristics are right" in Path(found["report"]).read_text()
    assert session.json("report")["report"] == found["report"]

    compilations = session.tables.read("compilations")
    assert not violations("compilations", compilations)
    assert violations("compilations", compilations.with_columns(outcome="function"))
    for view in ("sites", "observations", "models"):
        rows = session.sql(f"SELECT DISTINCT compiler, heuristic FROM {view} ORDER BY 2")
        assert rows == [{"compiler": "graal", "heuristic": name} for name in ("peel", "unroll")]
    # In whole rotations, the twins are given exactly the same calls.
    twins = "SELECT site, run, samples + rejected AS calls FROM observations WHERE action IN ('default', 'twin')"
    rows = session.sql(f"SELECT min(calls) AS low, max(calls) AS high FROM ({twins}) GROUP BY site, run")
    assert sum(0 < row["low"] == row["high"] for row in rows) > len(rows) / 2
    used = "SELECT DISTINCT program, held_out FROM validation_runs JOIN stored.plugins p ON policy_file = p.policy"
    assert session.sql(used) == [{"program": "tally", "held_out": ["smooth", "tally"]}]

    latest = session.json("flags", "--compiler", "graal", "--model", "latest", "--without", "peel")
    assert (latest["on"], latest["card"]["command"]) == (["unroll"], "forkwise run graal")
    assert subprocess.run([latest["java"], *latest["flags"], "-version"], capture_output=True).returncode == 0
    assert session.json("flags")["model"] == "shipped"


def test_a_counted_java_program_is_forked_and_not_validated(session, monkeypatch):
    monkeypatch.setenv("FORKWISE_HOME", str(session.home))
    subject = plain_subjects().of(load_program(SHIPPED_JAVA / "weka" / "program.toml"))
    assert [stage for stage in MEASURING if not stage.applies(subject)] == [BRANCHES]
    assert not held_out(subject)


@pytest.fixture
def jar(session, graal):
    """A user's jar that names its main class, and a manifest without sources."""
    folder = session.folder / "my app"
    assert plugin.javac(graal, *plugin.WARNINGS, "-d", folder / "classes", TINY_JAVA / "tally" / "Tally.java").ok
    with zipfile.ZipFile(folder / "app.jar", "w") as archive:
        archive.write(folder / "classes" / "Tally.class", "Tally.class")
        archive.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\r\nMain-Class: Tal\r\n ly\r\n")
    shutil.rmtree(folder / "classes")
    text = (TINY_JAVA / "tally" / "program.toml").read_text()
    (folder / "app.toml").write_text(text.replace('sources = ["*.java"]\nmain = "Tally"', 'class_path = "app.jar"'))
    return folder / "app.toml"


def test_audit_and_compare_take_a_users_jar(session, jar):
    audit = session.json("audit", jar, "--runs", 2)
    assert (audit["compiler"], audit["outputs_match"]) == ("graal", True)
    assert audit["measured"] + len(audit["unmeasured"]) >= 2
    found = session.json("compare", jar, "--layouts", 6, "--with", "peel", "--with", "unroll")
    assert (found["compiler"], found["heuristic"], found["outputs_match"]) == ("graal", "peel+unroll", True)
    assert found["ci_low"] <= found["speedup"] <= found["ci_high"]
    assert sorted(path.name for path in jar.parent.iterdir()) == ["app.jar", "app.toml"]


@pytest.mark.parametrize(
    ("body", "flags", "cause"),
    [
        ("System.exit(0);", [], "calls needs a main method that returns"),
        ("System.out.println(count++);", [], "call 2 of main printed something else"),
        ("count = nope;", [], "cannot find symbol"),
        ("", ["-XX:-UseJVMCICompiler", "-XX:-EagerJVMCI"], "was not active"),
        ("", ["-XX:-UseJVMCICompiler"], "would not be active"),
    ],
)
def test_a_java_program_that_cannot_be_timed_says_why(session, body, flags, cause):
    (session.folder / "app").mkdir()
    source = f"public class App {{ static int count; public static void main(String[] words) {{ {body} }} }}"
    (session.folder / "app" / "App.java").write_text(source)
    build = f'[build]\nsources = "App.java"\nmain = "App"\njvm_flags = {json.dumps(flags)}\n'
    manifest = session.folder / "app" / "app.toml"
    manifest.write_text(f'name = "app"\n{build}[run]\ntrain = "{{exe}}"\nvalidate = "{{exe}}"\ncalls = 3\n')
    assert cause in session.forkwise("audit", manifest, status=1).stderr


def test_a_real_library_is_forked_with_the_same_output(session):
    audit = session.json("audit", SHIPPED_JAVA / "jzlib" / "program.toml", "--runs", 2)
    assert audit["outputs_match"]
    assert session.sql("SELECT count(*) AS n FROM compilations WHERE outcome = 'forked'")[0]["n"] >= 6
    assert any("jzlib" in row["file"] for row in session.sql("SELECT file FROM sites"))


def test_the_corpus_compiles_without_warnings(graal, tmp_path):
    manifests = list(find_manifests(SHIPPED_JAVA).values())
    for program in java_kernel_programs():
        if program.validated:
            (tmp_path / program.name).mkdir()
            manifests.append(write_java_program(program, tmp_path / program.name))

    def compile_one(path):
        manifest = load_manifest(path)
        (top := tmp_path / f"{manifest.name} copy").mkdir()
        tree = Tree(top, lay_out(manifest, top, locations.cache() / "downloads"))
        class_path = JavaBuild(graal, manifest, tree, top).class_path()
        # Some jars name others that the drivers do not need.
        options = *plugin.WARNINGS, "-Xlint:-path,-classfile", "-cp", class_path, "-d", top
        compiled = plugin.javac(graal, *options, *sorted(expand(manifest, "sources", tree.root)), cwd=tree.root)
        assert compiled.ok, compiled.output

    in_parallel(compile_one, manifests)
