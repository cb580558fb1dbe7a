"""Every stage that is divided by program, in the order of the chain."""

from dataclasses import replace
from operator import methodcaller
from typing import Any

import polars as pl

from compilers.interface import Compiler, branch_features, loop_features
from compilers.registry import COMPILERS
from compilers.subject import Subject, source_tree
from learning.filtering import Thresholds, filter_observations
from learning.heuristics import BRANCH, learns_branches
from learning.heuristics.branch import KINDS
from learning.validation import summarise
from warehouse.files import code_of
from warehouse.revisions import revision
from workflows.chain import validation
from workflows.chain.candidates import Candidates, held_out
from workflows.chain.stage import Contract, Stage, counts

_FORK = ("program", "site", "scope", "action")
_OUTCOMES = ("plain", "forked", "decided", "settled", "fell back", "failed")
_STATISTICS = ("learning/validation.py", "learning/statistics.py", "learning/verdict.py")


def _by_compiler(table: str) -> dict[str, Any]:
    """For a stage whose rows the program's own compiler makes."""
    return {
        "table": table,
        "make": methodcaller(table),
        "inputs": methodcaller("inputs", table),
        "code": lambda: [compiler.code_version() for compiler in COMPILERS.values()],
    }


def _describe(subject: Subject[Compiler]) -> pl.DataFrame:
    program, manifest = subject.program, subject.program.manifest
    source_tree(subject.store, program)
    row = {"role": program.role, "group": manifest.learning.group, "source_key": program.key}
    return pl.DataFrame(
        [row | {"description": manifest.description, "licence": manifest.licence, "manifest": str(manifest.path)}]
    )


def _features(subject: Subject[Compiler]) -> pl.DataFrame:
    kept = subject.read("filtered_observations").filter(pl.col("dropped").is_null())["site"]
    shared = pl.col("skipped").eq_missing("driver") | pl.any_horizontal(
        pl.col("file").str.starts_with(start) for start in subject.compiler.shared_code
    )
    sites, names = subject.read("sites").filter(~shared), pl.lit(list(subject.compiler.loop_features()))
    return sites.select("site", "features", names=names, measured=pl.col("site").is_in(kept.implode()))


def _validations(subject: Subject[Compiler]) -> pl.DataFrame:
    by_policy = subject.read("validation_runs").partition_by("policy")
    return pl.DataFrame([summarise(runs) for runs in by_policy if len(runs)], infer_schema_length=None)


PROGRAMS = Stage(
    table="programs",
    asset="programs",
    group="build",
    description="A program's manifest, and a private copy of its sources. Every other asset starts from this.",
    contract=Contract(("program",)),
    make=_describe,
    needs=(),
    inputs=lambda s: (s.program.manifest.path, s.program.manifest.description, s.program.manifest.licence),
    figures=lambda rows: rows.select("manifest", "role", "description").row(0, named=True),
    applies=lambda _: True,
    after=(),
)
BASELINES = Stage(
    **_by_compiler("baselines"),
    asset="baseline_builds",
    group="build",
    description="The program as the plain compiler builds it, and the output that every other build must give.",
    contract=Contract(("program", "workload"), ("code_bytes",)),
    needs=(),
    figures=lambda rows: {"workloads": rows.drop("program", "digest")},
    is_remote=lambda _: True,
)
BRANCHES = Stage(
    **_by_compiler("branches"),
    asset="branch_counts",
    group="build",
    description="How often each branch of the program went each way. The branch model learns from these counts.",
    contract=Contract(
        ("program", "site"),
        rules={
            "the kind is known": pl.col("kind").is_in(KINDS),
            "a site has a count": (pl.col("taken") >= 0) & ((pl.col("executions") > 0) | (pl.col("kind") == "entry")),
            "no way is taken more often than the choice is made": pl.col("taken") <= pl.col("executions"),
            "the features are the plugin's": pl.col("features").list.len() == len(branch_features(BRANCH.compiler)),
        },
    ),
    needs=(),
    figures=lambda rows: {"sites": counts(rows, "kind")},
    applies=lambda s: s.program.role in ("train", "counted") and learns_branches(s.compiler.name),
    is_remote=lambda _: True,
    after=("baseline_builds",),
)
SITES = Stage(
    **_by_compiler("sites"),
    asset="counting_builds",
    group="build",
    description="Every loop of the program, with how often the training workload runs it. The hot ones are forked.",
    contract=Contract(
        ("program", "site"),
        ("skipped",),
        {"a site is forked or has a reason": pl.col("skipped").is_null() == (pl.col("scopes").list.len() > 0)},
    ),
    needs=("baselines",),
    figures=lambda rows: {"sites": counts(rows, "skipped", null="hot")},
    is_remote=lambda compiler: not compiler.is_jit,
)
FORKS = Stage(
    **_by_compiler("forks"),
    asset="forked_builds",
    group="build",
    description="The program with each hot loop compiled once for every action, such as unrolling by 4. Each of these"
    " copies is a fork.",
    contract=Contract(_FORK, ("code_bytes",)),
    needs=("sites",),
    figures=lambda rows: {"forks": counts(rows, "action")},
    is_remote=lambda compiler: not compiler.is_jit,
)
MEASUREMENTS = Stage(
    **_by_compiler("measurements"),
    asset="forked_measurements",
    group="measure",
    description="Several runs of the forked program, in which the forks of each loop take turns and are timed.",
    contract=Contract(("program", "scope", "run")),
    needs=("forks",),
    figures=lambda rows: {"runs": rows.group_by("scope").agg(runs=pl.len(), seconds=pl.col("seconds").sum())},
    is_remote=lambda _: True,
)
COMPILATIONS = Stage(
    **_by_compiler("compilations"),
    asset=MEASUREMENTS.asset,
    group="measure",
    description="For a JIT, also how each compilation in those runs ended.",
    contract=Contract(optional=("cause",), rules={"the outcome is known": pl.col("outcome").is_in(_OUTCOMES)}),
    needs=("measurements",),
    figures=lambda rows: {"JIT compilations": counts(rows, "outcome")},
    applies=lambda subject: subject.compiler.is_jit,
)
RAW_OBSERVATIONS = Stage(
    **_by_compiler("raw_observations"),
    asset="raw_observations",
    group="measure",
    description="What each fork cost in each run, with the toolchain, the flags and the machine.",
    contract=Contract(
        (*_FORK, "run"),
        ("cost_ns", "code_bytes", "probe_ticks"),
        {"a cost rests on samples": pl.col("cost_ns").is_null() == (pl.col("samples") == 0)},
    ),
    needs=("forks", "measurements"),
    figures=lambda rows: {
        "samples": rows.group_by("toolchain", "machine").agg(pl.col("site").n_unique(), pl.sum("samples", "rejected"))
    },
)


