"""The one table of named metrics, behind `estimate`, `compare`, `evaluate` and `Accumulator`."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from poprisk._thresholds.rates import RATES, rate_named, ratio
from poprisk._uncertainty import baselines, noise, of_ranking
from poprisk._uncertainty.bootstrap import resampled_area
from poprisk._uncertainty.columns import CELLS
from poprisk._uncertainty.entries import (
    DECISION,
    POSITIVE,
    SHARE,
    error_entry,
    line_entry,
    mean_entry,
    multiclass_entry,
    named_rate_entry,
    net_benefit,
    part_entry,
    rate_entry,
    score_entry,
    share_entry,
)
from poprisk._uncertainty.metric import Metric, OfSums
from poprisk._uncertainty.noise import Inflated
from poprisk._uncertainty.of_ranking import OverClasses
from poprisk._uncertainty.regression_columns import COVERAGES

_SMOOTHING = {"label_smoothing": 0.0, "clip": None}
_forecast_mean = partial(mean_entry, needs_forecasts=True)
_LOSSES: dict[str, Metric] = {
    "cross_entropy": _forecast_mean(
        "cross_entropy", "Cross entropy", options=_SMOOTHING, baseline=baselines.cross_entropy
    ),
    "perplexity": _forecast_mean(
        "cross_entropy",
        "Perplexity",
        np.exp,
        options=_SMOOTHING,
        scale="log",
        limits=(1.0, math.inf),
        baseline=baselines.perplexity,
    ),
    "brier_score": _forecast_mean("brier_score", "Brier score", baseline=baselines.brier_score),
    "kl_divergence": _forecast_mean("kl_divergence", "KL divergence"),
    "entropy": _forecast_mean("entropy", "Entropy", better=None),
}

_RISK = mean_entry(
    "risk",
    "Risk (mean cost)",
    options=DECISION,
    limits=(-math.inf, math.inf),
    needs_labels=True,
    baseline=baselines.risk,
)

_BINNED = {**noise.BINNING, "kind": "top_label"}
_CALIBRATION: dict[str, Metric] = {
    "calibration_error": error_entry("Calibration error", method="binned", **_BINNED),
    "debiased_calibration_error": error_entry(
        "Debiased calibration error", method="debiased", **_BINNED
    ),
    "smooth_calibration_error": error_entry("Smooth calibration error", method="smooth", **_BINNED),
    "observed_over_expected": OfSums(
        title="Observed over expected",
        columns=("outcome", "forecast"),
        formula=lambda sums: ratio(sums["outcome"], sums["forecast"]),
        ideal=1.0,
        scale="log",
        limits=POSITIVE,
        needs_forecasts=True,
        undefined_when="no positive is expected or observed",
    ),
    "miscalibration": part_entry(
        "miscalibration",
        Inflated,
        noise=noise.isotonic_noise,
        noise_needs=lambda options: bool(options["loss"] == "brier_score"),
        better="lower",
    ),
    "discrimination": part_entry("discrimination", better="higher"),
    "uncertainty": part_entry("uncertainty", columns=("fractional",)),
}

_AREAS = {
    "roc_auc": score_entry(
        "ROC AUC",
        of_ranking.auc_of,
        slopes=of_ranking.auc_slopes,
        squares=of_ranking.auc_squares,
        kernel=of_ranking.resampled_auc,
        options={"max_fpr": None, "standardized": False},
        scale="logit",
        baseline=lambda _: 0.5,
    ),
    "average_precision": score_entry(
        "Average precision",
        lambda ranked, _: ranked.areas.average_precision,
        slopes=of_ranking.precision_slopes,
        kernel=lambda rows, plan, _: resampled_area(rows, plan, True),
        scale="logit",
        undefined_when="no row is positive",
        baseline=baselines.base_rate,
    ),
}

_POSITIVES, _NEGATIVES = ("tp", "fn"), ("tn", "fp")
_RATE_TRAITS: dict[str, dict[str, Any]] = {
    "accuracy": {"title": "Accuracy", "among": CELLS, "baseline": baselines.accuracy},
    "precision": {"title": "Precision", "among": ("tp", "fp")},
    "npv": {"title": "Negative predictive value", "among": ("tn", "fn")},
    "recall": {"title": "Recall", "among": _POSITIVES},
    "sensitivity": {"title": "Sensitivity", "among": _POSITIVES},
    "tpr": {"title": "True positive rate", "among": _POSITIVES},
    "fnr": {"title": "False negative rate", "among": _POSITIVES},
    "specificity": {"title": "Specificity", "among": _NEGATIVES},
    "tnr": {"title": "True negative rate", "among": _NEGATIVES},
    "fpr": {"title": "False positive rate", "among": _NEGATIVES},
    "positive_rate": {"title": "Share selected", "among": CELLS, "better": None},
    "f1": {"title": "F1", "scale": "logit"},
    "balanced_accuracy": {"title": "Balanced accuracy", "scale": "logit"},
    "mcc": {"title": "Matthews correlation", "limits": (-1.0, 1.0)},
    "youden_j": {"title": "Youden's J", "limits": (-1.0, 1.0)},
    **{
        f"{side.lower()}_likelihood_ratio": {
            "title": f"{side} likelihood ratio",
            "scale": "log",
            "limits": POSITIVE,
        }
        for side in ("Positive", "Negative")
    },
}

_BINARY: dict[str, Metric] = {
    **_LOSSES,
    "binary_cross_entropy": _LOSSES["cross_entropy"],
    **_AREAS,
    "ks": score_entry("KS statistic", lambda ranked, _: ranked.sweep.ks()),
    "equal_error_rate": score_entry(
        "Equal error rate", lambda ranked, _: ranked.sweep.equal_error_rate(), better="lower"
    ),
    **{name: named_rate_entry(name, **traits) for name, traits in _RATE_TRAITS.items()},
    "base_rate": share_entry("outcome", "Base rate", better=None),
    "fbeta": rate_entry(
        "F-score",
        lambda sums: rate_named("fbeta", sums["beta"]),
        options=DECISION | {"beta": None},
        scale="logit",
        undefined_when=RATES["f1"].undefined_when,
    ),
    "net_benefit": OfSums(
        title="Net benefit",
        columns=CELLS,
        formula=net_benefit,
        options=DECISION,
        better="higher",
        needs_labels=True,
        limits=(-math.inf, 1.0),
        needs_forecasts=True,
    ),
    "risk": _RISK,
    **_CALIBRATION,
    "calibration_slope": line_entry("slope", 0, 1.0),
    "calibration_intercept": line_entry("intercept", 1, 0.0),
}


_MULTICLASS: dict[str, Metric] = {
    **_LOSSES,
    **{
        name: multiclass_entry(name, _BINARY[name], {"average": None})
        for name in _RATE_TRAITS
        if name != "positive_rate"
    },
    "fbeta": multiclass_entry("fbeta", _BINARY["fbeta"], {"average": None, "beta": None}),
    "balanced_accuracy": multiclass_entry("balanced_accuracy", _BINARY["balanced_accuracy"], {}),
    "mcc": multiclass_entry("mcc", _BINARY["mcc"], {}),
    "accuracy": share_entry(
        "accuracy", "Accuracy", options={"top_k": 1}, needs_labels=True, baseline=baselines.accuracy
    ),
    "top_5_accuracy": share_entry(
        "top_5_accuracy",
        "Top-5 accuracy",
        needs_labels=True,
        baseline=partial(baselines.accuracy, top_k=5),
    ),
    "risk": _RISK,
    **{
        name: OverClasses(
            title=f"{each.title}, macro",
            each=each,
            options={"average": "macro"},
            better="higher",
            limits=SHARE,
            scale="logit",
            needs_labels=True,
            undefined_when=each.undefined_when,
            baseline=each.baseline if name == "roc_auc" else None,
        )
        for name, each in _AREAS.items()
    },
    **_CALIBRATION,
    "uncertainty": part_entry("uncertainty", columns=("top_fractional",)),
    "confidence": _forecast_mean("forecast", "Mean confidence", better=None, limits=SHARE),
}

_FLOOR = {"min_var": None}
_REGRESSION: dict[str, Metric] = {
    "gaussian_nll": mean_entry(
        "gaussian_nll",
        "Gaussian NLL",
        options=_FLOOR,
        limits=(-math.inf, math.inf),
        baseline=baselines.gaussian_nll,
    ),
    "crps": mean_entry("crps", "CRPS", options=_FLOOR),
    "squared_error": mean_entry("squared_error", "Squared error", baseline=baselines.squared_error),
    "rmse": mean_entry(
        "squared_error", "Root mean squared error", np.sqrt, baseline=baselines.rmse
    ),
    "std_scale": mean_entry(
        "z_square", "Error over stated std", np.sqrt, better=None, ideal=1.0, scale="log"
    ),
    **{
        name: share_entry(name, f"Inside the {level:.0%} interval", better=None, ideal=level)
        for name, level in COVERAGES.items()
    },
}

METRICS: dict[str, dict[str, Metric]] = {
    problem: {name: replace(metric, name=name) for name, metric in table.items()}
    for problem, table in {
        "binary": _BINARY,
        "multiclass": _MULTICLASS,
        "regression": _REGRESSION,
    }.items()
}
NAMES = sorted({name for table in METRICS.values() for name in table})
