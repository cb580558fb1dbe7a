import pytest

from compilers.errors import ToolchainError
from compilers.llvm.toolchain import find


@pytest.fixture
def prefix(toolchain, tmp_path):
    """A copy of the real toolchain, made of links, that a test can break."""
    (tmp_path / "bin").mkdir()
    for tool in (toolchain.prefix / "bin").iterdir():
        (tmp_path / "bin" / tool.name).symlink_to(tool)
    return tmp_path


def replace_tool(prefix, name, output):
    (prefix / "bin" / name).unlink()
    (prefix / "bin" / name).write_text(f"#!/bin/sh\necho '{output}'\n")
    (prefix / "bin" / name).chmod(0o755)


def test_the_machines_own_clang_is_found(toolchain, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(toolchain.prefix / "bin"))
    assert find(None, tmp_path).version == toolchain.version
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find(None, tmp_path) is None


def test_a_missing_clang_is_named(tmp_path):
    with pytest.raises(ToolchainError, match=r"FORKWISE_LLVM: .* has no bin/clang"):
        find(str(tmp_path), tmp_path)


def test_a_missing_linker_is_named(prefix):
    (prefix / "bin" / "ld.lld").unlink()
    with pytest.raises(ToolchainError, match=r"not ld\.lld"):
        find(str(prefix), prefix)


def test_an_old_clang_is_refused(prefix):
    replace_tool(prefix, "clang", "Debian clang version 14.0.6")
    with pytest.raises(ToolchainError, match=r"14\.0\.6.*does not support"):
        find(str(prefix), prefix)


def test_clang_and_llvm_of_different_versions_are_refused(prefix):
    replace_tool(prefix, "llvm-config", "18.1.8")
    with pytest.raises(ToolchainError, match=r"but LLVM 18\.1\.8"):
        find(str(prefix), prefix)
