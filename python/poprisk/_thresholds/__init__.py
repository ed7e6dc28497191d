"""From scores to decisions: the public face of the counting and ranking kernels."""

from poprisk._thresholds.areas import average_precision, roc_auc
from poprisk._thresholds.base_rates import shift_base_rates
from poprisk._thresholds.confusion import confusion
from poprisk._thresholds.costs import Costs
from poprisk._thresholds.counts import ActionCounts, Confusion, MulticlassConfusion
from poprisk._thresholds.sweep import Sweep, sweep

__all__ = [
    "ActionCounts",
    "Confusion",
    "Costs",
    "MulticlassConfusion",
    "Sweep",
    "average_precision",
    "confusion",
    "roc_auc",
    "shift_base_rates",
    "sweep",
]
