"""`init`, `tune` and `check` with Cargo. The programs report times that follow from their flags."""

import json
import os
import shutil
import subprocess
from unittest.mock import patch

import pytest

from benchmarks.tuning.programs import set_up_any
from compilers.cargo.tuner import CargoTuner
from tests.forkwise.test_gcc import code
from tests.tuning import only
from timing.own_times import criterion_time
from workflows.starting.cargo import translated
from workflows.starting.request import Request

FILES = {
    "app/Cargo.toml": """\
[package]
name = "my-app"
version = "0.1.0"
edition = "2021"
[dependencies]
hot = { path = "../hot" }
cold = { path = "../cold" }
[profile.release]
opt-level = 2
""",
    "app/.cargo/config.toml": '[env]\nGREETING = "from the config"\n',
    "app/build.rs": 'fn main() { assert!(!cfg!(panic = "abort")); }\n',
    "app/src/main.rs": r"""
fn main() {
    let rounds = std::env::args().nth(1).unwrap().parse().unwrap();
    println!("{} {} {}", hot::mix(rounds), cold::twice(rounds), env!("GREETING"));
    assert!(cfg!(own_flag), "RUSTFLAGS were lost");
    println!("took {} ms", if cfg!(panic = "abort") { 50 } else { 100 });
}
""",
    "hot/Cargo.toml": '[package]\nname = "hot"\nversion = "1.0.0"\n',
    "hot/src/lib.rs": r"""
#[inline(never)]
pub fn mix(rounds: u32) -> u32 {
    let mut sum = 0u32;
    for round in 0..rounds {
        if sum == 12345 { eprintln!("rare {}", round); }
        sum = sum.wrapping_mul(31).wrapping_add(round);
    }
    sum
}
""",
    "cold/Cargo.toml": '[package]\nname = "cold"\nversion = "1.0.0"\n',
    "cold/src/lib.rs": "#[inline(never)]\npub fn twice(n: u32) -> u32 { n.wrapping_mul(2) }\n",
}
OWN_FLAGS = {"RUSTFLAGS": "--cfg own_flag -A warnings"}
MANIFEST = """\
name = "app"
[build]
compiler = "cargo"
exe = "target/release/my-app"
[run]
train = "{exe} 20000000"
validate = "{exe} 10000000"
"""


@pytest.fixture
def project(session):
    for name, text in FILES.items():
        (path := session.folder / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return session.folder / "project" / "app"


def cargo(folder, *words):
    command = ["cargo", "build", "--release", *map(str, words)]
    subprocess.run(command, cwd=folder, env=os.environ | OWN_FLAGS, check=True)
    return folder / "target" / "release" / "my-app"


def test_a_project_goes_from_init_to_a_config_that_plain_cargo_uses(session, project):
    cargo(project)
    words = ["--run", "cargo run -- 2000", "--validate", "cargo run -r -- 1000", "--metric", r"took (\d+) ms"]
    started = session.json("init", project, *words, env=OWN_FLAGS)
    assert started["build"] == {"compiler": "cargo", "exe": "target/release/my-app"}
    assert started["baseline"] == {"level": "opt-level=2", "lto": False, "pgo": False}

    tuning = ["tune", project / "forkwise.toml", "--budget", "10m", "--out", out := project / "tuned"]
    found = session.json(*tuning, *only("panic", of=CargoTuner), "--allow", "panic", env=OWN_FLAGS)
    assert (found["compiler"], found["speedup"], found["flags"]) == (
        "cargo",
        pytest.approx(2),
        str(out / "cargo" / "config.toml"),
    )
    assert "no destructor runs" in found["choices"][0]["price"]
    assert subprocess.check_output([cargo(project, "--config", found["flags"]), "5"]).endswith(b"config\ntook 50 ms\n")
    assert session.json("check", out, env=OWN_FLAGS)["outputs_match"]

    path = os.pathsep.join(p for p in os.environ["PATH"].split(os.pathsep) if not shutil.which("cargo", path=p))
    assert "cargo is not found. Install Rust 1.75" in session.forkwise(*tuning, env={"PATH": path}, status=1).stderr


def test_trials_compile_only_hot_crates_and_a_moved_folder_builds_the_same_code(session, project):
    (manifest := project / "forkwise.toml").write_text(MANIFEST)
    cargo(project)
    with patch.dict(os.environ, session.env | OWN_FLAGS), set_up_any(manifest) as setup:
        setup.profile()
        setup.describe()
        assert (setup.description.hot_files, setup.warnings) == (["hot"], [])
        scratch = setup.builds.plain.result.folder.parent

        def dates(crate):
            return {path: path.stat().st_mtime_ns for path in scratch.rglob(f"lib{crate}-*.rlib")}

        before = dates("cold"), dates("hot")
        choices = setup.race.space.of(dict(setup.usual()) | {"unroll": "most", "heap": "keep", "align-loops": "64"})
        built = setup.builds.build(choices, whole=False)
        assert built.is_whole
        assert (dates("cold") == before[0], dates("hot") == before[1]) == (True, False)
        expected = code(built.exe)
        assert expected != code(setup.builds.build(setup.race.space.changed(choices, "pgo", None), whole=True).exe)
        (out := project / "tuned" / "cargo").mkdir(parents=True)
        for name, text in setup.builds.deliver(built, out.parent).texts.items():
            (out.parent / name).write_text(text)
            (out.parent / name).chmod(0o755)
    moved = shutil.move(project.parent, session.folder / "moved, far") / "app"
    (moved / "tuned").rename(moved / "it's fast")
    # A release changes Cargo's hashes, and must not lose the profile.
    (moved / "Cargo.toml").write_text(FILES["app/Cargo.toml"].replace("0.1.0", "0.1.1"))
    assert code(cargo(moved, "--config", "it's fast/cargo/config.toml")) == expected
    assert code(cargo(moved)) != expected


@pytest.mark.parametrize(
    ("typed", "workload", "command"),
    [
        ("cargo run --release < in.txt | sort", "{exe} < in.txt | sort", None),
        ("cargo run in.txt -- -x", "{exe} in.txt -- -x", None),
        (
            "cargo r -p tool --features 'a b' --bin x -- -n",
            "./x -n",
            "cargo build --release -p tool --features 'a b' --bin x",
        ),
        (
            "cargo bench --bench my-b small -- --exact",
            "./my_b --bench small --exact",
            "cargo bench --no-run --bench my-b",
        ),
    ],
)
def test_only_cargos_own_options_move_from_a_workload_to_the_build(tmp_path, typed, workload, command):
    request, build = translated(Request(tmp_path, [typed]))
    assert (request.runs, build.get("command")) == ([workload], command)


def test_criterions_times_are_read_in_any_unit_and_only_its_names_are_compared():
    printed = (
        "fib 20                  time:   [1.9 µs 2.0000 µs 2.1 µs]\n"
        "                        change: [-2.1% +0.3% +2.5%] (p = 0.8 > 0.05)\n"
        "Found 1 outliers among 10 measurements (10.00%)\n"
        "a group/with a rather long name\n                        time:   [7.9 ms 8.0000 ms 8.3 ms]\n"
        "                        thrpt:  [1 MiB/s 2 MiB/s 3 MiB/s]\n"
    )
    seconds, names = criterion_time(printed.encode())
    assert (seconds, names) == (pytest.approx((2e-6 * 8e-3) ** 0.5), b"fib 20\na group/with a rather long name")
    with pytest.raises(ValueError, match="--bench"):
        criterion_time(json.dumps({"benchmarks": []}).encode())
