import json
import subprocess
import sys

import pytest

GRAPH = """
import json
from pipelines.definitions import defs
graph = defs.resolve_asset_graph()
print(json.dumps({
    "parents": {node.key.path[0]: sorted(key.path[0] for key in node.parent_keys) for node in graph.asset_nodes},
    "partitioned": [node.key.path[0] for node in graph.asset_nodes if node.is_partitioned],
    "blocking": [key.name for key in graph.asset_check_keys if graph.get_check_spec(key).blocking],
    "programs": defs.resolve_job_def("full").partitions_def.get_partition_keys(),
    "quick": dict(defs.resolve_job_def("quick").tags),
}))
"""

STALENESS = """
import json
from dagster import AssetKey, DagsterInstance
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest
from pipelines.definitions import defs

def statuses():
    resolver = CachingStaleStatusResolver(instance, defs.resolve_asset_graph(), LoadingContextForTest(instance))
    return [resolver.get_status(AssetKey("counting_builds"), name).value for name in ("blur", "sums")]

with DagsterInstance.get() as instance:
    before = statuses()
    job = defs.resolve_implicit_global_asset_job_def()
    job.execute_in_process(instance=instance, asset_selection=[AssetKey("baseline_builds")], partition_key="blur")
    print(json.dumps([before, statuses()]))
"""


def python(script, env):
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


@pytest.fixture
def graph(session):
    return python(GRAPH, session.env | {"FORKWISE_CORPUS": ""})


def test_the_assets_form_the_chain(graph):
    chain = ["programs", "baseline_builds", "counting_builds", "forked_builds", "forked_measurements"]
    chain += ["raw_observations", "filtered_observations", "features", "models", "exported_models", "plugins"]
    chain += ["validation_runs", "validations", "promoted_model", "report"]
    assert sorted(graph["parents"]) == sorted([*chain, "branch_counts"])
    assert graph["parents"]["branch_counts"] == ["baseline_builds"]
    assert "branch_counts" in graph["parents"]["models"]
    for index, name in enumerate(chain[1:]):
        assert chain[index] in graph["parents"][name]
    assert set(chain) - set(graph["partitioned"]) == {
        "models",
        "exported_models",
        "plugins",
        "promoted_model",
        "report",
    }
    assert {"compiled_c_equals_the_model", "raw_observations_schema"} <= set(graph["blocking"])


def test_the_quick_job_is_the_first_six_programs(graph):
    assert graph["quick"]["dagster/asset_partition_range_start"] == graph["programs"][0]
    assert graph["quick"]["dagster/asset_partition_range_end"] == graph["programs"][5]
    assert len([name for name in graph["programs"] if not name.startswith("kernels-")]) >= 26


def test_materialising_one_program_again_makes_only_its_dependants_stale(finished):
    finished.forkwise("run")
    env = finished.env | {"DAGSTER_HOME": str(finished.home / "dagster")}
    assert python(STALENESS, env) == [["FRESH", "FRESH"], ["STALE", "FRESH"]]
