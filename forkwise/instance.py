"""The Dagster instance under FORKWISE_HOME, where every command's run is recorded."""

from warehouse import locations
from warehouse.files import plain_name, replacing
from warehouse.store import open_store

_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
# Capturing output would take the terminal away from the progress bars. Dagster's own event log is kept.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""


def dagster_environment() -> dict[str, str]:
    """Whatever runs in Dagster writes to the home and the cache, so this also checks that it can."""
    folder = open_store(locations.home()).home / "dagster"
    locations.require_writable(locations.home(), folder, folder / "history", locations.cache())
    if not (folder / "dagster.yaml").exists():
        with replacing(folder / "dagster.yaml") as draft:
            draft.write_text(_SETTINGS)
    # Dagster finds its settings by a pattern, and its databases by a URL.
    return {"DAGSTER_HOME": str(plain_name(folder)), "DAGSTER_DISABLE_TELEMETRY": "1", "GX_ANALYTICS_ENABLED": "false"}
