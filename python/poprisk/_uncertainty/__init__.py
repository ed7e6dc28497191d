"""Standard errors, intervals and paired comparisons for every named metric."""

from poprisk._uncertainty.comparison import Comparison
from poprisk._uncertainty.estimation import estimate
from poprisk._uncertainty.intervals import Estimate
from poprisk._uncertainty.paired_tests import compare

__all__ = ["Comparison", "Estimate", "compare", "estimate"]
