"""Recognises a project's build systems, and says how each makes its release build."""

import re
import shlex
import shutil
import tomllib
from collections.abc import Callable, Iterator, Mapping
from email.parser import BytesHeaderParser
from pathlib import Path
from typing import Any

from corpus.compile_database import read_database
from corpus.errors import ProgramError
from workflows.starting import cargo
from workflows.starting.draft import Draft, Table

PYTHON, DATABASE, CARGO = "python", "compile-database", "cargo"
# Where the contents of a Python package's wheel go.
SITE = "_site"
_JOBS, _COMPILERS = '-j"$(nproc)"', 'CC="$CC" CXX="$CXX"'
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_NATIVE_BACKENDS, _MATURIN = ("mesonpy", "scikit_build_core"), "maturin"
_MAIN = re.compile(rb"^(int\s+)?main\s*\(", re.MULTILINE)
# Older compilers only warned of these, and a project's -Werror knows nothing of newer warnings.
_WARNING = re.compile(r"error: .*\[(?:-Werror,)?-W([\w+-]+)\]")


def _python(folder: Path) -> Table | None:
    project = _pyproject(folder)
    backend = project.get("build-system", {}).get("build-backend", "")
    if not (project.get("build-system") or (folder / "setup.py").is_file()):
        return None
    needs = [*project.get("build-system", {}).get("requires", ["setuptools"]), *_dependencies(folder, project)]
    setup = 'python3 -m venv "$FORKWISE_PREFIX" && python -m pip install -U pip {}'
    unpacking = f"python -m zipfile -e _wheel/*.whl {SITE}"
    if backend == _MATURIN:
        wheel = "maturin build --release --skip-auditwheel -i python -o _wheel"
        return {"compiler": "cargo", "setup": setup.format(shlex.join(needs)), "command": f"{wheel} && {unpacking}"}
    is_native = backend.startswith(_NATIVE_BACKENDS)
    needs += ["ninja", "patchelf" if backend == "mesonpy" else "cmake"] * is_native
    # The copy has no repository from which a version could be taken.
    has_no_version = any(re.match("setuptools.scm", need) for need in needs) and not (folder / "PKG-INFO").exists()
    wheel = f"python -m pip wheel --no-deps --no-build-isolation{' -Cbuild-dir=_build' * is_native} -w _wheel ."
    return {
        "setup": setup.format(shlex.join(needs)),
        "command": "SETUPTOOLS_SCM_PRETEND_VERSION=0 " * has_no_version + f"{wheel} && {unpacking}",
    }


def _autoconf(folder: Path) -> Table | None:
    if (script := folder / "configure").is_file():
        return {"setup": "./configure" if script.stat().st_mode & 0o100 else "sh configure", "command": f"make {_JOBS}"}
    if (folder / "configure.ac").is_file():
        return {"setup": "autoreconf --install && ./configure", "command": f"make {_JOBS}"}
    return None


def _meson(folder: Path) -> Table | None:
    found = {"setup": "meson setup --buildtype=release _build", "command": "ninja -C _build"}
    return found if (folder / "meson.build").is_file() else None


def _cmake(folder: Path) -> Table | None:
    found = {"setup": "cmake -S . -B _build -DCMAKE_BUILD_TYPE=Release", "command": f"cmake --build _build {_JOBS}"}
    return found if (folder / "CMakeLists.txt").is_file() else None


def _make(folder: Path) -> Table | None:
    for place, option in ((folder, ""), (folder / "src", " -C src")):
        if makefile := next((place / name for name in _MAKEFILES if (place / name).is_file()), None):
            is_cxx = re.search(rb"^CC\s*[:?]?=\s*\S*\+\+", makefile.read_bytes(), re.MULTILINE)
            compilers = _COMPILERS.replace('"$CC"', '"$CXX"') if is_cxx else _COMPILERS
            return {"command": f"make{option} {_JOBS} {compilers}", "flags": []}
    return None


def _database(folder: Path) -> Table | None:
    files = [*folder.glob("compile_commands.json"), *sorted(folder.glob("*/compile_commands.json"))]
    if not (file := next(iter(files), None)):
        return None
    sources = sorted({(entry.directory / entry.file).resolve() for entry in read_database(file)})
    mains = [path for path in sources if path.is_file() and _MAIN.search(path.read_bytes())]
    mains.sort(key=lambda path: ("bench" not in path.stem, "test" in path.stem, path.stem not in ("main", folder.name)))
    others = [str(path.relative_to(folder) if path.is_relative_to(folder) else path) for path in mains[1:]]
    return {"compile_commands": str(file.relative_to(folder)), "libs": ["-lm"]} | (
        {"exclude": others} if others else {}
    )


SYSTEMS: Mapping[str, Callable[[Path], Table | None]] = {
    CARGO: cargo.build_of,
    "autoconf": _autoconf,
    "meson": _meson,
    "cmake": _cmake,
    "make": _make,
    PYTHON: _python,
    DATABASE: _database,
}
_TOOLS = {"autoreconf": "autoconf, automake and libtool", "meson": "meson", "ninja": "ninja", "cmake": "cmake"}


def recognised(folder: Path, wanted: str | None) -> Iterator[tuple[str, Table]]:
    """The likeliest comes first. Raises ProgramError if there is none."""
    if wanted and wanted not in SYSTEMS:
        raise ProgramError(f"--system is {wanted!r}. The choices are {', '.join(SYSTEMS)}.")
    names = [wanted] if wanted else sorted(SYSTEMS, key=lambda name: name != PYTHON or not _is_a_package(folder))
    if not (wanted or cargo.is_mainly_rust(folder)):
        names.sort(key=lambda name: name == CARGO)
    if not wanted and (_autoconf(folder) or (folder / "CMakeCache.txt").exists()):
        # A generated makefile may hold absolute paths, and a build in a copy would then write to the user's tree.
        names.remove("make")
    found = ((name, build) for name in names if (build := SYSTEMS[name](folder)))
    if not (first := next(found, None)):
        files = "configure, configure.ac, meson.build, CMakeLists.txt, Makefile, Cargo.toml, pyproject.toml, setup.py"
        raise ProgramError(
            f"{folder}: has no build files for {wanted}."
            if wanted
            else f"{folder}: has none of {files} and compile_commands.json. Name the project's top folder, or write a"
            ' manifest with [build] sources = ["*.c"].'
        )
    yield first
    yield from found


def require_tools(build: Table) -> None:
    for key in ("setup", "command"):
        if (tool := build.get(key, "").partition(" ")[0]) in _TOOLS and not shutil.which(tool):
            raise ProgramError(f"the project is built with {tool}, which is not on PATH. Install {_TOOLS[tool]}.")


def compiling_with(options: str) -> str:
    """The start of a shell command. Unlike CFLAGS, it adds to the project's flags."""
    return f'export CC="$CC {options}" CXX="$CXX {options}" && '


def remedied(draft: Draft, error: str) -> Draft | None:
    """Another way to build, if the error suggests one."""
    command, setup = draft.build.get("command", ""), draft.build.get("setup")
    if draft.build.get("compiler") == "cargo":
        return None
    if lenient := [f"-Wno-error={name}" for name in sorted(set(_WARNING.findall(error)))]:
        options = " ".join(option for option in lenient if option not in command)
        exporting = compiling_with(options)
        keeps_compiler = setup and draft.system != PYTHON
        changed = {"command": exporting + command, "setup": exporting + str(setup) if keeps_compiler else setup}
        return draft.building(**changed) if options and command else None
    if "linked nothing" in error and "make " in command and _COMPILERS not in command:
        return draft.building(command=f"{command} {_COMPILERS}")
    if _JOBS in command and re.search("No rule to make|No such file|file not found", error):
        return draft.building(command=command.replace(f" {_JOBS}", ""))
    return None


def _is_a_package(folder: Path) -> bool:
    """A C project may also have a setup.py for its bindings, and a package may use CMake or Meson itself."""
    backend = _pyproject(folder).get("build-system", {}).get("build-backend", "")
    setup = folder / "setup.py"
    has_extension = setup.is_file() and re.search(rb"ext_modules|skbuild", setup.read_bytes())
    return (
        backend.startswith((*_NATIVE_BACKENDS, _MATURIN))
        or (folder / "PKG-INFO").is_file()
        or bool(has_extension and not _is_configured(folder))
    )


def _is_configured(folder: Path) -> bool:
    return any(find(folder) for find in (_autoconf, _meson, _cmake))


def _pyproject(folder: Path) -> dict[str, Any]:
    if not (path := folder / "pyproject.toml").is_file():
        return {}
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ProgramError(f"{path}: is not valid TOML: {error}.") from error


def _dependencies(folder: Path, project: dict[str, Any]) -> list[str]:
    if (info := folder / "PKG-INFO").is_file():
        listed = BytesHeaderParser().parsebytes(info.read_bytes()).get_all("Requires-Dist", [])
        return [need for need in listed if not re.search(r"\bextra\s*==", need)]
    return list(project.get("project", {}).get("dependencies", []))
