"""The public face of the counting and ranking kernels."""

from poprisk._thresholds.areas import average_precision, roc_auc
from poprisk._thresholds.confusion import Confusion, confusion
from poprisk._thresholds.sweep import Sweep, sweep

__all__ = ["Confusion", "Sweep", "average_precision", "confusion", "roc_auc", "sweep"]
