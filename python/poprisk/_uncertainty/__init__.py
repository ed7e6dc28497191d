"""Standard errors, intervals and paired comparisons for every named metric."""

from poprisk._uncertainty.comparing import compare
from poprisk._uncertainty.comparison import Comparison
from poprisk._uncertainty.estimation import estimate
from poprisk._uncertainty.intervals import Estimate

__all__ = ["Comparison", "Estimate", "compare", "estimate"]
