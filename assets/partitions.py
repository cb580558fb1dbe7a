"""The partitions of all assets that are divided by program."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from dagster import DagsterInstance, DynamicPartitionsDefinition, partition_loading_context

from corpus.errors import ProgramError
from workflows.catalogue import catalogue

_NAME = "programs"
# Dagster needs a partition before a run starts. A job has this one until the user chooses another, and then finds its
# programs as it runs. No program can have the name.
LEFT_TO_THE_JOB = "_job"
PARTITION_TAG = "dagster/partition"
# Names a program that serves as that partition.
STAND_IN_TAG = "forkwise/stand_in"


class _Programs(DynamicPartitionsDefinition):
    """Dynamic partitions, among which the corpus's programs count even before an instance has heard of them.

    So `--partition zlib` also works in a new instance, as CI has.
    """

    def get_partition_keys(
        self, current_time: datetime | None = None, dynamic_partitions_store: Any = None
    ) -> list[str]:
        with partition_loading_context(current_time, dynamic_partitions_store) as loading:
            # These come first, so that a range means what it means in the UI.
            known = list(super().get_partition_keys()) if loading.dynamic_partitions_store else []
        with suppress(ProgramError):
            known += catalogue().entries
        return list(dict.fromkeys([*known, LEFT_TO_THE_JOB]))

    def has_partition_key(
        self, partition_key: str, current_time: datetime | None = None, dynamic_partitions_store: Any = None
    ) -> bool:
        is_open = partition_key == LEFT_TO_THE_JOB
        return is_open or partition_key in self.get_partition_keys(current_time, dynamic_partitions_store)

    def filter_valid_partition_keys(self, partition_keys: set[str]) -> set[str]:
        return (
            partition_keys if partition_keys <= {LEFT_TO_THE_JOB} else partition_keys & set(self.get_partition_keys())
        )


PROGRAMS = _Programs(name=_NAME)


def add_partitions(instance: DagsterInstance, names: Iterable[str]) -> None:
    known = set(instance.get_dynamic_partitions(_NAME))
    if new := [name for name in names if name not in known]:
        instance.add_dynamic_partitions(_NAME, new)


def listed_programs() -> Sequence[str]:
    """Those with a manifest. Kernels join when they run, since Dagster follows changes through only 99 partitions."""
    return [name for name, source in catalogue().entries.items() if isinstance(source, Path)]
