"""The geometry of a ROC curve, given as the running sums "tp" and "fp"."""

import bisect
import math

import numpy as np

from poprisk._inputs.options import flag, real_number
from poprisk._ranking import Ranking
from poprisk._types import Array


def partial_auc(curve: dict[str, Array], max_fpr: float, standardized: bool) -> float:
    """The area left of `max_fpr`; a silent NaN without both classes."""
    limit = real_number(max_fpr, "max_fpr", 0, 1)
    if limit == 0:
        raise ValueError("max_fpr is 0, which leaves no area; it must be in (0, 1]")
    tp, fp = curve["tp"], curve["fp"]
    positives, negatives = tp.item(-1), fp.item(-1)
    if not (positives and negatives):
        return math.nan
    end = bisect.bisect_left(fp, limit, key=lambda count: count / negatives) + 1
    across, up = fp[:end] / negatives, tp[:end] / positives
    up[-1] = up[-2] + (up[-1] - up[-2]) * ((limit - across[-2]) / (across[-1] - across[-2]))
    across[-1] = limit
    area = min(float(np.trapezoid(up, across)), limit)
    if not flag(standardized, "standardized"):
        return area
    chance = limit * limit / 2
    return (1 + (area - chance) / (limit - chance)) / 2


def equal_error_rate(curve: dict[str, Array]) -> float:
    """Where the curve crosses `fpr == 1 - tpr`."""
    tp, fp = curve["tp"], curve["fp"]
    positives, negatives = tp.item(-1), fp.item(-1)

    def excess(point: int) -> float:
        return float(fp[point] / negatives - (positives - tp[point]) / positives)

    after = bisect.bisect_left(range(len(tp)), 0.0, key=excess)
    share = excess(after - 1) / (excess(after - 1) - excess(after))
    return float((fp[after - 1] + share * (fp[after] - fp[after - 1])) / negatives)


def hull(ranking: Ranking) -> Ranking:
    """Pool steps until their share of positives strictly falls; each keeps its lowest score."""
    from scipy.optimize import isotonic_regression

    scores, positives, negatives = ranking[:3]
    while len(scores) > 1:
        masses = positives + negatives
        weights = np.maximum(masses / masses.max(), np.finfo(float).tiny)
        blocks = isotonic_regression(positives / masses, weights=weights, increasing=False).blocks
        # Running means round, so another pass on the sums pools what is left of a straight edge.
        if len(blocks) > len(scores):
            break
        scores = scores[blocks[1:] - 1]
        positives = np.add.reduceat(positives, blocks[:-1])
        negatives = np.add.reduceat(negatives, blocks[:-1])
    return Ranking(scores, positives, negatives)
