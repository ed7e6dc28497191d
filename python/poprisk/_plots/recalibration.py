"""Pictures of fitted calibration curves and of calibration by group."""

from collections.abc import Callable, Sequence

import numpy as np

from poprisk._plots.style import (
    COLOURS,
    MOST_CURVES,
    Array,
    Axes,
    add_curve,
    add_reference,
    new_axes,
    note_left_out,
    plain,
)


def draw_maps(
    ax: Axes | None, probs: Array, curve: Callable[[int], Array], names: Sequence[str], ylabel: str
) -> Axes:
    """`curve(k)` for each name, against the diagonal. A few get a legend."""
    ax = new_axes(ax, "Predicted probability", ylabel)
    add_reference(ax, (0, 1), (0, 1), "")
    note_left_out(ax, len(names), "curves")
    if len(names) > len(COLOURS):
        curves = np.array([curve(k) for k in range(min(len(names), MOST_CURVES))])
        ax.plot(probs, curves.T, color=COLOURS[0], linewidth=0.6)
        return ax
    for k, name in enumerate(names):
        add_curve(ax, probs, curve(k), name, linewidth=1.8)
    if any(names):
        ax.legend(frameon=False)
    return ax


def draw_groups(
    ax: Axes | None, names: Sequence[str], errors: Array, noise: Array, flagged: Array
) -> Axes:
    """Each group's error as a dot, over a bar for the error of noise alone."""
    ax = new_axes(ax, "Calibration error", "", (6, 1.5 + 0.25 * len(names)))
    places = np.arange(len(names))
    ax.barh(places, noise, height=0.6, color="#D0D0D0", label="Noise alone")
    for chosen, style, label in ((flagged, 1, "Miscalibrated"), (~flagged, 0, "Not significant")):
        if chosen.any():
            marker = "oD"[style]
            ax.plot(errors[chosen], places[chosen], marker, color=COLOURS[style], label=label)
    ax.set_yticks(places, [plain(name) for name in names])
    ax.yaxis.set_inverted(True)
    ax.legend(frameon=False, ncols=3, loc="lower right", bbox_to_anchor=(1, 1), fontsize="small")
    return ax
