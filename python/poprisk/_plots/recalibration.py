"""Pictures of fitted calibration curves and of calibration by group."""

from collections.abc import Callable, Sequence

import numpy as np

from poprisk._plots.style import (
    COLOURS,
    GREY,
    MOST_CURVES,
    Array,
    Axes,
    new_axes,
    note_left_out,
    shortened,
)

_LONGEST_NAME = 40


def draw_maps(
    ax: Axes | None,
    probs: Array,
    curve: Callable[[int], Array],
    count: int,
    ylabel: str,
    names: Sequence[object] = (),
) -> Axes:
    """`curve(0)` to `curve(count - 1)`, against the diagonal. A few named ones get a legend."""
    ax = new_axes(ax, "Predicted probability", ylabel)
    ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
    note_left_out(ax, count, "curves")
    curves = np.array([curve(k) for k in range(min(count, MOST_CURVES))])
    few = count <= len(COLOURS)
    lines = ax.plot(probs, curves.T, color=COLOURS[0], linewidth=1.8 if few else 0.6)
    if few:
        for line, colour in zip(lines, COLOURS, strict=False):
            line.set_color(colour)
        if names:
            ax.legend(lines, map(_short, names), frameon=False)
    return ax


def draw_groups(
    ax: Axes | None, names: Sequence[object], errors: Array, noise: Array, flagged: Array
) -> Axes:
    """Each group's error as a dot, over a bar for the error of noise alone."""
    ax = new_axes(ax, "Calibration error", "", (6, 1.5 + 0.25 * len(names)))
    places = np.arange(len(names))
    ax.barh(places, noise, height=0.6, color="#D0D0D0", label="Noise alone")
    for chosen, style, label in ((flagged, 1, "Miscalibrated"), (~flagged, 0, "Not significant")):
        if chosen.any():
            marker = "oD"[style]
            ax.plot(errors[chosen], places[chosen], marker, color=COLOURS[style], label=label)
    ax.set_yticks(places, [_short(name) for name in names])
    ax.yaxis.set_inverted(True)
    ax.legend(frameon=False, ncols=3, loc="lower right", bbox_to_anchor=(1, 1), fontsize="small")
    return ax


def _short(name: object) -> str:
    text = ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)
    return shortened(text, _LONGEST_NAME)
