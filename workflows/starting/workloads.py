"""Finds the programs and benchmarks in a built project, and turns a user's command into a workload."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from corpus.errors import ProgramError
from timing.tree import Tree, is_library
from workflows.starting.draft import Table
from workflows.starting.request import Commands, Request
from workflows.starting.systems import SITE

_BENCHMARK = re.compile(r"bench|perf(?!ect)|speed", re.IGNORECASE)
_TEST = re.compile(r"test|check|example|demo|fuzz", re.IGNORECASE)
_SHELL = re.compile(r"[|&;<>()`$*?\n]|(^|\s)~|^\s*\w+=")
_QUOTED = re.compile(r"'[^']*'|\"[^\"$`]*\"")
_COMMAND_WORD = re.compile(r"""((?:^|[|&;(\n])\s*(?:(?:\w+=\S*|do|then|time|env|exec)\s+)*)([^\s|&;<>()'"=]+)""")
_SCRIPTS = {".py": "python3", ".sh": "sh"}
_FIXTURE = re.compile(rb"def test\w*\([^)]*\bbenchmark\b")


@dataclass(frozen=True)
class Products:
    """By their paths from the project's folder. The likeliest program comes first."""

    tree: Tree
    programs: list[str]
    libraries: list[str]

    def named(self, word: str) -> str | None:
        """The program that a command's first word means. A user's own build may have put it in another folder."""
        same = [name for name in self.programs if Path(name).name == Path(word).name]
        return os.path.normpath(word) if os.path.normpath(word) in same else next(iter(same), None)


def products_of(tree: Tree, project: str) -> Products:
    made = {os.path.relpath(path, tree.root): path.stat().st_size for path in tree.products()}

    def unlikeliness(name: str) -> tuple[bool, bool, bool, int, int]:
        stem = Path(name).stem
        return (
            bool(_TEST.search(name)),
            stem.lower() != project.lower(),
            stem.lower() not in project.lower(),
            name.count("/"),
            -made[name],
        )

    programs = sorted((name for name in made if not is_library(Path(name))), key=unlikeliness)
    return Products(tree, programs, [name for name in made if is_library(Path(name))])


def table_of(commands: Commands, request: Request) -> Table:
    given = {
        key: value
        for key, value in (("metric", request.metric), ("status", request.status), ("calls", request.calls))
        if value
    }
    return {**{key: words_of(command) for key, command in commands.items()}, **given}


def is_benchmark(command: str) -> bool:
    return _BENCHMARK.search(command) is not None


def words_of(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise ProgramError(f"the workload {command!r} cannot be split into words: {error}.") from error
    if not words:
        raise ProgramError("a workload is empty. Give a command, as in --run './app input.txt'.")
    return ["sh", "-c", command] if _SHELL.search(_QUOTED.sub("", command)) else words


def command_words(command: str) -> Iterator[re.Match[str]]:
    """The second group of each is a word that the shell would run."""
    quoted = [range(*found.span()) for found in re.finditer(r"'[^']*'|\"[^\"]*\"", command)]
    return (found for found in _COMMAND_WORD.finditer(command) if not any(found.start(2) in span for span in quoted))


def program_in(command: str, products: Products) -> str | None:
    return next(filter(None, (products.named(found[2]) for found in command_words(command))), None)


def with_built_programs(command: str, products: Products, exe: str | None) -> str:
    """The command with {exe} for the program, and with the path of each other one that the build makes."""
    words = list(command_words(command))
    # Those paths start at the project's folder, so they are of no use after a change of folder.
    for found in reversed(list(takewhile(lambda word: word[2] != "cd", words))):
        if name := products.named(found[2]):
            own = "{exe}" if name == exe else shlex.quote(f"./{name}")
            command = command[: found.start(2)] + own + command[found.end(2) :]
    return command


def in_package(words: Sequence[str], tree: Tree) -> list[str]:
    """Python must import the package from the wheel, and not from its sources in the current folder."""
    if not any((tree.root / path.name).is_dir() for path in (tree.root / SITE).iterdir()):
        return ["env", f"PYTHONPATH={SITE}", *words]
    # A script still finds its neighbours, after the wheel.
    folders = [str(Path(word).parent) for word in words if word.endswith(".py") and (tree.root / word).is_file()]
    return ["env", f"PYTHONPATH={':'.join([SITE, *folders[:1]])}", "PYTHONSAFEPATH=1", *words]


def proposals(products: Products) -> Iterator[str]:
    """Commands that may serve as workloads: benchmarks, and then tests."""
    root = products.tree.root
    for name in filter(_BENCHMARK.search, products.programs):
        is_google = re.search(rb"benchmark_format|libbenchmark\.so", (root / name).read_bytes())
        yield shlex.quote(f"./{name}") + " --benchmark_format=json" * bool(is_google)
    for path in scripts(root):
        name = shlex.quote(str(path.relative_to(root)))
        if has_fixture(path):
            yield f"python3 -m pytest {name} --benchmark-json=benchmarks.json"
        elif _BENCHMARK.search(path.stem) or _BENCHMARK.search(path.parent.name * (path.parent != root)):
            yield f"{_SCRIPTS[path.suffix]} {name}"
    yield from (
        shlex.quote(f"./{name}") for name in products.programs if "test" in name and not _BENCHMARK.search(name)
    )


def scripts(root: Path) -> list[Path]:
    near = (path for pattern in ("*", "*/*", "*/*/*") for path in sorted(root.glob(pattern)))
    ours = (path for path in near if not any(part[0] in "._" for part in path.relative_to(root).parts))
    return [path for path in ours if path.suffix in _SCRIPTS and path.is_file()]


def has_fixture(path: Path) -> bool:
    """Whether it is a test that uses pytest-benchmark."""
    return path.suffix == ".py" and _FIXTURE.search(path.read_bytes()) is not None
