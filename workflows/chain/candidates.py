"""The builds that a validation times against the plain one."""

import functools
from collections.abc import Callable
from pathlib import Path

import polars as pl

from compilers.inline_policy import INLINE
from compilers.interface import Compiler, Networks
from compilers.native import shared_cache
from compilers.policy_file import POLICY_FILE, PolicyModel, heuristics_of, narrowed, policy_with, write_policy
from compilers.subject import Candidate, Subject
from corpus.errors import ProgramError
from learning.evaluation import best_constant
from learning.heuristics import BRANCH, UNROLL, learns_branches, loop_heuristics
from learning.training import FINAL
from learning.validation import CHAMPION, HELD_OUT, WITHOUT_BRANCH, alone
from warehouse.files import key_of
from workflows import policies

NO_HEURISTIC = "none"

# What to try on a program, by the name that each gets in the warehouse.
Candidates = Callable[[Subject[Compiler]], dict[str, Candidate]]


def with_policy(compiler: Compiler, policy: Path, networks: Networks | None = None) -> Candidate:
    heuristics = [*heuristics_of(shared_cache(), policy, compiler.name), *[INLINE] * bool(networks)]
    prepare = functools.partial(_with_models, policy.read_bytes(), networks)
    key = compiler.policy_key(policy, networks)
    return Candidate("+".join(heuristics) or NO_HEURISTIC, key, prepare, policy.resolve())


def held_out(subject: Subject[Compiler]) -> dict[str, Candidate]:
    """The models that never saw the program, also without branch weights, and for a test set its best action."""
    program, compiler = subject.program, subject.compiler
    if not program.validated:
        return {}
    found = {HELD_OUT: with_policy(compiler, _unseen_policy(subject))}
    if learns_branches(compiler.name):
        found[WITHOUT_BRANCH] = _only(subject, [heuristic.name for heuristic in loop_heuristics(compiler.name)])
    if program.role == "test":
        own = _whole(subject, "evaluations").filter(program=program.name, heuristic=UNROLL.name)
        if action := best_constant(own):
            found[f"always {action}"] = with_policy(compiler, _constant_policy(subject, action))
    return found


def broken_down(subject: Subject[Compiler]) -> dict[str, Candidate]:
    """Also single models, and what a user could do in their place."""
    if not (found := held_out(subject)) or subject.program.role == "test":
        return found
    names = [BRANCH.name, *(heuristic.name for heuristic in loop_heuristics(subject.compiler.name))]
    found |= {alone(name): _only(subject, [name]) for name in names if alone(name) in subject.compiler.candidates()}
    return found | subject.rivals()


def with_champion(subject: Subject[Compiler]) -> dict[str, Candidate]:
    """Also the models in use, from the fold that never saw the program if they were trained on it."""
    champion = policies.unseen_by_champion(subject.compiler.name, subject.program.manifest.learning.group)
    return held_out(subject) | {CHAMPION: with_policy(subject.compiler, champion)}


def _with_models(data: bytes, networks: Networks | None, subject: Subject[Compiler], _: Path) -> object:
    return subject.with_models(policy_with(shared_cache(), data), networks)


def _only(subject: Subject[Compiler], heuristics: list[str]) -> Candidate:
    policy = narrowed(shared_cache(), _unseen_policy(subject), heuristics, subject.compiler.name)
    return with_policy(subject.compiler, policy)


def _whole(subject: Subject[Compiler], table: str) -> pl.DataFrame:
    return subject.store.tables.read(table, [subject.compiler.partition])


def _unseen_policy(subject: Subject[Compiler]) -> Path:
    program, plugins = subject.program, _whole(subject, "plugins")
    if plugins.is_empty():
        raise ProgramError("there are no plugins yet. Materialise that stage first.")
    group = program.manifest.learning.group
    if len(unseen := plugins.filter(pl.col("held_out").list.contains(group))):
        return Path(unseen["policy"][0])
    # Only a test set, or a program that came after training, may meet the final model.
    if program.name in _whole(subject, "evaluations").filter(pl.col("role") != "test")["program"]:
        raise ProgramError(f"{program.manifest.path}: no model held out its group {group!r}. Train again first.")
    return Path(plugins.filter(fold=FINAL)["policy"][0])


def _constant_policy(subject: Subject[Compiler], action: str) -> Path:
    def write(folder: Path) -> None:
        write_policy(folder / POLICY_FILE, [PolicyModel(UNROLL.name, [action], 0.0)], subject.compiler.name)

    key = key_of("always", action, subject.compiler.name)
    return subject.store.artefacts.ensure("policies", key, write) / POLICY_FILE
