"""Hyperparameters of both kinds of model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # The sparsity filter drops a feature unless this share of the rows differs from its commonest value.
    min_varying_share: float = 0.002
    # An output with fewer labels abstains.
    min_labels: int = 5
    # Fixed rather than taken from the machine, because the order of a sum depends on it.
    threads: int = 2

    trees: int = 80
    depth: int = 6
    shrinkage: float = 0.1
    min_child_weight: float = 3.0
    l2: float = 5.0
    row_share: float = 0.8
    column_share: float = 0.7
    bins: int = 64

    members: int = 4
    width: int = 96
    blocks: int = 3
    dropout: float = 0.1
    epochs: int = 20
    batch_size: int = 256
    learning_rate: float = 3e-3
    weight_decay: float = 0.05


# Trees that memorise their examples: the bound on what the features can express (paper 000, section 5.5).
# The paper has 500. Unregularised, each tree takes 30% of the error, so 40 leave less than a millionth of it.
OVERFIT = Settings(
    min_varying_share=0.0,
    min_labels=1,
    trees=40,
    depth=12,
    shrinkage=0.3,
    min_child_weight=0.0,
    l2=0.0,
    row_share=1.0,
    column_share=1.0,
    bins=1024,
)
