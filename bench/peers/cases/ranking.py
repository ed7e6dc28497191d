"""Exact AUC and the ROC curve."""

from functools import partial
from typing import Any

import numpy as np

from .. import inputs
from ..case import Array, Call, Case, Contest, Side
from ..frameworks import polars_call


def roc_auc(rows: int, dtype: str = "float32") -> Contest:
    import rapidstats.metrics
    import scors
    from sklearn.metrics import roc_auc_score

    import poprisk as pr

    y, scores = inputs.binary_logits(rows, dtype)
    peers = {
        "scors": lambda: scors.roc_auc(y, scores),
        "rapidstats": polars_call(rapidstats.metrics.roc_auc, y, scores),
        "scikit-learn": lambda: roc_auc_score(y, scores),
    }
    return Contest(lambda: pr.roc_auc(y, scores), peers, reads=[y, scores])


def weighted_roc_auc(rows: int) -> Contest:
    import rapidstats.metrics
    import scors
    from sklearn.metrics import roc_auc_score

    import poprisk as pr

    y, scores = inputs.binary_logits(rows)
    weights = inputs.sample_weights(rows)
    peers = {
        "scors": lambda: scors.roc_auc(y, scores, weights=weights),
        "rapidstats": polars_call(rapidstats.metrics.roc_auc, y, scores, weights),
        "scikit-learn": lambda: roc_auc_score(y, scores, sample_weight=weights),
    }
    return Contest(
        lambda: pr.roc_auc(y, scores, weights=weights), peers, reads=[y, scores, weights]
    )


def roc_curve(rows: int) -> Contest:
    import sklearn.metrics
    from rapidstats.metrics import confusion_matrix_at_thresholds

    import poprisk as pr

    y, scores = inputs.binary_logits(rows, "float64")

    def ours() -> tuple[Array, Array, Array]:
        sweep = pr.sweep(y, scores)
        return sweep.fpr, sweep.tpr, sweep.thresholds

    rates = partial(confusion_matrix_at_thresholds, metrics=["fpr", "tpr"])
    peers: dict[str, Call | Side] = {
        "scikit-learn": lambda: sklearn.metrics.roc_curve(y, scores, drop_intermediate=False),
        "rapidstats": Side(polars_call(rates, y, scores), unpack=_curve_from_long_table),
    }
    return Contest(ours, peers, reads=[y, scores], allocates=[scores] * 3)


def _curve_from_long_table(table: Any) -> tuple[Array, Array, Array]:
    """rapidstats gives a row per threshold and rate, and leaves out the curve's first point."""
    wide = table.pivot("metric", index="threshold").sort("threshold", descending=True)
    return np.r_[0, wide["fpr"]], np.r_[0, wide["tpr"]], np.r_[np.inf, wide["threshold"]]


TITLE = "AUC and ROC curves"
CASES = [
    Case("exact AUC", (10**3,), roc_auc, target=3),
    Case("exact AUC", (10**5,), roc_auc, target=8),
    Case("exact AUC", (10**7,), roc_auc, target=20),
    Case("exact AUC, float64", (10**7,), partial(roc_auc, dtype="float64"), target=12),
    Case("exact AUC, weighted", (10**7,), weighted_roc_auc, target=5),
    Case("full ROC curve, float64", (10**5,), roc_curve, target=10),
]
