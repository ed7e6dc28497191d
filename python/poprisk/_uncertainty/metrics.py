"""The one table of named metrics, behind `estimate`, `compare`, `evaluate` and `Accumulator`."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from poprisk._calibration.decomposition import decomposition_of
from poprisk._calibration.error import error_of
from poprisk._thresholds.rates import RATES, Rate, net_benefit_rate, rate_named, ratio
from poprisk._uncertainty import baselines, noise, of_ranking
from poprisk._uncertainty.bootstrap import resampled_area
from poprisk._uncertainty.columns import CELLS
from poprisk._uncertainty.metric import Metric, OfSums
from poprisk._uncertainty.noise import Inflated
from poprisk._uncertainty.of_counts import OfCounts, multiclass_rate
from poprisk._uncertainty.of_ranking import OfRanking, OverClasses
from poprisk._uncertainty.regression_columns import COVERAGES
from poprisk._uncertainty.steps import Ranked

_SHARE, _POSITIVE = (0.0, 1.0), (0.0, math.inf)
_DECISION = {"threshold": None, "costs": None}
_BOTH_CLASSES = "it needs both positive and negative rows"


def _mean(column: str, title: str, then: Callable[[Any], Any] | None = None, **more: Any) -> OfSums:
    def formula(sums: Mapping[str, Any]) -> Any:
        mean = ratio(sums[column], sums["weight"])
        return mean if then is None else then(mean)

    traits: dict[str, Any] = {"better": "lower", "limits": _POSITIVE} | more
    return OfSums(title=title, columns=(column, "weight"), formula=formula, **traits)


def _share(column: str, title: str, **more: Any) -> OfSums:
    more.setdefault("better", "higher")
    return _mean(column, title, among=("weight",), limits=_SHARE, **more)


def _rate(title: str, rate: Callable[[Mapping[str, Any]], Rate], **more: Any) -> OfSums:
    traits: dict[str, Any] = {"options": _DECISION, "better": "higher", "limits": _SHARE} | more
    return OfSums(
        title=title,
        columns=CELLS,
        formula=lambda sums: rate(sums)(sums["tp"], sums["fp"], sums["fn"], sums["tn"]),
        needs_labels=True,
        **traits,
    )


def _named_rate(name: str, title: str, **more: Any) -> OfSums:
    rate = RATES[name]
    traits = {"better": "lower" if rate.lower_is_better else "higher"} | more
    return _rate(title, lambda _: rate, undefined_when=rate.undefined_when, **traits)


def _net_benefit(sums: Mapping[str, Any]) -> Any:
    # Only as arrays may its counts be complex.
    rate = net_benefit_rate(sums["task"].threshold, sums["task"].kind)
    cells = (np.atleast_1d(sums[name]) for name in ("tp", "fp", "fn", "tn"))
    return rate(*cells).reshape(np.shape(sums["tp"]))


def _of_scores(title: str, read: Callable[..., float], **more: Any) -> OfRanking:
    traits: dict[str, Any] = {
        "better": "higher",
        "limits": _SHARE,
        "undefined_when": _BOTH_CLASSES,
    } | more
    return OfRanking(title=title, read=read, needs_labels=True, **traits)


def _line(name: str, position: int, ideal: float) -> OfRanking:
    return OfRanking(
        title=f"Calibration {name}",
        read=lambda ranked, _: getattr(ranked.line, name),
        slopes=lambda ranked: ranked.line_slopes[position],
        stderr=lambda ranked: getattr(ranked.line, f"{name}_stderr"),
        ideal=ideal,
        needs_forecasts=True,
        undefined_when="the classes are separated, or the outcomes or forecasts never vary",
    )


def _part(name: str, ranked: Ranked, options: Mapping[str, Any]) -> float:
    loss = options["loss"]
    usual = isinstance(loss, str) and loss == "brier_score"
    parts = ranked.brier_parts if usual else decomposition_of(ranked.forecasts, loss)
    return float(getattr(parts, name))


_SMOOTHING = {"label_smoothing": 0.0, "clip": None}
_forecast_mean = partial(_mean, needs_forecasts=True)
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

_RISK = _mean(
    "risk",
    "Risk (mean cost)",
    options=_DECISION,
    limits=(-math.inf, math.inf),
    needs_labels=True,
    baseline=baselines.risk,
)

_DECOMPOSED: dict[str, Any] = {"options": {"loss": "brier_score"}, "needs_forecasts": True}
_CALIBRATION: dict[str, Metric] = {
    "calibration_error": Inflated(
        title="Calibration error",
        read=lambda ranked, options: error_of(ranked.forecasts, **options),
        noise=noise.binned_noise,
        noise_needs=lambda options: options["norm"] != "max",
        options={"bins": 15, "strategy": "uniform", "norm": "l1"},
        better="lower",
        needs_forecasts=True,
    ),
    "smooth_calibration_error": Inflated(
        title="Smooth calibration error",
        read=lambda ranked, _: error_of(ranked.forecasts, method="smooth"),
        better="lower",
        needs_forecasts=True,
    ),
    "observed_over_expected": OfSums(
        title="Observed over expected",
        columns=("outcome", "forecast"),
        formula=lambda sums: ratio(sums["outcome"], sums["forecast"]),
        ideal=1.0,
        scale="log",
        limits=_POSITIVE,
        needs_forecasts=True,
        undefined_when="no positive is expected or observed",
    ),
    "miscalibration": Inflated(
        title="Miscalibration",
        read=partial(_part, "miscalibration"),
        noise=noise.isotonic_noise,
        noise_needs=lambda options: bool(options["loss"] == "brier_score"),
        better="lower",
        **_DECOMPOSED,
    ),
    "discrimination": OfRanking(
        title="Discrimination",
        read=partial(_part, "discrimination"),
        better="higher",
        **_DECOMPOSED,
    ),
    "uncertainty": OfRanking(
        title="Uncertainty",
        read=partial(_part, "uncertainty"),
        columns=("fractional",),
        **_DECOMPOSED,
    ),
}

_AREAS = {
    "roc_auc": _of_scores(
        "ROC AUC",
        of_ranking.auc_of,
        slopes=of_ranking.auc_slopes,
        kernel=of_ranking.resampled_auc,
        options={"max_fpr": None, "standardized": False},
        scale="logit",
        baseline=lambda _: 0.5,
    ),
    "average_precision": _of_scores(
        "Average precision",
        lambda ranked, _: ranked.curve[2],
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
            "limits": _POSITIVE,
        }
        for side in ("Positive", "Negative")
    },
}

_BINARY: dict[str, Metric] = {
    **_LOSSES,
    "binary_cross_entropy": _LOSSES["cross_entropy"],
    **_AREAS,
    "ks": _of_scores("KS statistic", lambda ranked, _: ranked.sweep.ks()),
    "equal_error_rate": _of_scores(
        "Equal error rate", lambda ranked, _: ranked.sweep.equal_error_rate(), better="lower"
    ),
    **{name: _named_rate(name, **traits) for name, traits in _RATE_TRAITS.items()},
    "base_rate": _share("outcome", "Base rate", better=None),
    "fbeta": _rate(
        "F-score",
        lambda sums: rate_named("fbeta", sums["beta"]),
        options=_DECISION | {"beta": None},
        scale="logit",
        undefined_when=RATES["f1"].undefined_when,
    ),
    "net_benefit": OfSums(
        title="Net benefit",
        columns=CELLS,
        formula=_net_benefit,
        options=_DECISION,
        better="higher",
        needs_labels=True,
        limits=(-math.inf, 1.0),
        needs_forecasts=True,
    ),
    "risk": _RISK,
    **_CALIBRATION,
    "calibration_slope": _line("slope", 0, 1.0),
    "calibration_intercept": _line("intercept", 1, 0.0),
}


def _over_classes(name: str, options: dict[str, Any]) -> OfCounts:
    binary = _BINARY[name]
    return OfCounts(
        title=binary.title,
        statistic=partial(multiclass_rate, name),
        options=options,
        better=binary.better,
        needs_labels=True,
        undefined_when=binary.undefined_when,
    )


_MULTICLASS: dict[str, Metric] = {
    **_LOSSES,
    **{
        name: _over_classes(name, {"average": None})
        for name in _RATE_TRAITS
        if name != "positive_rate"
    },
    "fbeta": _over_classes("fbeta", {"average": None, "beta": None}),
    "balanced_accuracy": _over_classes("balanced_accuracy", {}),
    "mcc": _over_classes("mcc", {}),
    "accuracy": _share(
        "accuracy", "Accuracy", options={"top_k": 1}, needs_labels=True, baseline=baselines.accuracy
    ),
    "top_5_accuracy": _share(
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
            limits=_SHARE,
            scale="logit",
            needs_labels=True,
            undefined_when=each.undefined_when,
            baseline=each.baseline if name == "roc_auc" else None,
        )
        for name, each in _AREAS.items()
    },
    **_CALIBRATION,
    "confidence": _forecast_mean("forecast", "Mean confidence", better=None, limits=_SHARE),
}

_FLOOR = {"min_var": None}
_REGRESSION: dict[str, Metric] = {
    "gaussian_nll": _mean(
        "gaussian_nll",
        "Gaussian NLL",
        options=_FLOOR,
        limits=(-math.inf, math.inf),
        baseline=baselines.gaussian_nll,
    ),
    "crps": _mean("crps", "CRPS", options=_FLOOR),
    "squared_error": _mean("squared_error", "Squared error", baseline=baselines.squared_error),
    "rmse": _mean("squared_error", "Root mean squared error", np.sqrt, baseline=baselines.rmse),
    "std_scale": _mean(
        "z_square", "Error over stated std", np.sqrt, better=None, ideal=1.0, scale="log"
    ),
    **{
        name: _share(name, f"Inside the {level:.0%} interval", better=None, ideal=level)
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
