"""Curves over thresholds. Several may share one pair of axes."""

from typing import Any

import numpy as np

from poprisk._plots.style import COLOURS, GREY, Array, Axes, new_axes, plain, thinned

_CURVE = "poprisk.curve"  # marks the lines that take a colour
_UNIT = (-0.02, 1.02)


def draw_roc(ax: Axes | None, fpr: Array, tpr: Array, label: str) -> Axes:
    ax = new_axes(ax, "False positive rate", "True positive rate")
    kept = np.union1d(_visible(fpr, tpr), _visible(tpr, fpr))
    _curve(ax, fpr[kept], tpr[kept], label)
    _reference(ax, [0, 1], [0, 1], "Chance", "--")
    ax.set(xlim=_UNIT, ylim=_UNIT, aspect="equal")
    return _with_legend(ax, "lower right")


def draw_precision_recall(
    ax: Axes | None, recall: Array, precision: Array, base_rate: float, label: str
) -> Axes:
    """Steps, whose area is the average precision: no rule reaches a line between points."""
    ax = new_axes(ax, "Recall", "Precision")
    selecting = ~np.isnan(precision)
    recall, precision = recall[selecting], precision[selecting]
    kept = _visible(recall, precision)
    across, up = np.r_[recall[:1] * 0, recall[kept]], np.r_[precision[:1], precision[kept]]
    _curve(ax, across, up, label, drawstyle="steps-pre")
    _reference(ax, [0, 1], [base_rate] * 2, f"Base rate ({base_rate:.3g})", "--")
    ax.set(xlim=_UNIT, ylim=_UNIT)
    return _with_legend(ax, "best")


def draw_cost(
    ax: Axes | None,
    thresholds: Array,
    risks: Array,
    best: tuple[float, float],
    scale: str,
    label: str,
) -> Axes:
    """`thresholds` are finite and rise; `best` is the cheapest threshold and its risk."""
    ax = new_axes(ax, f"Threshold ({scale})", "Mean cost per row")
    kept = _visible(thresholds, risks)
    colour = _curve(ax, thresholds[kept], risks[kept], label, drawstyle="steps-pre")
    if np.isfinite(best[0]):
        ax.plot(*best, "o", color=colour, label=f"Lowest: {best[1]:.3g} at {best[0]:.3g}")
    else:
        ax.axhline(best[1], color=colour, linestyle=":", label=f"Lowest: {best[1]:.3g} at inf")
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
    _curve(ax, probabilities[kept], benefit[kept], label)
    _reference(ax, probabilities[kept], treat_all[kept], "Treat all", "--")
    _reference(ax, probabilities[kept], np.zeros(len(kept)), "Treat none", ":")
    # No rule gains more than the base rate, and "treat all" falls without bound.
    top = 1.05 * (base_rate if base_rate > 0 else 1)
    if sum(line.get_gid() == _CURVE for line in ax.lines) > 1:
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


def _curve(ax: Axes, x: Array, y: Array, label: str, **style: Any) -> str:
    colour = COLOURS[sum(line.get_gid() == _CURVE for line in ax.lines) % len(COLOURS)]
    ax.plot(x, y, color=colour, label=plain(label), gid=_CURVE, zorder=3, **style)
    return colour


def _reference(ax: Axes, x: Any, y: Any, label: str, dashes: str) -> None:
    known = any(line.get_label() == label for line in ax.lines)
    ax.plot(x, y, dashes, color=GREY, linewidth=1, label=None if known else label)


def _with_legend(ax: Axes, place: Any) -> Axes:
    handles = ax.get_legend_handles_labels()[0]
    handles.sort(key=lambda handle: getattr(handle, "get_color", str)() == GREY)
    ax.legend(handles=handles, loc=place, fontsize="small", edgecolor="none", framealpha=0.9)
    return ax
