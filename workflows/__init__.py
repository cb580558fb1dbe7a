"""The work behind the assets. Nothing here knows of Dagster's runs or partitions."""
