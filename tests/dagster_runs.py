"""Drives Dagster's own interfaces on a session's instance."""

import json
import subprocess
import sys

from dagster import AssetKey, DagsterInstance

_PRELUDE = """
import json
from forkwise.instance import dagster_environment
import os
os.environ.update(dagster_environment())
from dagster import AssetKey, DagsterInstance
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest
from pipelines.definitions import defs
instance = DagsterInstance.get()

def materialise(*assets, partition, **config):
    job = defs.resolve_implicit_global_asset_job_def()
    keys = list(map(AssetKey, assets))
    job.execute_in_process(config, instance=instance, asset_selection=keys, partition_key=partition)
"""


def python(session, script, **env):
    """The JSON that the script prints last. It can use `defs`, `instance` and `materialise`."""
    done = subprocess.run(
        [sys.executable, "-c", _PRELUDE + script], env=session.env | env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


def materialisations(session, asset):
    """Each one's partition, data version and metadata, the latest first."""
    with DagsterInstance.from_config(str(session.home / "dagster")) as instance:
        events = [
            found.asset_materialization for found in instance.fetch_materializations(AssetKey(asset), 100).records
        ]
    return [
        {name: entry.value for name, entry in event.metadata.items()}
        | {"partition": event.partition, "version": event.tags["dagster/data_version"]}
        for event in events
    ]
