"""What every plot has in common."""

from typing import Any, TypeAlias

import numpy as np

try:
    from matplotlib.axes import Axes
except ImportError as error:
    raise ImportError("plots need Matplotlib: install poprisk with its [plot] extra") from error

__all__ = ["COLOURS", "GREY", "Array", "Axes", "new_axes", "plain", "thinned"]

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

# The Okabe-Ito colours, which stay apart under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000")
GREY = "#767676"


def new_axes(
    ax: Axes | None, xlabel: str, ylabel: str, size: tuple[float, float] = (5, 4.2)
) -> Axes:
    """Label `ax`, or the axes of a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=size, layout="constrained")[1]
    ax.set(xlabel=xlabel, ylabel=ylabel, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#E6E6E6", linewidth=0.6)
    return ax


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
