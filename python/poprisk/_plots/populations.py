"""Pictures of populations."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from poprisk._plots.style import (
    COLOURS,
    GREY,
    MOST_CURVES,
    Array,
    Axes,
    new_axes,
    note_left_out,
    plain,
)

_WIDE = (6, 3.8)
_MOST_IN_LEGEND = len(COLOURS)  # beyond, colours repeat


def _legend(ax: Axes, entries: int) -> Axes:
    if 1 < entries <= _MOST_IN_LEGEND:
        ax.legend(frameon=False)
    return ax


def draw_densities(
    ax: Axes | None, x: Array, joint: Array, classes: Sequence[object], discrete: bool
) -> Axes:
    ax = new_axes(ax, "x", f"{'probability' if discrete else 'density'} times base rate", _WIDE)
    if discrete and len(x) > 1:
        x, joint = _with_empty_gaps(x, joint)
    for curve, name, colour in zip(joint.T, classes, cycle(COLOURS), strict=False):
        style = "steps-mid" if discrete else "default"
        ax.plot(x, curve, color=colour, drawstyle=style, label=plain(f"y = {name}"))
        ax.fill_between(x, curve, step="mid" if discrete else None, color=colour, alpha=0.15, lw=0)
    ax.set_ylim(bottom=0)
    return _legend(ax, len(classes))


def _with_empty_gaps(x: Array, joint: Array) -> tuple[Array, Array]:
    """Zeros on both sides of each gap between values, which steps would otherwise span."""
    unit = np.diff(x).min()
    after = np.flatnonzero(np.diff(x) > 1.5 * unit) + 1
    middle = (x[after - 1] + x[after]) / 2
    ends = np.minimum(x[after - 1] + unit, middle), np.maximum(x[after] - unit, middle)
    places = after.repeat(2)
    return np.insert(x * 1.0, places, np.transpose(ends).ravel()), np.insert(joint, places, 0, 0)


def draw_scatter(
    ax: Axes | None, x: Array, members: Sequence[Array], classes: Sequence[object]
) -> Axes:
    second = min(1, x.shape[1] - 1)
    ax = new_axes(ax, "x[0], in a sample", f"x[{second}]")
    for rows, name, colour in zip(members, classes, cycle(COLOURS), strict=False):
        label = plain(f"y = {name}")
        ax.scatter(x[rows, 0], x[rows, second], 9, color=colour, alpha=0.6, lw=0, label=label)
    return _legend(ax, len(classes))


def draw_outcomes(ax: Axes | None, mean: Array, y: Array) -> Axes:
    ax = new_axes(ax, "E[y | x]", "y, in a sample")
    ax.scatter(mean, y, 9, color=COLOURS[0], alpha=0.6, lw=0)
    ax.axline((mean[0], mean[0]), slope=1, color=GREY, linewidth=1)
    return ax


def draw_regression(ax: Axes | None, x: Array, mean: Array, std: Array) -> Axes:
    ax = new_axes(ax, "x", "y", _WIDE)
    ax.plot(x, mean, color=COLOURS[0], label="mean")
    band = mean - 2 * std, mean + 2 * std
    ax.fill_between(x, *band, color=COLOURS[0], alpha=0.2, lw=0, label="± 2 std")
    return _legend(ax, 2)


def _conditional_name(classes: Sequence[object] | None) -> str:
    if classes is None:
        return "E[y | x]"
    return plain(f"P(y = {classes[0]} | x)") if len(classes) == 1 else "P(y | x)"


def draw_conditional(
    ax: Axes | None, x: Array, curves: Array, classes: Sequence[object] | None, name: object
) -> Axes:
    ax = new_axes(ax, plain(name), _conditional_name(classes), _WIDE)
    note_left_out(ax, curves.shape[1], "classes")
    shown = curves.T[:MOST_CURVES]
    for curve, label, colour in zip(shown, classes or [""], cycle(COLOURS), strict=False):
        ax.plot(x, curve, ".", color=colour, label=plain(label), rasterized=len(x) > 5000)
    if classes is not None:
        ax.set_ylim(-0.03, 1.03)
    return _legend(ax, curves.shape[1])


def draw_categories(
    ax: Axes | None,
    ticks: Sequence[str],
    curves: Array,
    classes: Sequence[object] | None,
    count: int,
) -> Axes:
    """Bars for some of `count` values."""
    left_out = f"\n(the {len(ticks)} commonest of {count:,} values)" if len(ticks) < count else ""
    ax = new_axes(ax, _conditional_name(classes) + left_out, "", (6.5, 1.5 + 0.22 * len(ticks)))
    rows, starts = np.arange(len(ticks)), curves.cumsum(1) - curves
    note_left_out(ax, curves.shape[1], "classes")
    for i, label, colour in zip(range(MOST_CURVES), classes or [""], cycle(COLOURS), strict=False):
        ax.barh(rows, curves[:, i], left=starts[:, i], color=colour, label=plain(label))
    ax.set_yticks(rows, [plain(tick) for tick in ticks])
    ax.set_ylim(len(ticks) - 0.5, -0.5)
    if 1 < curves.shape[1] <= _MOST_IN_LEGEND:
        ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax
