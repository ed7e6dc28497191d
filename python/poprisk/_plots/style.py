"""What every plot has in common."""

from typing import Any

import numpy as np

try:
    from matplotlib.axes import Axes
except ImportError as error:
    raise ImportError("plots need Matplotlib: install poprisk with its [plot] extra") from error

__all__ = [
    "COLOURS",
    "GREY",
    "MOST_CURVES",
    "MOST_MARKERS",
    "Array",
    "Axes",
    "add_curve",
    "add_reference",
    "check_axes",
    "curve_count",
    "new_axes",
    "next_colour",
    "note_left_out",
    "plain",
    "thinned",
]

type Array = np.ndarray[Any, np.dtype[Any]]

# The Okabe-Ito colours, which stay apart under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000")
GREY = "#767676"
MOST_CURVES = 100  # more would only fill the picture, slowly
MOST_MARKERS = 200
_CURVE = "poprisk.curve"  # marks the lines that take a colour


def new_axes(
    ax: Axes | None, xlabel: str, ylabel: str, size: tuple[float, float] = (5, 4.2)
) -> Axes:
    """Label `ax`, or the axes of a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=size, layout="constrained")[1]
    check_axes(ax)
    ax.set(xlabel=xlabel, ylabel=ylabel, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#E6E6E6", linewidth=0.6)
    return ax


def check_axes(ax: object) -> None:
    if not isinstance(ax, Axes):
        raise TypeError(
            f"ax must be one Matplotlib Axes or None, not {type(ax).__name__}; "
            "pass the other options of a plot by keyword"
        )


def note_left_out(ax: Axes, count: int, what: str) -> None:
    """Say so if only the first `MOST_CURVES` of `count` are drawn."""
    if count > MOST_CURVES:
        ax.set_title(f"The first {MOST_CURVES} of {count:,} {what}", loc="right", fontsize="small")


def curve_count(ax: Axes) -> int:
    return sum(line.get_gid() == _CURVE for line in ax.lines)


def next_colour(ax: Axes) -> str:
    return COLOURS[curve_count(ax) % len(COLOURS)]


def add_curve(ax: Axes, x: Array, y: Array, label: str | None, **style: Any) -> str:
    """Draw in the first colour that no curve on these axes has, and return it."""
    colour, name = next_colour(ax), None if label is None else plain(label)
    ax.plot(x, y, color=colour, label=name, gid=_CURVE, zorder=3, **style)
    return colour


def add_reference(ax: Axes, x: Any, y: Any, label: str, dashes: str = "--") -> None:
    """A grey line, which the legend lists once however many results share the axes."""
    greys = [line for line in ax.lines if line.get_color() == GREY]
    if not any(np.array_equal(line.get_xydata(), np.transpose([x, y])) for line in greys):
        known = any(line.get_label() == label for line in greys)
        ax.plot(x, y, dashes, color=GREY, linewidth=1, label=None if known else label)


def plain(text: object) -> str:
    """A user's text as Matplotlib must get it to draw it as it is, in a legend too."""
    # A legend skips labels that start with an underscore, unless a zero-width space leads.
    escaped = str(text).replace("$", r"\$")
    return "\u200b" + escaped if escaped.startswith("_") else escaped


def thinned(values: Array, spans: int = 1000) -> Array:
    """The positions that draw a long curve: the ends and extremes of each of `spans` stretches."""
    length = len(values) // spans
    if length < 8:
        return np.arange(len(values))
    starts = np.arange(spans) * length
    stretches = values[: spans * length].reshape(spans, length)
    extremes = starts + stretches.argmin(1), starts + stretches.argmax(1)
    return np.unique(
        np.concatenate([starts, starts + 1, *extremes, np.arange(spans * length - 1, len(values))])
    )
