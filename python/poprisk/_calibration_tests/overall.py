"""A test of calibration that needs no bins."""

import math

from poprisk._calibration.forecasts import NO_ROWS
from poprisk._calibration.problems import KINDS, binary_problems
from poprisk._calibration_tests import pvalues
from poprisk._calibration_tests.walks import block_shares, walks_of
from poprisk._inputs import Batch, class_batch, one_of
from poprisk._inputs.alignment import check_indexes
from poprisk._inputs.options import check_choice
from poprisk._inputs.weights import moderated
from poprisk._results import Result
from poprisk._types import ArrayLike, Label
from poprisk._undefined import undefined


class CalibrationTest(Result):
    """`deviation` is the largest cumulative difference, as a share of the total weight.

    `statistic` is that in standard deviations, and `design_effect` is how many times clustering
    multiplied the variance.
    """

    statistic: float
    pvalue: float
    deviation: float
    design_effect: float
    _fields = ("statistic", "pvalue", "deviation", "design_effect")


def calibration_test(
    y: ArrayLike,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    kind: str = "top_label",
    weights: ArrayLike = None,
    clusters: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> CalibrationTest:
    """Test whether the outcomes could have been drawn from the predicted probabilities.

    The statistic is the largest `|sum(w * (y - p))|` over the rows with `p <= t`, for any `t`,
    divided by `sqrt(sum(w^2 * p * (1 - p)))`. Name dependent rows with `clusters`. With
    `kind="classwise"` the result is the worst class's, with its p-value times the class count.

    >>> test = pr.calibration_test([1] * 60 + [0] * 40, probs=[0.5] * 100)
    >>> test.statistic, round(test.pvalue, 4)
    (2.0, 0.0455)
    """
    check_choice(kind, "kind", KINDS)
    name, predictions = one_of(probs=probs, logits=logits)
    batch = class_batch(y, name, predictions, weights, classes, pos_label, ignore_index, axis)
    batch = moderated(batch)[0]
    check_indexes(y=y, **{name: predictions}, weights=weights, clusters=clusters)
    tests = [_test(problem, clusters) for problem in binary_problems(batch, kind)]
    if tests[0] is None:
        missing = undefined("the calibration test", NO_ROWS)
        return CalibrationTest(**dict.fromkeys(CalibrationTest._fields, missing))
    worst = min(filter(None, tests), key=lambda test: (test["pvalue"], -test["statistic"]))
    return CalibrationTest(**worst | {"pvalue": min(worst["pvalue"] * len(tests), 1.0)})


def _test(batch: Batch, clusters: ArrayLike) -> dict[str, float] | None:
    walks, forecasts = walks_of(batch, clusters)
    if not walks.rows[0]:
        return None
    statistic = pvalues.statistics(walks)
    if not pvalues.is_gaussian(walks)[0]:
        pvalue = pvalues.cautious_pvalues(walks).item()
    elif pvalues.is_coarse(walks, statistic)[0]:
        pvalue = pvalues.coarse_pvalue(block_shares(forecasts), statistic.item())
    else:
        pvalue = pvalues.gaussian_pvalues(walks, statistic).item()
    return {
        "statistic": statistic.item(),
        "pvalue": pvalue,
        "deviation": math.fabs(walks.extreme.item() / walks.weight.item()),
        "design_effect": walks.design_effect.item(),
    }
