"""`compare`: the paired tests whose results a `Comparison` holds."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np

from poprisk import _core
from poprisk._inputs.groups import named_columns
from poprisk._inputs.labels import listing
from poprisk._inputs.options import check_choice
from poprisk._names import shown
from poprisk._progress import progress
from poprisk._results import frozen
from poprisk._types import Array, ArrayLike, Label
from poprisk._uncertainty.bootstrap import plan_of
from poprisk._uncertainty.comparison import Comparison
from poprisk._uncertainty.estimation import (
    Method,
    estimated,
    labelling,
    percentiles,
    read_metric,
    take_own_method,
    warn_if_undefined,
)
from poprisk._uncertainty.intervals import Estimate, checked_level, critical_value
from poprisk._uncertainty.metric import Metric
from poprisk._uncertainty.rows import KINDS, SPREADS
from poprisk._undefined import hushed, warn_user

MAX_MODELS = 1000
Models = Any  # a mapping of names to predictions, or a table with a column for each
_PAIR_FIELDS = ("low", "high", "stderr", "pvalue")
_NO_TEST = "noise inflates this measure, so differences get no test; compare a loss instead"


def compare(
    metric: str | Callable[..., float],
    y: ArrayLike,
    scores: Models = None,
    *,
    probs: Models = None,
    logits: Models = None,
    predicted: Models = None,
    mean: Models = None,
    var: Models = None,
    std: Models = None,
    log_var: Models = None,
    weights: ArrayLike = None,
    clusters: ArrayLike = None,
    method: Method = "auto",
    level: float = 0.95,
    resamples: int = 1000,
    seed: int = 0,
    better: Literal["higher", "lower"] | None = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
    **options: Any,
) -> Comparison:
    """Rank models by a metric on the same rows, and test each difference, paired.

    Predictions map each model's name to its array, or are a table with a column for each. The
    other arguments are those of `estimate`. A function of your own needs `better`.

    >>> y = [0, 0, 1, 1, 0, 1]
    >>> models = {"old": [0.4, 0.6, 0.5, 0.7, 0.3, 0.4], "new": [0.2, 0.3, 0.7, 0.9, 0.1, 0.6]}
    >>> result = pr.compare("brier_score", y, probs=models)
    >>> result.best, round(result.difference("new", "old").value, 3)
    ('new', -0.152)
    """
    given = {"scores": scores, "probs": probs, "logits": logits, "predicted": predicted}
    models = _models(given | {"mean": mean, "var": var, "std": std, "log_var": log_var}, options)
    options |= labelling(classes, pos_label, ignore_index, axis)
    method = take_own_method(metric, method, options)
    level, plan = checked_level(level), plan_of(resamples, seed)
    check_choice(better, "better", ("higher", "lower", None))
    estimates, errors, caution, dof = [], [], None, math.inf
    with hushed(), np.errstate(all="ignore"), progress(len(models), "models") as advance:
        for name, predictions in models.items():
            try:
                chosen, rows = read_metric(metric, y, predictions, weights, clusters, options)
            except ValueError as error:
                raise ValueError(f"for the model {name!r}: {error}") from None
            if rows.task.problem == "custom" and better is None:
                raise TypeError('say which way your metric ranks: better="higher" or "lower"')
            own, summary, draws = estimated(chosen, rows, method, level, plan, ordered=True)
            if own.method == "analytic" and math.isfinite(own.value):
                draws = chosen.influence(summary, rows)
                dof = min(dof, chosen.degrees_of_freedom(summary))
            estimates.append(own)
            errors.append(draws)
            caution = summary.caution
            del rows, summary  # or two models' rankings would be held at once
            advance(1)
        order = _best_first(chosen, better, np.array([own.value for own in estimates]))
        names = [list(models)[k] for k in order]
        estimates, errors = [estimates[k] for k in order], [errors[k] for k in order]
        pairs = _differences(estimates, errors, level, dof)
    return _assembled(names, estimates, pairs, caution)


def _models(given: Mapping[str, Models], options: Mapping[str, Any]) -> dict[Any, dict[str, Any]]:
    """Each model's predictions, by kind."""
    models: dict[Any, dict[str, Any]] = {}
    kinds = [kind for kind in KINDS if given[kind] is not None]
    if len(kinds) > 1 and options.get("threshold") is not None:
        raise TypeError(f"threshold= cannot be on the scale of both {kinds[0]}= and {kinds[1]}=")
    for kind in kinds:
        if (table := named_columns(given[kind])) is None:
            raise TypeError(f'{kind} must name each model, as in {kind}={{"a": ..., "b": ...}}')
        for name, values in table.items():
            if name in models:
                raise ValueError(f"two models are named {name!r}; give each its own name")
            models[name] = {kind: values}
    if not 2 <= len(models) <= MAX_MODELS:
        raise ValueError(f"a comparison takes 2 to {MAX_MODELS:,} models, not {len(models):,}")
    for kind in SPREADS:
        table = named_columns(given[kind])
        if table is None:
            table = dict.fromkeys(models, given[kind])
        if unknown := [name for name in table if name not in models]:
            raise ValueError(f"{kind} names {listing(unknown)}, which mean= does not")
        for name, values in table.items():
            models[name][kind] = values
    return models


