"""Builds every plugin for AArch64, loads them into that architecture's clang under QEMU, and checks what they make.

Nothing is timed, since an emulator's times mean nothing.
"""

import shlex
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.daily.random_nests import program
from benchmarks.daily.tools import emulator, fetched
from compilers.llvm import plugins
from compilers.llvm.compiler import COMPILER
from compilers.llvm.plans import Plan, read_log
from compilers.llvm.policy import SHIPPED, policy_plugin
from compilers.llvm.toolchain import Toolchain
from compilers.native import digest, shared_cache
from compilers.policy_file import POLICY_FILE, PolicyModel, write_policy
from compilers.timer import timings
from compilers.timer.runtime import timer_library
from forkwise.output import print_table
from learning.forking import SCOPES, Scope, forks_of
from learning.heuristics import HEURISTIC_OF_FORK
from learning.heuristics.nest import REORDERINGS

_TARGET = "aarch64-linux-gnu"
_ACTIONS = (*REORDERINGS, "unroll4", "interleave2", "width4", "peel1")
# The last two are only built.
_PLUGINS = ("measure", "inline", "profile", "tuned")
_KERNELS, _FORKED = 20, 4


def _sysroot() -> Path:
    """The pinned packages, unpacked over each other."""
    pins = Path(__file__).with_suffix(".toml")
    if not (root := shared_cache().folder / "toolchains" / f"aarch64-{digest(pins)}").exists():
        draft = root.with_suffix(".draft")
        for path, sha256 in tomllib.loads(pins.read_text()).items():
            folder = fetched(debian=path, sha256=sha256)
            # A package's only top folder is left out when it is unpacked.
            shutil.copytree(folder, draft if (folder / "usr").exists() else draft / "usr", dirs_exist_ok=True)
        # So are links into other packages.
        (draft / "usr/lib" / _TARGET / "libm.so").symlink_to(f"../../../lib/{_TARGET}/libm.so.6")
        draft.rename(root)
    return root


class _Emulated:
    """`toolchain` is this machine's clang as a cross compiler, with the headers of the emulated one."""

    def __init__(self, scratch: Path) -> None:
        own, self._scratch = COMPILER.toolchain, scratch
        self._sysroot = _sysroot()
        self.toolchain = self._cross(own)

    def _cross(self, own: Toolchain) -> Toolchain:
        (tools := self._sysroot / "cross" / "bin").mkdir(parents=True, exist_ok=True)
        headers = self._sysroot / "usr/include"
        flags = [f"--target={_TARGET}", f"--sysroot={self._sysroot}", "-fuse-ld=lld", "-nostdlib++"]
        flags = ["--no-default-config", "--start-no-unused-arguments", *flags, f"-isystem{headers}/llvm-c-19"]
        drivers = {name: [*flags, "--end-no-unused-arguments"] for name in ("clang", "clang++")}
        drivers["llvm-ar"] = []
        for name, words in drivers.items():
            (tools / name).write_text(f'#!/bin/sh\nexec {shlex.join([str(own.tool(name)), *words])} "$@"\n')
            (tools / name).chmod(0o755)
        identity = f"{own.identity} {self._sysroot.name}"
        return replace(own, prefix=tools.parent, drivers=tools, identity=identity, include=headers / "llvm-19")

    def run(self, *command: str | Path, env: Mapping[str, str] | None = None) -> subprocess.CompletedProcess[str]:
        words = [emulator("aarch64"), "-L", self._sysroot, *command]
        done = subprocess.run(words, cwd=self._scratch, env=env, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"{command[0]} ended with status {done.returncode}:\n{done.stderr}")
        return done

    def built_and_run(
        self, flags: Sequence[str] = (), env: Mapping[str, str] | None = None, libraries: Sequence[Path] = ()
    ) -> tuple[str, str]:
        """The program's output, and the compiler's remarks."""
        remarks = self.run(
            self._sysroot / "usr/lib/llvm-19/bin/clang", "-O3", "-fPIE", "-c", "main.c", *flags, env=env
        ).stderr
        subprocess.run([self.toolchain.clang, "main.o", *libraries, "-pthread"], cwd=self._scratch, check=True)
        return self.run("a.out", env=env).stdout, remarks


def main() -> None:
    rows: list[list[object]] = []
    with tempfile.TemporaryDirectory(prefix="forkwise-") as scratch:
        machine, cache = _Emulated(top := Path(scratch)), shared_cache()
        built = {part: plugins.measuring_plugin(machine.toolchain, cache, part) for part in _PLUGINS}
        policies = {"the shipped models": SHIPPED / POLICY_FILE}
        for action in _ACTIONS:
            policies[f"always {action}"] = top / f"{action}-{POLICY_FILE}"
            write_policy(policies[f"always {action}"], [PolicyModel(HEURISTIC_OF_FORK[action].name, [action], 0.0)])
        for seed, (name, policy) in enumerate(policies.items()):
            (top / "main.c").write_text(program(seed, _KERNELS))
            plugin = policy_plugin(machine.toolchain, cache, policy)
            output, remarks = machine.built_and_run([f"-fpass-plugin={plugin}", "-Rpass=forkwise$"])
            rows.append([name, remarks.count("remark:"), output == (plain := machine.built_and_run()[0])])
        rows += [[f"{scope} forks", *_forked(machine, top, built["measure"], scope, plain)] for scope in SCOPES[:2]]
        output = machine.built_and_run([f"-fpass-plugin={built['inline']}"])[0]
        rows.append(["the inliner's plugin, idle", 0, output == plain])
    print_table(["build", "decisions or forks", "same output"], rows)
    if not all(row[-1] for row in rows):
        raise SystemExit("An output differs from the plain build's.")


def _forked(machine: _Emulated, top: Path, plugin: Path, scope: Scope, plain: str) -> tuple[int, bool]:
    def planned(plan: Plan) -> str:
        (folder := top / scope / plan.mode).mkdir(parents=True)
        env = plan.write(folder, top) | timings.environment(folder / "timings", 0)
        timer = timer_library(machine.toolchain, shared_cache())
        return machine.built_and_run([f"-fpass-plugin={plugin}"], env, [timer])[0]

    counted = planned(Plan("count", actions=list(_ACTIONS)))
    sites = [site for site in read_log(top / scope / "count") if set(site["actions"]) & set(REORDERINGS)]
    chosen = list({site["nest"]: site for site in sites}.values())[:_FORKED]
    forked = planned(Plan(scope, sites={s["site"]: forks_of(s["site"], s["actions"], scope, 1) for s in chosen}))
    return len(read_log(top / scope / scope)), counted == forked == plain
