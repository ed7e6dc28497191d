"""One metric with its interval."""

import difflib
import math
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from poprisk._inputs import one_of
from poprisk._inputs.alignment import check_indexes
from poprisk._inputs.decisions import hard_labels
from poprisk._inputs.options import check_choice
from poprisk._types import Array, ArrayLike, Label
from poprisk._uncertainty.bootstrap import Plan, plan_of
from poprisk._uncertainty.intervals import Estimate, checked_level, small_sample_factor
from poprisk._uncertainty.metric import NO_VARIATION, TOO_FEW, Metric
from poprisk._uncertainty.metrics import METRICS, NAMES
from poprisk._uncertainty.noise import Inflated
from poprisk._uncertainty.of_counts import custom_metric, custom_rows
from poprisk._uncertainty.of_rows import fitted_to_options
from poprisk._uncertainty.rows import (
    KINDS,
    Rows,
    cluster_codes,
    problem_of,
    read_batch,
    rows_of,
    with_moderate_weights,
)
from poprisk._uncertainty.summary import Summary, summarize
from poprisk._undefined import hushed, warn_user

Method = Literal["auto", "analytic", "bootstrap", "binned", "debiased", "smooth"]
_METHODS = ("auto", "analytic", "bootstrap")
_LABELLING = ("classes", "pos_label", "ignore_index", "axis")


def estimate(
    metric: str | Callable[..., float],
    y: ArrayLike,
    scores: ArrayLike = None,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    predicted: ArrayLike = None,
    mean: ArrayLike = None,
    var: ArrayLike = None,
    std: ArrayLike = None,
    log_var: ArrayLike = None,
    weights: ArrayLike = None,
    clusters: ArrayLike = None,
    method: Method = "auto",
    level: float = 0.95,
    resamples: int = 1000,
    seed: int = 0,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
    **options: Any,
) -> Estimate:
    """A metric with its standard error and confidence interval.

    `metric` is the name of a function or rate, and `options` are its own, such as `threshold=`,
    `costs=`, `max_fpr=` or `bins=`; for "calibration_error" that includes its `method`. It may
    also be your own `function(y, predictions)`.

    "auto" takes a formula where there is one: DeLong's for AUC, Wilson's for proportions, and the
    influence function otherwise. "bootstrap" gives the percentile interval of `resamples` Poisson
    resamples. Rows that share a value of `clusters` count as one draw from the population.

    >>> auc = pr.estimate("roc_auc", [1, 1, 1, 0, 0, 0], [2, 4, 5, 1, 2, 3])
    >>> round(auc.value, 3), round(auc.low, 3), round(auc.high, 3)
    (0.833, 0.249, 0.987)
    >>> auc.note
    'with only 3 positive rows, the interval may be too narrow'
    """
    predictions = {"scores": scores, "probs": probs, "logits": logits, "predicted": predicted}
    predictions |= {"mean": mean, "var": var, "std": std, "log_var": log_var}
    options |= labelling(classes, pos_label, ignore_index, axis)
    method = take_own_method(metric, method, options)
    level, plan = checked_level(level), plan_of(resamples, seed)
    chosen, rows = read_metric(metric, y, predictions, weights, clusters, options)
    with hushed(), np.errstate(all="ignore"):
        result = estimated(chosen, rows, method, level, plan).estimate
    warn_if_undefined(result)
    return result


class Estimated(NamedTuple):
    estimate: Estimate
    summary: Summary
    resamples: Array | None = None


def labelling(classes: ArrayLike, pos_label: Any, ignore_index: Any, axis: int) -> dict[str, Any]:
    """Those of the options on labels that were given."""
    values = classes, pos_label, ignore_index, None if type(axis) is int and axis == -1 else axis
    return {
        name: value for name, value in zip(_LABELLING, values, strict=True) if value is not None
    }


def take_own_method(metric: object, method: Method, options: dict[str, Any]) -> Method:
    """Move `method` to the options if it is the metric's own, and return that of the interval."""
    name = getattr(metric, "__name__", metric)
    if (
        not (isinstance(name, str) and isinstance(method, str))
        or method in _METHODS
        or name != "calibration_error"
    ):
        return method
    options["method"] = method
    return "auto"


