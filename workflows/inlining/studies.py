"""What is evolved, and on which programs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from compilers.errors import ToolchainError
from compilers.inline_policy import levels_of
from compilers.subject import source_tree
from corpus.catalogue import SHIPPED_JAVA
from corpus.errors import ProgramError
from corpus.program import Program
from corpus.units import SOURCE_SUFFIXES, compile_units
from learning.inlining.evolution import LEAST_POPULATION
from learning.inlining.fitness import parse_goal
from learning.inlining.networks import KINDS, Kind
from reports import progress
from workflows.catalogue import load_own
from workflows.chain.running import record_failure
from workflows.inlining.inliners import INLINERS, NATIVE_IMAGE, THROUGH_MX, Inliner
from workflows.job_names import JOBS
from workflows.subjects import Subjects

# The constants that rival a network: values of -inline-threshold, of Graal's MaximumInliningSize, and of the nodes and
# calls that Native Image allows before analysis.
THRESHOLDS = {
    "O3": (100, 500, 1000, 2000),
    "Os": (0, 15, 30, 75),
    "Oz": (-15, 0, 15, 30),
    "jit": (100, 200, 500, 1000),
    "image": (2, 5, 20, 50),
}


@dataclass(frozen=True)
class Experiment:
    kind: Kind
    goal: str
    population: int
    generations: int


@dataclass(frozen=True)
class Study:
    """The experiments at one level of one compiler. The first one's champion is the policy for that level.

    Programs are names in the corpus, manifests' paths, or for Native Image also mx's benchmarks.
    """

    compiler: str
    level: str
    experiments: tuple[Experiment, ...]
    training: tuple[str, ...] = ()
    held_out: tuple[str, ...] = ()
    rivals: bool = True
    forks: bool = False
    # The user's programs are filled up to so many with the smallest of the shipped Java libraries.
    most_programs: int | None = None
    # Of the groups that would be evolved on, all but so many are held out.
    most_training: int | None = None
    is_through_mx: bool = False

    @property
    def inliner(self) -> Inliner:
        return THROUGH_MX if self.is_through_mx else INLINERS[self.compiler]

    def name_of(self, experiment: Experiment) -> str:
        return f"{self.level} {experiment.kind}"


_STUDIES = {
    "inlining": (
        Study(
            "llvm",
            "O3",
            (Experiment("rich", "speed", 4, 2), *(Experiment(kind, "reachable", 4, 2) for kind in KINDS[1:])),
            rivals=False,
        ),
        Study("llvm", "Oz", (Experiment("rich", "size", 6, 2),), rivals=False),
        Study("graal", "jit", (Experiment("rich", "size", 4, 2),), rivals=False, most_programs=2),
    ),
    "inlining_full": (
        Study("llvm", "Oz", (Experiment("rich", "size", 8, 5),), forks=True),
        Study("llvm", "Os", (Experiment("rich", "size", 6, 2),), rivals=False, forks=True),
        Study(
            "llvm",
            "O3",
            (Experiment("rich", "speed", 8, 4), *(Experiment(kind, "reachable", 5, 3) for kind in KINDS[1:])),
            forks=True,
        ),
        # With a bold network, Graal takes two minutes to warm a larger library up.
        Study("graal", "jit", tuple(Experiment(kind, "reachable", 4, 3) for kind in KINDS[1:]), most_programs=4),
    ),
    "native_image": (
        Study(NATIVE_IMAGE, "image", (Experiment("thesis", "reachable", 4, 3),), rivals=False, most_programs=2),
    ),
    "native_image_full": (
        # Most of an image is the JDK's code, so one program teaches as much as several.
        Study(
            NATIVE_IMAGE,
            "image",
            (Experiment("rich", "reachable=1,size=9", 6, 3), *(Experiment(k, "reachable", 5, 3) for k in KINDS[1:])),
            most_programs=5,
            most_training=1,
        ),
    ),
}


def of_job(subjects: Subjects, job: str) -> list[Study]:
    """Those for which the corpus has programs."""
    studies, is_full = [], job.endswith("_full")
    for study in _STUDIES[job]:
        if not (names := _corpus(subjects, study, is_full=is_full)):
            continue
        training, held_out = split(subjects, names, study.most_programs, study.most_training)
        runnable = tuple(entry for entry in study.experiments if entry.kind != "graph" or _has_graphs())
        if runnable != study.experiments:
            progress.say(f"warning: the graph network is left out: {_NO_GRAPHS}")
        studies.append(replace(study, experiments=runnable, training=training, held_out=held_out))
    if not studies:
        raise ProgramError("the corpus has no real program to evolve on.")
    return studies


def checked(subjects: Subjects, study: Study) -> Study:
    """A user's study, with its compiler's small corpus if it names no programs."""
    (experiment,) = study.experiments
    if study.level not in (levels := levels_of(study.compiler)):
        raise ToolchainError(f"{study.compiler} has no level {study.level!r}. It has {', '.join(levels)}.")
    if experiment.kind not in KINDS:
        raise ToolchainError(f"the network must be one of {', '.join(KINDS)}.")
    if experiment.kind == "graph" and not _has_graphs():
        raise ToolchainError(_NO_GRAPHS)
    if experiment.population < LEAST_POPULATION or experiment.generations < 1:
        raise ToolchainError(f"evolution needs a population of {LEAST_POPULATION} or more, and a generation.")
    try:
        parse_goal(experiment.goal)
    except ValueError as error:
        raise ToolchainError(str(error)) from error
    study = replace(study, forks=study.inliner.forks)
    kinds = {_is_benchmark(subjects, name) for name in (*study.training, *study.held_out)}
    if study.compiler == NATIVE_IMAGE and True in kinds:
        if False in kinds or not study.training:
            raise ProgramError("name either mx's benchmarks or Java programs, both to evolve on and to hold out.")
        if experiment.kind == "rich":
            raise ToolchainError("mx's benchmarks have no rich network. Choose thesis or graph.")
        return replace(study, is_through_mx=True)
    if not study.training:
        training, held_out = split(subjects, _corpus(subjects, study, is_full=False))
        study = replace(study, training=training, held_out=study.held_out or held_out)
    learned, judged = ([program_of(subjects, name) for name in names] for names in (study.training, study.held_out))
    if not learned:
        raise ProgramError(f"the corpus has no program for {study.compiler}. Name a manifest.")
    if other := [program for program in (*learned, *judged) if program.compiler != study.inliner.compiler]:
        raise ProgramError(f"{other[0].manifest.path}: needs --compiler {other[0].compiler}.")
    if len({program.name for program in (*learned, *judged)}) < len(learned) + len(judged):
        raise ProgramError("a program is named twice, or two have one name. Each is either evolved on or held out.")
    if seen := {p.manifest.learning.group for p in learned} & {p.manifest.learning.group for p in judged}:
        raise ProgramError(f"the group {min(seen)!r} is both evolved on and held out.")
    return study


def _is_benchmark(subjects: Subjects, name: str) -> bool:
    return not (name in subjects.catalogue.entries or name.endswith(".toml") or Path(name).is_file())


def program_of(subjects: Subjects, name: str) -> Program:
    return subjects.named(name).program if name in subjects.catalogue.entries else load_own(Path(name))


def split(
    subjects: Subjects, names: Sequence[str], most: int | None = None, most_training: int | None = None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Every genome builds every training program, so the largest quarter is held out. The rest take turns."""
    groups: dict[str, list[Program]] = {}
    for program in (program_of(subjects, name) for name in names):
        groups.setdefault(program.manifest.learning.group, []).append(program)
    by_size = sorted(groups, key=lambda group: (sum(_source_bytes(subjects, p) for p in groups[group]), group))
    shipped = [group for group in by_size if groups[group][0].manifest.path.is_relative_to(SHIPPED_JAVA)]
    left_out = shipped[max(0, most - len(by_size) + len(shipped)) :] if most else []
    by_size = [group for group in by_size if group not in left_out]
    chosen = by_size[: len(by_size) - len(by_size) // 4 : 2][:most_training]
    training, every = (tuple(p.name for group in some for p in groups[group]) for some in (chosen, by_size))
    return training, tuple(name for name in names if name in every and name not in training)


_NO_GRAPHS = "a graph network needs PyTorch Geometric. Install it with: pip install 'forkwise[networks]'"


def _has_graphs() -> bool:
    return bool(find_spec("torch") and find_spec("torch_geometric"))


def _corpus(subjects: Subjects, study: Study, *, is_full: bool) -> list[str]:
    known, names = subjects.catalogue, []
    for name in known.jobs[JOBS[str(study.inliner.compiler)][is_full]]:
        try:
            if isinstance(known.entries[name], Path) and (program := program_of(subjects, name)).role == "train":
                _source_bytes(subjects, program)
                names.append(name)
        except (ProgramError, OSError) as error:
            record_failure(subjects.store, name, "programs", error)
            progress.say(f"warning: {name} was left out: {error}")
    return names


def _source_bytes(subjects: Subjects, program: Program) -> int:
    tree, build = source_tree(subjects.store, program), program.manifest.build
    if build.command or build.is_java:
        files = [path for path in tree.top.rglob("*") if path.suffix in (*SOURCE_SUFFIXES, ".java", ".jar")]
    else:
        files = [unit.directory / unit.source for unit in compile_units(program.manifest, tree.root)]
    return sum(path.stat().st_size for path in files if path.is_file())
