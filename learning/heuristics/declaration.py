from dataclasses import dataclass
from typing import Literal

# The compiler's own choice on an aligned loop. It is measured as the forks `default` and `twin`.
ALIGN = "align"


@dataclass(frozen=True)
class Heuristic:
    """One kind of decision. Its forks, labels, models and generated C all follow from this.

    A regressor scores each action by its log speedup, times the chance that the loop is hot, less the price of its
    code. A classifier scores it by the logit of its speedup in a hot loop being above that price. The model abstains
    unless the best score is above `threshold`.
    """

    name: str
    compiler: str
    actions: tuple[str, ...]
    task: Literal["regression", "classification"]
    threshold: float
    # The log speedup that one more byte of code must bring.
    price_of_byte: float = 0.0
    # Beyond this log speedup, a label says more about one loop's accident than about its kind.
    max_gain: float = 0.5
    # How many times a loss counts. The best of many predictions is too hopeful on unseen code.
    caution: float = 2.0
    # What is taken off every label, so that the model abstains unless it expects more.
    margin: float = 0.0
    # Measured and audited, but never chosen by the model.
    other_forks: tuple[str, ...] = ()
    # An optional model is exported only if it gains on programs that it never saw.
    optional: bool = False
    # A JIT compiles only what is hot and has its profile, so the gain is the whole score. Its own choice is one of
    # the actions, which is measured as `default` and `twin` and not forked again.
    profiled: bool = False
    # Its actions change the loop around the site too, so forks of the loop alone cannot measure them.
    needs_nest: bool = False
    # Each action adds a copy of the code, and those of the actions before it.
    adds_copies: bool = False

    @property
    def adds_first_score(self) -> bool:
        """Every action also aligns the loop. Where `align` is the first action, the other scores are on top of its."""
        return self.actions[0] == ALIGN

    @property
    def forks(self) -> tuple[str, ...]:
        return tuple(action for action in self.actions + self.other_forks if action != ALIGN)