def filtering(thresholds: Thresholds) -> Stage:
    return Stage(
        table="filtered_observations",
        asset="filtered_observations",
        group="measure",
        description="Each fork's gain over the compiler's own choice. A fork that ran too seldom, too briefly or too"
        " unevenly to tell is marked as dropped, with the reason.",
        contract=Contract(
            _FORK,
            ("gain", "gain_picking", "gain_scoring", "seconds", "added_bytes", "twin_gap", "dropped"),
            {"a kept fork has a gain": pl.col("dropped").is_not_null() | pl.col("gain").is_finite().fill_null(False)},
        ),
        make=lambda subject: filter_observations(subject.read("raw_observations"), thresholds),
        needs=("raw_observations",),
        inputs=lambda _: (thresholds, code_of("learning/filtering.py")),
        code=lambda: code_of("learning/filtering.py"),
        figures=lambda rows: {"forks": counts(rows, "dropped", null="kept")},
    )


FILTERED_OBSERVATIONS = filtering(Thresholds())
FEATURES = Stage(
    table="features",
    asset="features",
    group="learn",
    description="The numbers that describe each loop to a model, as the plugin computes them.",
    contract=Contract(
        ("program", "site"),
        rules={
            "the features are the plugin's": pl.col("features")
            .list.len()
            .is_in([len(loop_features(name)) for name in COMPILERS]),
            "features are finite": pl.col("features").list.eval(pl.element().is_finite()).list.all(),
        },
    ),
    make=_features,
    needs=("sites", "filtered_observations"),
    inputs=lambda _: None,
    figures=lambda rows: {
        "features": rows.select(pl.col("names").list.len().max()).item() or 0,
        "measured sites": int(rows["measured"].sum()),
    },
)
VALIDATION_RUNS = Stage(
    table="validation_runs",
    asset="validation_runs",
    group="validate",
    description="Timed runs of the whole program: built plainly, plainly again as a control, and with models that never"
    " saw it.",
    contract=Contract(
        ("program", "policy", "side", "layout", "repeat", "region"),
        ("region", "difference", "policy_file", "code_bytes", "compile_seconds"),
    ),
    make=lambda subject: validation.run(subject, held_out(subject)),
    needs=("baselines",),
    inputs=lambda subject: validation.inputs(subject, held_out(subject)),
    code=lambda: revision("validation"),
    figures=lambda rows: {
        "median seconds": rows.group_by("policy", "side").agg(pl.col("seconds").median()).sort("policy", "side")
    },
    after=("plugins",),
)
VALIDATIONS = Stage(
    table="validations",
    asset="validations",
    group="validate",
    description="The program's speedup over the plain compiler, with its 95% interval, the control and a verdict.",
    contract=Contract(
        ("program", "policy"),
        ("speedup", "ci_low", "ci_high", "p_value", "pairs", "control", "control_low", "control_high", "difference"),
        {
            "the interval holds the speedup": pl.col("speedup").is_between("ci_low", "ci_high").fill_null(True),
            "a wrong build has no speedup": pl.col("outputs_match") == pl.col("speedup").is_not_null(),
        },
    ),
    make=_validations,
    needs=("validation_runs",),
    inputs=lambda _: code_of(*_STATISTICS),
    code=lambda: code_of(*_STATISTICS),
    figures=lambda rows: {
        "speedups": rows.select("policy", "speedup", "ci_low", "ci_high", "control", "verdict", "code_size")
    },
)

MEASURING = (
    *(PROGRAMS, BASELINES, BRANCHES, SITES, FORKS, MEASUREMENTS, COMPILATIONS),
    *(RAW_OBSERVATIONS, FILTERED_OBSERVATIONS, FEATURES),
)
STAGES = (*MEASURING, VALIDATION_RUNS, VALIDATIONS)


def validating(candidates: Candidates) -> Stage:
    """`validation_runs` with other builds than the held-out models."""
    return replace(
        VALIDATION_RUNS,
        make=lambda subject: validation.run(subject, candidates(subject)),
        inputs=lambda subject: validation.inputs(subject, candidates(subject)),
    )
