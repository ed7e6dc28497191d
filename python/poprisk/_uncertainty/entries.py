"""Makers of the kinds of entry that the table of metrics has."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from poprisk._calibration.decomposition import decompose, decomposition_of
from poprisk._calibration.error import calibration_error, error_of
from poprisk._thresholds.rates import RATES, Rate, net_benefit_rate, ratio
from poprisk._uncertainty import noise
from poprisk._uncertainty.columns import CELLS
from poprisk._uncertainty.metric import Metric, OfSums
from poprisk._uncertainty.noise import Inflated
from poprisk._uncertainty.of_counts import OfCounts, multiclass_rate
from poprisk._uncertainty.of_ranking import OfRanking
from poprisk._uncertainty.steps import Ranked

SHARE, POSITIVE = (0.0, 1.0), (0.0, math.inf)
DECISION = {"threshold": None, "costs": None}
_BOTH_CLASSES = "it needs both positive and negative rows"


def mean_entry(
    column: str, title: str, then: Callable[[Any], Any] | None = None, **more: Any
) -> OfSums:
    def formula(sums: Mapping[str, Any]) -> Any:
        mean = ratio(sums[column], sums["weight"])
        return mean if then is None else then(mean)

    traits: dict[str, Any] = {"better": "lower", "limits": POSITIVE} | more
    return OfSums(title=title, columns=(column, "weight"), formula=formula, **traits)


def share_entry(column: str, title: str, **more: Any) -> OfSums:
    more.setdefault("better", "higher")
    return mean_entry(column, title, among=("weight",), limits=SHARE, **more)


def rate_entry(title: str, rate: Callable[[Mapping[str, Any]], Rate], **more: Any) -> OfSums:
    traits: dict[str, Any] = {"options": DECISION, "better": "higher", "limits": SHARE} | more
    return OfSums(
        title=title,
        columns=CELLS,
        formula=lambda sums: rate(sums)(sums["tp"], sums["fp"], sums["fn"], sums["tn"]),
        needs_labels=True,
        **traits,
    )


def named_rate_entry(name: str, title: str, **more: Any) -> OfSums:
    rate = RATES[name]
    traits = {"better": "lower" if rate.lower_is_better else "higher"} | more
    return rate_entry(title, lambda _: rate, undefined_when=rate.undefined_when, **traits)


def net_benefit(sums: Mapping[str, Any]) -> Any:
    # Only as arrays may its counts be complex.
    rate = net_benefit_rate(sums["task"].threshold, sums["task"].kind)
    cells = (np.atleast_1d(sums[name]) for name in ("tp", "fp", "fn", "tn"))
    return rate(*cells).reshape(np.shape(sums["tp"]))


def score_entry(title: str, read: Callable[..., float], **more: Any) -> OfRanking:
    traits: dict[str, Any] = {
        "better": "higher",
        "limits": SHARE,
        "undefined_when": _BOTH_CLASSES,
    } | more
    return OfRanking(title=title, read=read, needs_labels=True, **traits)


def line_entry(name: str, position: int, ideal: float) -> OfRanking:
    return OfRanking(
        title=f"Calibration {name}",
        read=lambda ranked, _: getattr(ranked.line, name),
        slopes=lambda ranked: ranked.line_slopes[position].copy(),
        stderr=lambda ranked: getattr(ranked.line, f"{name}_stderr"),
        ideal=ideal,
        needs_forecasts=True,
        undefined_when="the classes are separated, or the outcomes or forecasts never vary",
    )


def error_entry(title: str, **options: Any) -> Inflated:
    def read(ranked: Ranked, given: Mapping[str, Any]) -> float:
        return error_of(ranked.forecasts, **{k: given[k] for k in ("method", *noise.BINNING)})

    return Inflated(
        title=title,
        read=read,
        function=calibration_error,
        noise=noise.binned_noise,
        noise_needs=lambda given: given["method"] == "binned" and given["norm"] != "max",
        options=options,
        better="lower",
        needs_forecasts=True,
    )


def part_entry(name: str, entry: type[OfRanking] = OfRanking, **more: Any) -> OfRanking:
    """A part of a decomposed score."""

    def read(ranked: Ranked, options: Mapping[str, Any]) -> float:
        loss = options["loss"]
        usual = isinstance(loss, str) and loss == "brier_score"
        parts = ranked.brier_parts if usual else decomposition_of(ranked.forecasts, loss)
        return float(getattr(parts, name))

    return entry(
        title=name.capitalize(),
        read=read,
        function=lambda y, **given: getattr(decompose(y, **given), name),
        options={"loss": "brier_score", "kind": "top_label"},
        needs_forecasts=True,
        **more,
    )


def multiclass_entry(name: str, binary: Metric, options: dict[str, Any]) -> OfCounts:
    return OfCounts(
        title=binary.title,
        statistic=partial(multiclass_rate, name),
        options=options,
        better=binary.better,
        needs_labels=True,
        undefined_when=binary.undefined_when,
    )
