"""Makes the initial population of an experiment, from the compiler's answers and from forks of the calls."""

import functools
import json
from pathlib import Path

import numpy as np
import polars as pl

from compilers.bench import Rejection
from compilers.llvm import plugins
from compilers.timer.timings import TimingsError
from corpus.errors import ProgramError
from learning.inlining.calls import Calls, joined
from learning.inlining.initial_population import (
    hunches,
    initial_network,
    small_callees,
    taught_by_forks,
    taught_by_sizes,
)
from learning.inlining.networks import Network
from learning.inlining.promotion import SIZE_LEVELS
from reports import progress
from warehouse.files import code_of, key_of
from warehouse.store import Store
from workflows.inlining.in_llvm import LlvmEvaluator
from workflows.inlining.inliners import NATIVE_IMAGE
from workflows.inlining.on_worker import WorkerEvaluator
from workflows.inlining.size_forks import fork_sizes
from workflows.inlining.studies import Experiment
from workflows.inlining.suite import Suite
from workflows.tuning.clang.call_forks import fork_calls
from workflows.tuning.clang.forked_builds import ForkedBuilds

# So that no program with many calls decides what is imitated.
_CALLS_OF_A_PROGRAM = 3000
# A taught network meets other calls than its teacher did, so its own answers are forked too.
_SIZE_LESSONS = 2
_FILE = "networks.json"


def training_calls(suite: Suite) -> Calls:
    def sample(name: str) -> Calls:
        return suite.calls(name).sample(_CALLS_OF_A_PROGRAM, suite.timer.seed)

    return joined(suite.each(f"{suite.study.compiler} {suite.study.level} calls", suite.study.training, sample))


def initial_population(suite: Suite, experiment: Experiment, key: str) -> list[Network]:
    """They are kept, because a JIT asks about other calls in each run."""
    seed = suite.timer.seed

    def write(folder: Path) -> None:
        calls = training_calls(suite)
        found = [initial_network(experiment.kind, calls, seed)]
        if suite.study.forks and experiment.kind == "rich":
            is_for_size = suite.study.level in SIZE_LEVELS
            teach, lessons = (taught_by_sizes, _SIZE_LESSONS) if is_for_size else (taught_by_forks, 1)
            forks = []
            for lesson in range(lessons):
                forks += _forks(suite, found[-1] if is_for_size else None, lesson)
                if len(sure := pl.concat(forks).filter(pl.col("share") != 0)):
                    features, shares = np.array(sure["features"].to_list(), np.float32), sure["share"].to_numpy()
                    found.append(teach(calls, Calls(calls.names, calls.types, features, [], shares > 0), shares, seed))
            found += [] if is_for_size else hunches(calls)
        if suite.study.compiler == NATIVE_IMAGE and experiment.kind == "rich":
            found += small_callees(calls)
        (folder / _FILE).write_text(json.dumps(found))

    suite.store.artefacts.ensure("populations", key, write)
    return list(json.loads(population_file(suite.store, key).read_text()))


def population_file(store: Store, experiment: str) -> Path:
    return store.artefacts.path("populations", experiment) / _FILE


def _forks(suite: Suite, network: Network | None, lesson: int) -> list[pl.DataFrame]:
    """The sizes of forks of the network's answers, or without one the times of forks of LLVM's."""
    tables, level = suite.store.tables, suite.study.level
    method = code_of(f"learning/inlining/{'size_search' if network else 'forks'}.py")
    fork = functools.partial(_fork, network=network, seed=suite.timer.seed + lesson)

    def measure(name: str) -> pl.DataFrame:
        program, key = suite.label(name), suite.key([name], plugins.code_key("measure"), method, network)
        if not tables.restore("call_forks", partition := key_of(program, level, lesson), key):
            evaluator = suite.evaluator(name)
            assert isinstance(evaluator, LlvmEvaluator | WorkerEvaluator)
            try:
                rows: pl.DataFrame = evaluator.ask(fork) if isinstance(evaluator, WorkerEvaluator) else fork(evaluator)
            except (Rejection, ProgramError, TimingsError) as error:
                suite.store.require_space()
                progress.say(f"warning: the forked calls of {program} are left out: {error}")
                rows = pl.DataFrame()
            facts = {"program": program, "compiler": "llvm", "heuristic": "inline", "level": level}
            columns = (pl.lit(value).alias(column) for column, value in facts.items())
            tables.write("call_forks", partition, key, rows.with_columns(columns) if len(rows) else rows)
        return tables.read("call_forks", [partition])

    return suite.each(f"llvm {level} forked calls", suite.study.training, measure)


def _fork(evaluator: LlvmEvaluator, network: Network | None, seed: int) -> pl.DataFrame:
    return fork_sizes(evaluator, network, seed) if network else fork_calls(ForkedBuilds(evaluator.bench))
