"""A toolchain that is too old gets a message that says what to install. Scripts say what the old ones would."""

from pathlib import Path

import pytest

from compilers.cargo import toolchain as rust
from compilers.errors import ToolchainError
from compilers.gcc import toolchain as gcc
from compilers.jvm import toolchain as jdk

TOOLS = {
    "gcc": r"""[ "$1" = --version ] && printf 'gcc (GCC) 11.4.0\nFree Software Foundation\n' || echo 11.4.0""",
    "cargo": "",
    "rustc": r"printf 'host: x86_64-unknown-linux-gnu\nrelease: 1.63.0\nLLVM version: 14.0.6\n'",
    "java": r"printf '  java.%s\n' 'home = /' 'version = 1.8.0_402' 'vm.name = Server VM' 'runtime.version = 1.8'",
}


@pytest.mark.parametrize(
    ("find", "message"),
    [
        (gcc.find, r"11\.4\.0.*Install GCC 12"),
        (lambda: rust.find(Path()), r"1\.63\.0, which is too old\. Install Rust 1\.75"),
        (jdk.find, r"1\.8\.0_402.*Install a JDK 17"),
    ],
)
def test_the_message_names_the_old_version_and_the_one_to_install(tmp_path, monkeypatch, find, message):
    for name, text in TOOLS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    for name in ("FORKWISE_GCC", "RUSTC", "JAVA_HOME"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(ToolchainError, match=message):
        find()
