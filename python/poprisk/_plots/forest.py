"""Values with their intervals, one to a line; and a plain histogram."""

from collections.abc import Sequence

import numpy as np

from poprisk._plots.style import COLOURS, GREY, Array, Axes, new_axes, plain

_MOST_LINES = 60


def draw_forest(
    ax: Axes | None,
    names: Sequence[str],
    values: Array,
    lows: Array,
    highs: Array,
    label: str,
    reference: float | None,
) -> Axes:
    """The first name is on top. Past a readable number of lines, the rest are left out."""
    count = min(len(names), _MOST_LINES)
    left_out = f"\n(the first {count} of {len(names):,})" if count < len(names) else ""
    ax = new_axes(ax, plain(label) + left_out, "", size=(6, 1.4 + 0.3 * count))
    lines = np.arange(count)
    if reference is not None and np.isfinite(reference):
        ax.axvline(reference, color=GREY, linestyle="--", linewidth=1)
    ax.hlines(lines, lows[:count], highs[:count], COLOURS[0], linewidth=2)
    ax.plot(values[:count], lines, "o", color=COLOURS[0], markersize=5)
    ax.set_yticks(lines, [plain(name) for name in names[:count]])
    ax.set_ylim(count - 0.4, -0.6)
    ax.tick_params(axis="y", length=0, labelsize="x-small" if count > 15 else None)
    ax.locator_params(axis="x", nbins=5)
    return ax


def draw_histogram(ax: Axes | None, shares: Array, xlabel: str, ylabel: str) -> Axes:
    """How many of the shares lie in each twentieth of [0, 1]."""
    ax = new_axes(ax, xlabel, ylabel)
    ax.stairs(*np.histogram(shares, 20, (0, 1)), fill=True, color=COLOURS[0])
    return ax
