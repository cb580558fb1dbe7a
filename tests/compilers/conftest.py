import subprocess

import pytest

from compilers.llvm.policy import plugin_flags, policy_plugin
from compilers.policy_file import POLICY_FILE, PolicyModel, write_policy


@pytest.fixture
def plugin(toolchain, build_cache, tmp_path):
    def build(*models):
        models = [PolicyModel("unroll", [model], 0.0) if isinstance(model, str) else model for model in models]
        write_policy(tmp_path / POLICY_FILE, models)
        return policy_plugin(toolchain, build_cache, tmp_path / POLICY_FILE)

    return build


@pytest.fixture
def clang(toolchain):
    def run(source, plugin, *flags, language="c"):
        command = [toolchain.clang, "-O3", "-Werror", *(plugin_flags(plugin) if plugin else []), *flags]
        done = subprocess.run(
            [*command, "-S", "-x", language, "-", "-o", "-"], input=source, text=True, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def built(toolchain, tmp_path):
    """Links a program from its sources by name. Gives the executable, and what the compiler printed."""

    def build(sources, plugin, *flags):
        for name, text in sources.items():
            (tmp_path / name).write_text(text)
        exe = tmp_path / f"program{len(list(tmp_path.iterdir()))}"
        driver = toolchain.clangxx if any(name.endswith(".cpp") for name in sources) else toolchain.clang
        command = [driver, "-O3", "-fverify-intermediate-code", *(plugin_flags(plugin) if plugin else []), *sources]
        done = subprocess.run([*command, *flags, "-lm", "-o", exe], cwd=tmp_path, text=True, capture_output=True)
        assert done.returncode == 0, done.stderr
        return exe, done.stderr

    return build
