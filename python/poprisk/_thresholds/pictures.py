"""What each picture of a sweep shows. Imported when one is asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from poprisk._inputs.options import check_choice
from poprisk._plots import curves
from poprisk._thresholds.costs import Costs
from poprisk._thresholds.rates import Rates, net_benefit_rate
from poprisk._transforms import sigmoid
from poprisk._types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from poprisk._thresholds.sweep import Sweep

_SCALES = {"scores": "score", "probs": "probability", "logits": "logit"}
_DECISION_POINTS = 500


def draw_sweep(
    sweep: Sweep, ax: Axes | None, kind: str, costs: Costs | None, label: str | None
) -> Axes:
    if isinstance(ax, str):
        raise TypeError(f"the first argument is the axes; pass kind={ax!r}")
    check_choice(kind, "kind", ("roc", "precision_recall", "cost", "decision"))
    if (kind == "cost") != (costs is not None):
        raise TypeError('kind="cost" and costs= go together')
    if given := sweep._points is not None:
        sweep = sweep._with_thresholds(np.unique(sweep.thresholds)[::-1])
    name = "Model" if label is None else str(label)
    if costs is not None:
        best = sweep.best(costs)
        assert best.threshold is not None
        finite = np.isfinite(sweep.thresholds)
        rising, risks = sweep.thresholds[finite][::-1], sweep.risk(costs)[finite][::-1]
        lowest = best.threshold, best.risk(costs)
        return curves.draw_cost(ax, rising, risks, lowest, _SCALES[sweep.kind], name, given)
    if kind == "decision":
        return _draw_decision(sweep, ax, name)
    if kind == "roc":
        return curves.draw_roc(ax, sweep.fpr, sweep.tpr, f"{name} (AUC {sweep.auc():.3f})", given)
    name = f"{name} (AP {sweep.average_precision():.3f})"
    return curves.draw_precision_recall(
        ax, sweep.recall, sweep.precision, sweep.base_rate, name, given
    )


def _draw_decision(sweep: Sweep, ax: Axes | None, name: str) -> Axes:
    if sweep._points is None:
        # The exchange rate moves between scores too, so the curve needs a grid of its own.
        top = float(_probabilities(sweep, sweep.thresholds[:2])[-1])
        grid = np.linspace(min(1.1 * top, 0.99) if top > 0 else 0.99, 0, _DECISION_POINTS)
        with np.errstate(divide="ignore"):
            sweep = sweep._with_thresholds(
                np.log(grid / (1 - grid)) if sweep.kind == "logits" else grid
            )
    benefit = net_benefit_rate(sweep.thresholds, sweep.kind)
    everyone = Rates(tp=sweep.positives, fp=sweep.negatives, fn=0, tn=0)
    columns = _probabilities(sweep, sweep.thresholds), benefit.of(sweep), benefit.of(everyone)
    probabilities, model, treat_all = (column[::-1] for column in columns)
    return curves.draw_decision(ax, probabilities, model, treat_all, sweep.base_rate, name)


def _probabilities(sweep: Sweep, thresholds: Array) -> Array:
    return np.asarray(sigmoid(thresholds)) if sweep.kind == "logits" else thresholds
