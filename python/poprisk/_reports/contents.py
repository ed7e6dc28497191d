"""Which metrics a report shows, and under which headings."""

import math

from poprisk._uncertainty.intervals import Estimate, Measured
from poprisk._uncertainty.metric import Metric
from poprisk._uncertainty.metrics import METRICS
from poprisk._uncertainty.of_rows import fitted_to_options
from poprisk._uncertainty.summary import Summary

_LOSSES = ("cross_entropy", "perplexity", "brier_score")
_PARTS = ("miscalibration", "discrimination", "uncertainty")
DECISIONS = "Decisions"
SECTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "binary": {
        "Losses": _LOSSES,
        "Ranking": ("roc_auc", "average_precision"),
        DECISIONS: ("risk", "accuracy", "precision", "recall", "specificity", "f1", "mcc"),
        "Calibration": ("calibration_error", "calibration_slope", "observed_over_expected"),
        "Parts of the Brier score": _PARTS,
    },
    "multiclass": {
        "Losses": _LOSSES,
        "Ranking": ("roc_auc",),
        DECISIONS: ("risk", "accuracy", "top_5_accuracy"),
        "Calibration of the top label": (
            "calibration_error",
            "confidence",
            "observed_over_expected",
        ),
        "Parts of the top label's Brier score": _PARTS,
    },
    "regression": {
        "Losses": ("gaussian_nll", "crps", "squared_error", "rmse"),
        "Calibration": ("std_scale", "coverage_50", "coverage_90", "coverage_95"),
    },
}
PRINTED = {
    problem: [name for names in sections.values() for name in names]
    for problem, sections in SECTIONS.items()
}
# The columns of the table of groups. The first that a report has leads it.
BY_GROUP = {
    "binary": (
        *("roc_auc", "cross_entropy", "base_rate", "recall", "fpr"),
        *("observed_over_expected", "calibration_error"),
    ),
    "multiclass": ("accuracy", "cross_entropy", "roc_auc", "confidence", "calibration_error"),
    "regression": ("rmse", "gaussian_nll", "std_scale", "coverage_95"),
}
CALIBRATION_BINS = 15
_CALIBRATION_ERROR = METRICS["binary"]["calibration_error"].with_options(
    {"strategy": "quantile", "bins": CALIBRATION_BINS}
)


def metric_in(summary: Summary, name: str) -> Metric | None:
    """The metric of this name, if the summary supports it without options."""
    metric = METRICS[summary.task.problem].get(name)
    if metric is None or name in summary.omit or "beta" in metric.options:
        return None
    metric = fitted_to_options(metric, summary.task.problem)
    if name == "calibration_error":
        metric = _CALIBRATION_ERROR
    return metric if metric.is_in(summary) else None


def estimate_in(
    summary: Summary, metric: Metric, level: float, measured: Measured | None = None
) -> Estimate:
    """The analytic estimate, with its baseline and bounds."""
    if measured is None:
        result = metric.analytic(summary, level)
    else:
        result = metric.estimate_of(measured, summary, level)
    baseline = metric.baseline(summary) if metric.baseline and summary.count else math.nan
    bounds = (summary.bounds or {}).get(metric.name)
    if math.isnan(baseline) and bounds is None:
        return result
    return result._with(baseline=None if math.isnan(baseline) else baseline, bounds=bounds)