def _best_first(metric: Metric, better: str | None, values: Array) -> list[int]:
    better = better or metric.better
    if better is not None:
        keys = values if better == "lower" else -values
    else:
        keys = np.isnan(values) if metric.ideal is None else abs(values - metric.ideal)
    return list(np.argsort(keys, kind="stable"))


def _differences(
    estimates: list[Estimate], errors: list[Array | None], level: float, dof: float
) -> dict[str, Array]:
    values = np.array([own.value for own in estimates])
    gaps = values[:, None] - values
    pairs = {"value": gaps} | {name: np.full(gaps.shape, math.nan) for name in _PAIR_FIELDS}
    known = {k: each for k, each in enumerate(errors) if each is not None}
    known = {k: each for k, each in known.items() if not np.isnan(each).all()}
    if known:
        block, columns = np.ix_(list(known), list(known)), list(known.values())
        if estimates[next(iter(known))].method == "bootstrap":
            found = _resampled_pairs(columns, level)
        else:
            found = _analytic_pairs(gaps[block], columns, level, dof)
        # Without variation, only a difference of 0 has an answer.
        silent = (found["stderr"] == 0) & (gaps[block] != 0)
        for name in _PAIR_FIELDS:
            pairs[name][block] = np.where(silent, math.nan, found[name])
    pairs["adjusted_pvalue"] = _holm(pairs["pvalue"])
    return pairs


def _analytic_pairs(
    gaps: Array, influences: list[Array], level: float, dof: float
) -> dict[str, Array]:
    from scipy.special import stdtr

    # What the models share is taken out first, so that close ones keep their digits.
    count = len(influences)
    for each in reversed(influences):
        each -= influences[0]
    products = _core.moments(influences, None)[count:].reshape(count, count)
    own = products.diagonal()
    stderr = np.sqrt(np.maximum(own[:, None] + own - 2 * products, 0))
    reach = critical_value(level, dof) * stderr
    pvalue = np.where(gaps == 0, 1.0, 2 * stdtr(dof, -abs(gaps) / stderr))
    return {"low": gaps - reach, "high": gaps + reach, "stderr": stderr, "pvalue": pvalue}


def _resampled_pairs(resamples: list[Array], level: float) -> dict[str, Array]:
    """The p-value is the level at which the percentile interval would reach 0."""
    count = len(resamples)
    found = {name: np.empty((count, count)) for name in _PAIR_FIELDS}
    with progress(count * (count + 1) // 2, "pairs") as advance:
        for a, b in zip(*np.triu_indices(count), strict=True):
            gaps = resamples[a] - resamples[b]
            ends = percentiles(gaps, level, None)
            beyond = min(np.count_nonzero(gaps <= 0), np.count_nonzero(gaps >= 0))
            pvalue = min(2 * (beyond + 1) / (np.count_nonzero(~np.isnan(gaps)) + 1), 1)
            found["low"][b, a], found["high"][b, a] = 0 - ends["high"], 0 - ends["low"]
            found["low"][a, b], found["high"][a, b] = ends["low"], ends["high"]
            found["stderr"][[a, b], [b, a]] = ends["stderr"]
            found["pvalue"][[a, b], [b, a]] = pvalue
            advance(1)
    return found


def _holm(pvalues: Array) -> Array:
    """A symmetric matrix of p-values, adjusted over the pairs that have one."""
    rows, columns = np.nonzero(np.triu(~np.isnan(pvalues), 1))
    order = np.argsort(pvalues[rows, columns], kind="stable")
    rows, columns = rows[order], columns[order]
    scaled = pvalues[rows, columns] * np.arange(len(order), 0, -1)
    adjusted = pvalues.copy()
    adjusted[rows, columns] = adjusted[columns, rows] = np.maximum.accumulate(scaled).clip(max=1)
    return adjusted


def _assembled(
    names: list[Any], estimates: list[Estimate], pairs: dict[str, Array], caution: str | None
) -> Comparison:
    for name, own in zip(names, estimates, strict=True):
        warn_if_undefined(own, f"{own.metric} of {name!r}")
    tested = estimates[0].method != "noise"
    notes = [
        f"{shown(name)}: {own.note}"
        for name, own in zip(names, estimates, strict=True)
        if own.note and own.note != caution
    ]
    if tested and not notes and np.isnan(pairs["low"]).any():
        warn_user("the interval of a difference is undefined: the rows show no variation in it")
    if general := caution if tested else _NO_TEST:
        notes.append(general)
    return Comparison(
        model=names,
        **{
            field: frozen(np.array([getattr(own, field) for own in estimates]))
            for field in ("value", "low", "high", "stderr")
        },
        difference_from_best=frozen(pairs["value"][:, 0]),
        difference_low=frozen(pairs["low"][:, 0]),
        difference_high=frozen(pairs["high"][:, 0]),
        pvalue=frozen(pairs["pvalue"][:, 0]),
        adjusted_pvalue=frozen(pairs["adjusted_pvalue"][:, 0]),
        metric=estimates[0].metric,
        level=estimates[0].level,
        notes=tuple(notes),
        _estimates=estimates,
        _pairs=pairs,
        _note=general,
    )
