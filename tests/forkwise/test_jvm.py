"""`init`, `tune` and `check` on the JVM. The program reports times that follow from its flags."""

import os
import shutil
import subprocess
from unittest.mock import patch

import pytest

from benchmarks.tuning.programs import set_up_any
from compilers.jvm.tuner import JvmTuner
from tests.tuning import only

SOURCE = """
import java.lang.management.ManagementFactory;
public class App {
    static byte[] kept;
    public static void main(String[] words) {
        String flags = ManagementFactory.getRuntimeMXBean().getInputArguments().toString();
        int time = flags.contains("SharedArchiveFile") ? 50 : 100;
        int megabytes = time == 50 ? 1 : 30;
        if (flags.contains("TieredStopAtLevel")) {
            time /= 5;
            megabytes = 90;
        }
        kept = new byte[megabytes << 20];
        java.util.Arrays.fill(kept, (byte) 1);
        System.out.println(words[0] + " " + System.getProperty("own") + " took " + time + " ms");
    }
}
"""


@pytest.fixture
def project(session, graal):
    (folder := session.folder / "app").mkdir()
    (source := session.folder / "App.java").write_text(SOURCE)
    subprocess.run([graal.javac, source], check=True)
    jar = [graal.home / "bin" / "jar", "cfe", folder / "app.jar", "App", "-C", session.folder, "App.class"]
    subprocess.run(jar, check=True)
    with patch.dict(os.environ, {"JAVA_HOME": str(graal.home)}):
        yield folder


def loaded_from(java, folder, flags):
    command = [java, f"@{flags}", "-Xlog:class+load", "-jar", "app.jar", "c"]
    printed = subprocess.check_output(command, cwd=folder, text=True)
    assert "c a b took 50 ms" in printed
    return printed.partition(" App source: ")[2].partition("\n")[0]


def test_a_jar_goes_from_init_to_an_argument_file_without_more_memory(session, project, graal):
    runs = [f"java '-Down=a b' -jar app.jar {word}" for word in "ab"]
    started = session.json("init", project, "--run", runs[0], "--validate", runs[1], "--metric", r"took (\d+) ms")
    assert started["build"] == {"class_path": ["app.jar"], "jvm_flags": ["-Down=a b"]}

    tuning = ["tune", project / "forkwise.toml", "--budget", "10m", *only("sharing", "tiers", of=JvmTuner)]
    found = session.json(*tuning, "--out", out := project / "tuned")
    assert (found["speedup"], [choice["choice"] for choice in found["choices"]]) == (pytest.approx(2), ["sharing"])
    assert found["peak_memory"] < 1
    assert session.sql("SELECT max(peak_memory) > 1.3 AS found FROM trials") == [{"found": True}]
    assert loaded_from(graal.java, project, "tuned/flags") == "shared objects file"

    moved = shutil.move(project, session.folder / 'moved "far"')
    assert loaded_from(graal.java, moved, "tuned/flags") != "shared objects file"
    subprocess.run([moved / "tuned" / "prepare"], check=True)
    assert loaded_from(graal.java, moved, "tuned/flags") == "shared objects file"
    checked = session.json("check", out := moved / "tuned")
    assert (checked["fits"], checked["profile_share"]) == (True, pytest.approx(1, abs=0.02))

    tuning[1] = moved / "forkwise.toml"
    assert "machine code" in session.forkwise(*tuning, "--out", out, "--objective", "size", status=1).stderr
    failed = session.forkwise(*tuning, "--out", out, env={"JAVA_HOME": str(moved)}, status=1)
    assert "has no bin/java. Install a JDK 17 or later" in failed.stderr


def test_the_steady_state_is_timed_and_graal_is_delivered_with_its_jars(session, project, graal):
    (manifest := project / "forkwise.toml").write_text(
        'name = "app"\n[build]\nclass_path = "app.jar"\n[run]\ntrain = "{exe} a"\nvalidate = "{exe} b"\ncalls = 3\n'
    )
    with patch.dict(os.environ, session.env), set_up_any(manifest) as setup:
        assert "sharing" not in setup.builds.offered
        built = setup.builds.build((("jit", "graal"),), whole=True)
        outcome = setup.bench.run(built.candidate(), "train")
        assert outcome.own_time < outcome.finished.wall_seconds / 2
        (out := session.folder / "out").mkdir()
        for name, text in setup.builds.deliver(built, out).texts.items():
            (out / name).write_text(text)
    subprocess.run(["sh", (moved := out.rename(session.folder / "moved")) / "prepare"], check=True)
    command = [graal.java, f"@{moved}/flags", "-XX:+JVMCIPrintProperties", "-version"]
    assert 'jvmci.Compiler := "forkwise"' in subprocess.check_output(command, text=True)
    assert str(session.folder / "moved" / "graal-") in (moved / "flags").read_text()
