"""Makes the founders of an experiment, from the compiler's answers and from forks of the calls."""

import functools
import json
from pathlib import Path

import numpy as np
import polars as pl

from compilers.llvm import plugins
from compilers.timer.timings import TimingsError
from corpus.errors import ProgramError
from learning.inlining.calls import Calls, joined
from learning.inlining.founders import founder, hunches, taught_by_forks, taught_by_sizes
from learning.inlining.networks import Network
from learning.inlining.promotion import SIZE_LEVELS
from resources import progress
from resources.inlining.field import Field
from resources.inlining.forks import fork_calls
from resources.inlining.in_llvm import LlvmArena
from resources.inlining.on_worker import WorkerArena
from resources.inlining.size_forks import fork_sizes
from resources.inlining.studies import Experiment
from resources.tuning.bench import Rejection
from warehouse.files import code_of, key_of

# So that no program with many calls decides what is imitated.
_CALLS_OF_A_PROGRAM = 3000
# A taught network meets other calls than its teacher did, so its own answers are forked too.
_SIZE_LESSONS = 2


def training_calls(field: Field) -> Calls:
    def sample(name: str) -> Calls:
        return field.calls(name).sample(_CALLS_OF_A_PROGRAM, field.lab.timer.seed)

    return joined(field.each(f"{field.study.compiler} {field.study.level} calls", field.study.training, sample))


def founders(field: Field, experiment: Experiment, key: str) -> list[Network]:
    """They are kept, because a JIT asks about other calls in each run."""
    seed = field.lab.timer.seed

    def write(folder: Path) -> None:
        calls = training_calls(field)
        found = [founder(experiment.kind, calls, seed)]
        if field.study.forks and experiment.kind == "rich":
            is_for_size = field.study.level in SIZE_LEVELS
            teach, lessons = (taught_by_sizes, _SIZE_LESSONS) if is_for_size else (taught_by_forks, 1)
            forks = []
            for lesson in range(lessons):
                forks += _forks(field, found[-1] if is_for_size else None, lesson)
                if len(sure := pl.concat(forks).filter(pl.col("share") != 0)):
                    features, shares = np.array(sure["features"].to_list(), np.float32), sure["share"].to_numpy()
                    found.append(teach(calls, Calls(calls.names, calls.types, features, [], shares > 0), shares, seed))
            found += [] if is_for_size else hunches(calls)
        (folder / "founders.json").write_text(json.dumps(found))

    return list(json.loads((field.lab.store.artefacts.ensure("founders", key, write) / "founders.json").read_text()))


def _forks(field: Field, network: Network | None, lesson: int) -> list[pl.DataFrame]:
    """The sizes of forks of the network's answers, or without one the times of forks of LLVM's."""
    tables, level = field.lab.store.tables, field.study.level
    method = code_of(f"learning/inlining/{'size_forks' if network else 'forks'}.py")
    fork = functools.partial(_fork, network=network, seed=field.lab.timer.seed + lesson)

    def measure(name: str) -> pl.DataFrame:
        program, key = field.label(name), field.key([name], plugins.code_key("measure"), method, network)
        if not tables.restore("call_forks", partition := key_of(program, level, lesson), key):
            arena = field.arena(name)
            assert isinstance(arena, LlvmArena | WorkerArena)
            try:
                rows: pl.DataFrame = arena.ask(fork) if isinstance(arena, WorkerArena) else fork(arena)
            except (Rejection, ProgramError, TimingsError) as error:
                field.lab.store.require_space()
                progress.say(f"warning: the forked calls of {program} are left out: {error}")
                rows = pl.DataFrame()
            facts = {"program": program, "compiler": "llvm", "heuristic": "inline", "level": level}
            columns = (pl.lit(value).alias(column) for column, value in facts.items())
            tables.write("call_forks", partition, key, rows.with_columns(columns) if len(rows) else rows)
        return tables.read("call_forks", [partition])

    return field.each(f"llvm {level} forked calls", field.study.training, measure)


def _fork(arena: LlvmArena, network: Network | None, seed: int) -> pl.DataFrame:
    return fork_sizes(arena, network, seed) if network else fork_calls(arena.bench)