def read_metric(
    metric: str | Callable[..., float],
    y: ArrayLike,
    predictions: Mapping[str, ArrayLike],
    weights: ArrayLike,
    clusters: ArrayLike,
    options: Mapping[str, Any],
) -> tuple[Metric, Rows]:
    """The entry of the table that fits the predictions, and the rows that it needs."""
    check_indexes(y=y, **predictions, weights=weights, clusters=clusters)
    if callable(metric) and str(getattr(metric, "__module__", "")).startswith("poprisk._"):
        metric = metric.__name__
    if callable(metric):
        kind, _ = one_of(**{kind: predictions.get(kind) for kind in KINDS})
        given = {name: value for name, value in predictions.items() if value is not None}
        return custom_metric(metric, options), custom_rows(y, kind, given, weights, clusters)
    _check_name(metric)
    batch, spread = read_batch(
        y,
        predictions,
        weights=weights,
        elementwise=metric == "binary_cross_entropy",
        **{name: options[name] for name in _LABELLING if name in options},
    )
    if metric in METRICS["binary"] and METRICS["binary"][metric].needs_labels:
        batch = hard_labels(batch)
    problem = problem_of(batch)
    if metric not in METRICS[problem]:
        fits = " or ".join(name for name, table in METRICS.items() if metric in table)
        raise TypeError(f"{metric} is for {fits} predictions, but {batch.kind}= is {problem}")
    chosen = METRICS[problem][metric].with_options(
        {name: value for name, value in options.items() if name not in _LABELLING}
    )
    if chosen.needs_forecasts and batch.kind not in ("probs", "logits"):
        raise TypeError(f"{metric} needs probs= or logits=, not {batch.kind}")
    if chosen.needs_scores and batch.kind == "predicted":
        raise TypeError(f"{metric} needs scores=, probs= or logits=, not hard labels")
    rows = rows_of(
        batch,
        spread,
        clusters=cluster_codes(clusters, batch),
        columns=chosen.columns,
        hard=chosen.needs_labels or batch.kind in ("scores", "predicted"),
        **chosen.options,
    )
    return fitted_to_options(chosen, problem), with_moderate_weights(rows)


def estimated(
    metric: Metric, rows: Rows, method: str, level: float, plan: Plan, *, ordered: bool = False
) -> Estimated:
    """An estimate, with what a comparison needs besides. It warns of nothing."""
    check_choice(method, "method", _METHODS)
    if method == "analytic" and not metric.is_analytic:
        raise ValueError(
            f'{metric.name} has no formula for its error here; use method="auto" or "bootstrap"'
        )
    by_formula = not rows.count or (metric.is_analytic and method != "bootstrap")
    summary = summarize(rows, ranked=metric.ranked, ordered=ordered or not by_formula)
    if by_formula:
        return Estimated(metric.analytic(summary, level), summary)
    if isinstance(metric, Inflated):
        return Estimated(metric.simulated(summary, rows, plan, level), summary)
    value = metric.value(summary)
    units = min(summary.effective_classes) if metric.ranked else summary.effective_units
    if not math.isfinite(value) or math.isnan(small_sample_factor(units)):
        return Estimated(metric.bare(value, level, "bootstrap", TOO_FEW), summary)
    resamples = metric.resampled(rows, plan)
    fields = percentiles(resamples, level, summary.caution)
    if not fields["stderr"] and fields["low"] == fields["high"]:
        return Estimated(metric.bare(value, level, "bootstrap", NO_VARIATION), summary, resamples)
    result = Estimate(metric=metric.name, value=value, level=level, method="bootstrap", **fields)
    return Estimated(result, summary, resamples)


def percentiles(resamples: Array, level: float, note: str | None) -> dict[str, Any]:
    """The interval, standard error and note that the defined resamples give."""
    ordered = np.sort(resamples[~np.isnan(resamples)])
    count = len(ordered)
    if count < 2:
        return dict.fromkeys(("low", "high", "stderr"), math.nan) | {
            "note": "no interval: it is undefined in the resamples"
        }
    rank = int((count + 1) * (1 - level) / 2 + 1e-9)
    if count < 0.99 * len(resamples):
        note = (
            f"it is undefined in {1 - count / len(resamples):.0%} of resamples, which are skipped"
        )
    elif not rank:
        note = f"{count} resamples are too few for this level, so the interval is too narrow"
    low, high = ordered[max(rank, 1) - 1].item(), ordered[-max(rank, 1)].item()
    if ordered[-1] - ordered[0] <= 1e-14 * abs(low) < math.inf:
        return {"low": low, "high": low, "stderr": 0.0, "note": note}
    return {"low": low, "high": high, "stderr": float(ordered.std(ddof=1)), "note": note}


def warn_if_undefined(result: Estimate, subject: str | None = None) -> None:
    subject = subject or result.metric
    reason = (result.note or "").partition(": ")[2]
    if math.isnan(result.value):
        warn_user(f"{subject} is undefined: {reason}")
    elif math.isnan(result.low) and result.method != "noise":
        warn_user(f"the interval of {subject} is undefined: {reason}")


def _check_name(metric: object) -> None:
    if not isinstance(metric, str):
        raise TypeError(
            f'metric must be a name such as "roc_auc" or a function, not {type(metric).__name__}'
        )
    if metric not in NAMES:
        close = difflib.get_close_matches(metric, NAMES, 1)
        hint = f"did you mean {close[0]!r}? The names are" if close else "choose from"
        raise ValueError(f"{metric!r} is not a metric; {hint} {', '.join(NAMES)}")
