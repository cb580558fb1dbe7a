"""Models that predict, from a site's features, one number for each action."""

from learning.models.examples import Examples
from learning.models.fitted import Fitted, Kind
from learning.models.kinds import available_kinds, fit, load
from learning.models.settings import OVERFIT, Settings

__all__ = ["OVERFIT", "Examples", "Fitted", "Kind", "Settings", "available_kinds", "fit", "load"]
