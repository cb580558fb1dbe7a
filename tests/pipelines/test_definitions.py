import json
import shutil
import subprocess
import sys

import pytest

from tests.conftest import Session
from tests.dagster_runs import materialisations, python

GRAPH = """
from pipelines.definitions import defs
graph, jobs = defs.resolve_asset_graph(), [defs.resolve_job_def(job.name) for job in defs.jobs]

def undescribed(field, path):
    for name, inner in getattr(field.config_type, "fields", {}).items():
        if hasattr(inner.config_type, "fields"):
            yield from undescribed(inner, f"{path}.{name}")
        elif ".config" in path and not inner.description:
            yield f"{path}.{name}"

settings = [(part, job.run_config_schema.config_type.fields[part]) for job in jobs for part in ("ops", "resources")]
print(json.dumps({
    "parents": {node.key.path[0]: sorted(key.path[0] for key in node.parent_keys) for node in graph.asset_nodes},
    "partitioned": [node.key.path[0] for node in graph.asset_nodes if node.is_partitioned],
    "blocking": [key.name for key in graph.asset_check_keys if graph.get_check_spec(key).blocking],
    "programs": defs.resolve_job_def("full").partitions_def.get_partition_keys(),
    "jobs": {job.name: [key.path[0] for key in job.asset_layer.selected_asset_keys] for job in jobs},
    "undescribed": [
        *(node.key.path[0] for node in graph.asset_nodes if not (node.description and node.code_version)),
        *(job.name for job in jobs if not job.description),
        *(path for part, field in settings for path in undescribed(field, part)),
    ],
}))
"""

STALENESS = """
def stale(program):
    graph = defs.resolve_asset_graph()
    resolver = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance))
    partitions = {node.key: program if node.is_partitioned else None for node in graph.asset_nodes}
    states = {key: resolver.get_status(key, partition) for key, partition in partitions.items()}
    return sorted(key.path[0] for key, state in states.items() if state.value == "STALE")

found = [stale("blur")]
materialise("filtered_observations", partition="blur")
found.append(stale("blur"))
materialise("filtered_observations", partition="blur", ops={"filtered_observations": {"config": {"min_samples": 11}}})
print(json.dumps([*found, stale("blur"), stale("sums")]))
"""
CHAIN = ["programs", "baseline_builds", "counting_builds", "forked_builds", "forked_measurements"]
CHAIN += ["raw_observations", "filtered_observations", "features", "models", "exported_models", "plugins"]
CHAIN += ["validation_runs", "validations", "promoted_model", "report"]
TUNING = ["profiles", "characterisations", "trials", "confirmations", "tuned_folders"]


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    return python(Session(tmp_path_factory.mktemp("graph")), GRAPH, FORKWISE_CORPUS="")


def test_each_asset_of_the_chain_is_made_from_all_before_it(graph):
    for place, name in enumerate(CHAIN):
        assert set(graph["parents"][name]) - {"branch_counts"} == set(CHAIN[:place])
    assert graph["parents"]["branch_counts"] == ["baseline_builds", "programs"]
    assert "branch_counts" in graph["parents"]["models"]
    whole = {"models", "exported_models", "plugins", "promoted_model", "report"}
    assert set(CHAIN) - set(graph["partitioned"]) == whole
    assert {"compiled_c_equals_the_model", "raw_observations_schema"} <= set(graph["blocking"])


def test_the_jobs_are_selections_of_assets(graph):
    jobs, chain = {name: set(assets) for name, assets in graph["jobs"].items()}, {*CHAIN, "branch_counts"}
    assert jobs["quick"] == jobs["graal_full"] == chain < jobs["nightly"]
    assert jobs["tune"] == {"programs", *TUNING}
    assert jobs["audit"] == {*CHAIN[:8], "audits"}
    assert jobs["compare"] == {*CHAIN[:2], "comparisons"}
    assert jobs["inlining"] == {"inlining_studies", "inlining_results", "inlining_policies"}
    assert {*TUNING, "audits", "comparisons", "inlining_results"} <= set(graph["partitioned"])


def test_the_corpus_has_its_partitions_in_a_new_instance(graph):
    assert {"zlib", "jzlib", "tsvc"} <= set(graph["programs"])


def test_every_asset_job_and_setting_is_described(graph):
    assert graph["undescribed"] == []


def test_a_stage_that_comes_out_differently_makes_all_that_follow_stale_and_each_partition_has_its_own_figures(copied):
    copied.forkwise("run")
    following = sorted(CHAIN[CHAIN.index("features") :])
    whole = sorted({*following} - {"features", "validation_runs", "validations"})
    assert python(copied, STALENESS) == [[], [], following, whole]

    events = materialisations(copied, "raw_observations")[:3]
    counts = copied.sql("SELECT program, count(*) AS n FROM observations GROUP BY 1")
    assert sorted((event["partition"], event["rows"]) for event in events) == sorted(
        (r["program"], r["n"]) for r in counts
    )
    assert all(event["version"] == copied.tables.key("raw_observations", event["partition"]) for event in events)


def test_a_program_that_is_added_after_the_definitions_were_loaded_can_be_materialised(session):
    manifest = session.program("late", "int main(void) { return 0; }")
    script = f"""
import shutil
from dagster import build_sensor_context
shutil.move({str(manifest.parent)!r}, {str(session.corpus)!r})
defs.resolve_sensor_def("known_programs")(build_sensor_context(instance=instance))
known = instance.get_dynamic_partitions("programs")
materialise("baseline_builds", partition="late")
print(json.dumps(known))
"""
    assert python(session, script) == ["blur", "checksum", "late", "sums"]
    assert [event["partition"] for event in materialisations(session, "baseline_builds")] == ["late"]


def test_an_audit_from_dagsters_own_command_materialises_the_chains_assets_for_a_new_program(session):
    folder = shutil.move(session.corpus / "sums", session.folder)
    (config := session.folder / "config.yaml").write_text(
        json.dumps({"ops": {"audit_program": {"config": {"manifest": f"{folder}/program.toml"}}}})
    )
    session.forkwise("audit", "missing.toml", status=1)
    command = [sys.executable, "-m", "dagster", "job", "execute", "-m", "forkwise.definitions", "-j", "audit"]
    env = session.env | {"DAGSTER_HOME": str(session.home / "dagster")}
    done = subprocess.run([*command, "-c", config], env=env, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    for asset in ("forked_measurements", "audits"):
        assert [event["partition"] for event in materialisations(session, asset)] == ["sums"]
