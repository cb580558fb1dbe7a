"""What a user can have without Forkwise. None of these builds takes the tuner's precautions."""

import os
import shutil
import subprocess
import tempfile
from itertools import product
from pathlib import Path

from compilers.bench import Candidate
from compilers.cargo import toolchain as rust
from compilers.cargo.builder import CargoBuilder
from compilers.cc.builds import Variant
from compilers.gcc.builder import GccBuilder
from compilers.jvm.builder import JvmBuilder
from compilers.subject import INSTRUMENTED_SLOWDOWN
from corpus.errors import ProgramError
from forkwise.output import warn
from workflows.tuning.setup import Setup

# glibc's own form of the choice `heap`, for the environment of a run.
_HUGE = ("hugetlb=1",)
_KEPT = (f"top_pad={256 << 20}", f"mmap_threshold={32 << 20}", f"trim_threshold={512 << 20}")


def builds(setup: Setup, scratch: Path) -> dict[str, Candidate]:
    """The builds among which such a user would choose."""
    if isinstance(setup.builds, GccBuilder):
        return dict(_with_gcc(setup.builds, level) for level in ("-O2", "-O3"))
    if isinstance(setup.builds, CargoBuilder):
        return {"PGO": _with_cargo(setup, scratch)}
    jvm = setup.builds
    assert isinstance(jvm, JvmBuilder)
    others = {name: jvm.build((("collector", name),), whole=True) for name in jvm.offered["collector"].values}
    return {name: Candidate(built.exe) for name, built in (others | {jvm.own_build["collector"]: jvm.plain}).items()}


def with_tunables(setup: Setup, scratch: Path) -> dict[str, Candidate]:
    """Cargo's build by hand, for a user who also sets GLIBC_TUNABLES wherever the program runs."""
    plain = _with_cargo(setup, scratch)
    wanted = {"huge": _HUGE, "kept": _KEPT, "huge and kept": _HUGE + _KEPT}
    envs = {name: {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{word}" for word in own)} for name, own in wanted.items()}
    return {"PGO": plain} | {f"PGO, {name}": Candidate(plain.exe, env) for name, env in envs.items()}


def for_short_runs(setup: Setup, _: Path) -> dict[str, Candidate]:
    """The usual advice for a JVM that soon ends: an archive of classes, a simple collector, and the quick compiler."""
    jvm = setup.builds
    assert isinstance(jvm, JvmBuilder)
    sharing = {"sharing": "program"}
    try:
        jvm.build(tuple(sharing.items()), whole=True)
    except ProgramError as error:
        warn(f"The flags by hand are without an archive: {error}")
        sharing = {}
    simple = [name for name in ("serial", "parallel") if name in jvm.offered["collector"].values]
    advice = product([{}, *({"collector": name} for name in simple)], [{}, {"tiers": "quick"}])
    tried = (tuple({**collector, **sharing, **tiers}.items()) for collector, tiers in advice)
    return {" ".join(map("=".join, choices)): Candidate(jvm.build(choices, whole=True).exe) for choices in tried}


def _with_gcc(gcc: GccBuilder, level: str) -> tuple[str, Candidate]:
    """Both builds lie in the same folder, where GCC finds its profile. Without LTO, if that fails."""
    builder, counts = gcc.bench.builder, gcc.bench.builder.new_folder()
    folder = builder.new_folder()

    def build(*flags: str) -> Path:
        shutil.rmtree(folder)
        folder.mkdir()
        return builder.build(folder, Variant("by hand", [level, *flags]), None, whole=True).exe

    gcc.bench.run(Candidate(build(f"-fprofile-generate={counts}"), patience=INSTRUMENTED_SLOWDOWN), "train")
    if not any(counts.rglob("*.gcda")):
        raise SystemExit(f"{gcc.bench.program.name}: the build by hand at {level} wrote no profile.")
    using = f"-fprofile-use={counts}", "-fprofile-correction", "-Wno-missing-profile", "-Wno-coverage-mismatch"
    try:
        return f"{level} with PGO and LTO", Candidate(build(*using, "-flto=auto"))
    except ProgramError as error:
        warn(f"{level} with PGO is without LTO: {error}")
        return f"{level} with PGO", Candidate(build(*using))


def _with_cargo(setup: Setup, scratch: Path) -> Candidate:
    """As cargo-pgo does it, with fat LTO and one codegen unit."""
    manifest, counts = setup.bench.program.manifest, Path(tempfile.mkdtemp(dir=scratch))
    project, found = shutil.copytree(manifest.path.parent, scratch / "by hand"), rust.find(manifest.path.parent)

    def build(flag: str) -> Path:
        env = {"CARGO_PROFILE_RELEASE_LTO": "fat", "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "1", "RUSTFLAGS": flag}
        command = ["cargo", "build", "--quiet", "--release", "--target", found.host]
        subprocess.run(command, cwd=project, env=os.environ | env, check=True, capture_output=True)
        return project / "target" / found.host / Path(str(manifest.build.exe)).relative_to("target")

    setup.bench.run(Candidate(build(f"-Cprofile-generate={counts}"), patience=INSTRUMENTED_SLOWDOWN), "train")
    subprocess.run([rust.profdata(found), "merge", counts, "-o", profile := scratch / "merged.profdata"], check=True)
    return Candidate(build(f"-Cprofile-use={profile}"))
