"""What a JVM gains by finding its own best forks as it runs, on the Java libraries that validate the models."""

from pathlib import Path

from compilers.graal import plugin
from compilers.graal.subject import GraalSubject
from compilers.subject import Candidate
from corpus.catalogue import SHIPPED_JAVA, find_manifests, listed_manifest
from forkwise.output import print_breakdown, print_validations
from learning.validation import geomeans
from timing.cores import CORES
from timing.process import in_parallel
from workflows.catalogue import load_own
from workflows.chain.running import run_stages
from workflows.chain.stages import VALIDATIONS, validating
from workflows.own_program import BEFORE_COMPARING
from workflows.subjects import plain_subjects

_SAMPLES = 1000
_POLICY = f"--settle {_SAMPLES}"


def main() -> None:
    subjects = plain_subjects()
    paths = [path for path in find_manifests(SHIPPED_JAVA).values() if listed_manifest(path).learning.role == "train"]
    programs = [load_own(path) for path in paths]
    candidates = {_POLICY: Candidate("peel+unroll", (_SAMPLES, plugin.code_key()), _flags)}
    stages = [*BEFORE_COMPARING, validating(lambda _: candidates), VALIDATIONS]
    in_parallel(lambda program: run_stages(stages, subjects.of(program)), programs, len(CORES))
    names = [program.name for program in programs]
    runs, rows = (subjects.store.tables.read(table, names) for table in ("validation_runs", "validations"))
    print_validations(rows.to_dicts())
    if mean := geomeans(runs, rows, _POLICY):
        print_breakdown([mean])
        print(f"Median: {rows.select('speedup').median().item():.3f}. A/A control: {mean['control']:.3f}.")


def _flags(subject: GraalSubject, _: Path) -> list[str]:
    return [*subject.compiler.flags(), *plugin.forking_flags(subject.compiler.toolchain, settle=_SAMPLES)]
