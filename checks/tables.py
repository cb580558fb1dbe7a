"""The tables that are checked, by the asset that makes them."""

from workflows.chain.stage import Contract
from workflows.chain.stages import STAGES

# Those that no stage declares, since they are not divided by program, or any stage may write them.
_OTHERS = {
    "programs": {"failures": Contract(("program",))},
    "models": {
        "models": Contract(("heuristic", "part", "kind", "fold"), ("held_out_speedup",)),
        "evaluations": Contract(("heuristic", "policy", "program")),
        "branch_quality": Contract(("predictor", "program", "kind", "true_class", "predicted_class")),
        "branch_features": Contract(("part", "feature")),
    },
    "exported_models": {"exports": Contract(("heuristic", "part", "fold"))},
    "plugins": {"plugins": Contract(("fold",))},
}
ASSET_OF_TABLE = {stage.table: stage.asset for stage in STAGES}
ASSET_OF_TABLE |= {table: asset for asset, tables in _OTHERS.items() for table in tables}
CONTRACTS = {stage.table: stage.contract for stage in STAGES}
CONTRACTS |= {table: contract for tables in _OTHERS.values() for table, contract in tables.items()}
