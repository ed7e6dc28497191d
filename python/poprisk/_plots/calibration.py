"""Reliability diagrams, coverage curves and PIT histograms."""

import numpy as np

from poprisk._plots.style import (
    COLOURS,
    GREY,
    MOST_CURVES,
    MOST_MARKERS,
    Array,
    Axes,
    add_curve,
    add_reference,
    curve_count,
    new_axes,
    next_colour,
    note_left_out,
    thinned,
)

_HISTOGRAM_HEIGHT = 0.12

_MARGIN = 0.02
_BULK = 0.99


def draw_reliability(
    ax: Axes | None,
    predicted: Array,
    observed: Array,
    points: bool,
    band: tuple[Array, Array, Array] | None,
    level: float | None,
    histogram: tuple[Array, float],
    label: str | None,
) -> Axes:
    """A curve, or separate `points` with a bar of the band each, over a histogram."""
    ax = _with_diagonal(ax, "Predicted probability", "Observed rate")
    first = not curve_count(ax)
    counts, width = histogram
    edges, height = np.linspace(0, width, len(counts) + 1), width
    if width < 1:  # rare events; the rates of the last few rows may leave the picture
        bulk = edges[np.searchsorted(counts.cumsum(), _BULK * counts.sum())]
        width = min(width, 1.2 * max(predicted[-1], bulk))
        height = min(max(2 * width, 1.2 * np.interp(bulk, predicted, observed)), 1)
    _show_corner(ax, width, height, grow=not first)
    colour = next_colour(ax)
    markers = (points and len(predicted) <= MOST_MARKERS) or np.ptp(predicted) <= _MARGIN * width
    if band is not None and level is not None:
        probs, low, high = (column[thinned(band[2] - band[1])] for column in band)
        name = f"{100 * level:g}% band if calibrated" if first else ""
        if markers:
            ax.vlines(probs, low, high, colour, alpha=0.22, linewidth=6, label=name)
        else:
            ax.fill_between(probs, low, high, color=colour, alpha=0.18, linewidth=0, label=name)
    if counts.any():
        ax.stairs(
            counts * (_HISTOGRAM_HEIGHT * height / counts.max()),
            edges,
            fill=True,
            color=GREY if label is None and first else colour,
            alpha=0.3,
            label="Where predictions lie" if first else None,
        )
    kept = thinned(observed)
    style = {"marker": "o" if markers else "", "markersize": 4, "linewidth": 1 if points else 1.8}
    add_curve(ax, predicted[kept], observed[kept], _name(label), **style)
    ax.legend(loc="upper left", frameon=False, fontsize="small")
    return ax


def draw_coverage(ax: Axes | None, levels: Array, coverage: Array, label: str | None) -> Axes:
    """One curve per row of `coverage`."""
    ax = _with_diagonal(ax, "Level of the central interval", "Share of outcomes inside")
    _show_corner(ax, 1, 1, grow=False)
    for row, name in _named_outputs(ax, coverage, label):
        add_curve(ax, levels, row, name)
    ax.legend(loc="upper left", frameon=False, fontsize="small")
    return ax


def draw_pit(ax: Axes | None, shares: Array, label: str | None) -> Axes:
    """One histogram per row of `shares`, as densities."""
    ax = new_axes(ax, "Forecast probability below the outcome (PIT)", "Density")
    add_reference(ax, (0, 1), (1, 1), "Calibrated")
    bins = shares.shape[1]
    edges = np.linspace(0, 1, bins + 1).repeat(2)[1:-1]
    for row, name in _named_outputs(ax, shares, label):
        add_curve(ax, edges, bins * row.repeat(2), name)
    ax.set_ylim(bottom=0, auto=True)
    ax.update_datalim([(0, 0)])
    ax.legend(loc="best", frameon=False, fontsize="small")
    return ax


def _with_diagonal(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    ax = new_axes(ax, xlabel, ylabel, size=(4.8, 4.6))
    add_reference(ax, (0, 1), (0, 1), "Calibrated")
    return ax


def _show_corner(ax: Axes, width: float, height: float, *, grow: bool) -> None:
    if grow:
        width = max(width, ax.get_xlim()[1] / (1 + _MARGIN))
        height = max(height, ax.get_ylim()[1] / (1 + _MARGIN))
    span = np.array([-_MARGIN, 1 + _MARGIN])
    ax.set(xlim=width * span, ylim=height * span)


def _name(label: str | None) -> str:
    return "Observed" if label is None else label


def _named_outputs(ax: Axes, rows: Array, label: str | None) -> list[tuple[Array, str | None]]:
    """The rows to draw, with legend entries unless there are more of them than colours."""
    if len(rows) == 1:
        return [(rows[0], _name(label))]
    if len(rows) > len(COLOURS):
        note_left_out(ax, len(rows), "outputs")
        return [(row, None) for row in rows[:MOST_CURVES]]
    prefix = "Output" if label is None else f"{label}, output"
    return [(row, f"{prefix} {k}") for k, row in enumerate(rows)]
