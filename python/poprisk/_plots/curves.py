"""Curves over thresholds. Several may share one pair of axes."""

from typing import Any

import numpy as np

from poprisk._plots.style import (
    GREY,
    MOST_MARKERS,
    Array,
    Axes,
    add_curve,
    add_reference,
    curve_count,
    new_axes,
    thinned,
)

_UNIT = (-0.02, 1.02)


def draw_roc(ax: Axes | None, fpr: Array, tpr: Array, label: str, sparse: bool) -> Axes:
    ax = new_axes(ax, "False positive rate", "True positive rate")
    kept = np.union1d(_visible(fpr, tpr), _visible(tpr, fpr))
    add_curve(ax, fpr[kept], tpr[kept], label, **_style(len(kept), sparse))
    add_reference(ax, [0, 1], [0, 1], "Chance")
    ax.set(xlim=_UNIT, ylim=_UNIT, aspect="equal")
    return _with_legend(ax, "lower right")


def draw_precision_recall(
    ax: Axes | None, recall: Array, precision: Array, base_rate: float, label: str, sparse: bool
) -> Axes:
    """Steps, whose area is the average precision: no rule reaches a line between points."""
    ax = new_axes(ax, "Recall", "Precision")
    selecting = ~np.isnan(precision)
    recall, precision = recall[selecting], precision[selecting]
    kept = _visible(recall, precision)
    start = slice(0 if sparse else 1)
    across, up = np.r_[recall[start] * 0, recall[kept]], np.r_[precision[start], precision[kept]]
    add_curve(ax, across, up, label, **_style(len(kept), sparse, "steps-pre"))
    add_reference(ax, [0, 1], [base_rate] * 2, f"Base rate ({base_rate:.3g})")
    ax.set(xlim=_UNIT, ylim=_UNIT)
    return _with_legend(ax, "best")


def draw_cost(
    ax: Axes | None,
    thresholds: Array,
    risks: Array,
    best: tuple[float, float],
    scale: str,
    label: str,
    sparse: bool,
) -> Axes:
    """`thresholds` are finite and rise; `best` is the cheapest threshold and its risk."""
    ax = new_axes(ax, f"Threshold ({scale})", "Mean cost per row")
    kept = _visible(thresholds, risks)
    colour = add_curve(
        ax, thresholds[kept], risks[kept], label, **_style(len(kept), sparse, "steps-pre")
    )
    lowest = f"Lowest: {best[1]:.3g} at {best[0]:.3g}"
    if np.isfinite(best[0]):
        ax.plot(*best, "o", color=colour, label=lowest)
    else:
        ax.axhline(best[1], color=colour, linestyle=":", label=lowest)
    return _with_legend(ax, "best")


def draw_decision(
    ax: Axes | None,
    probabilities: Array,
    benefit: Array,
    treat_all: Array,
    base_rate: float,
    label: str,
) -> Axes:
    ax = new_axes(ax, "Threshold probability", "Net benefit")
    kept = _visible(probabilities, benefit)
    add_curve(ax, probabilities[kept], benefit[kept], label, marker="o" if len(kept) == 1 else "")
    add_reference(ax, probabilities[kept], treat_all[kept], "Treat all")
    add_reference(ax, probabilities[kept], np.zeros(len(kept)), "Treat none", ":")
    # No rule gains more than the base rate, and "treat all" falls without bound.
    top = 1.05 * (base_rate if base_rate > 0 else 1)
    if curve_count(ax) > 1:
        top = max(top, ax.get_ylim()[1])
    ax.set_ylim(-top / 5, top)
    return _with_legend(ax, "upper right")


def _visible(rising: Array, values: Array) -> Array:
    """The points that draw a long curve, however unevenly they lie along its rising axis."""
    kept = thinned(values)
    if len(kept) == len(values):
        return kept
    even = np.searchsorted(rising, np.linspace(rising[0], rising[-1], 2000))
    return np.union1d(kept, np.clip([even - 1, even], 0, len(values) - 1))


def _style(count: int, sparse: bool, drawstyle: str = "default") -> dict[str, Any]:
    """Nothing is known between `sparse` points, so a dotted line joins them."""
    if not sparse:
        return {"drawstyle": drawstyle}
    return {"marker": "o", "markersize": 4, "linestyle": ":"} if count <= MOST_MARKERS else {}


def _with_legend(ax: Axes, place: Any) -> Axes:
    handles = ax.get_legend_handles_labels()[0]
    handles.sort(key=lambda handle: getattr(handle, "get_color", str)() == GREY)
    ax.legend(handles=handles, loc=place, fontsize="small", edgecolor="none", framealpha=0.9)
    return ax
