"""The report's part about tunings."""

import polars as pl

from reports.histories import tuning_part
from warehouse.tables import Tables, declared_tables


def test_the_caption_names_every_toolchain_that_was_used_on_one_machine(tmp_path):
    stored, declared = Tables(tmp_path), declared_tables()
    for name, toolchain in (("c", "gcc 12"), ("rust", "rustc 1.95"), ("more", "gcc 12")):
        shared = {"tuning": name, "program": name, "seconds": 1}
        row = shared | {"toolchain": toolchain, "machine": "box", "choices": "{}", "speedup": 1}
        stored.write("tunings", name, "key", pl.DataFrame([row], schema=declared["tunings"].schema))
    caption = tuning_part(stored)["speedups"]
    assert [caption.count(f"with {name} on box") for name in ("gcc 12", "rustc 1.95")] == [1, 1]
