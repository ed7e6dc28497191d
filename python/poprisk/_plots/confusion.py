"""A matrix of counts."""

from collections.abc import Sequence

import numpy as np

from poprisk._plots.style import Array, Axes, new_axes, plain

_MOST_WRITTEN = 12  # rows or columns whose cells still have room for a number
_MOST_NAMED = 30


def draw_matrix(
    ax: Axes | None, matrix: Array, classes: Sequence[str], actions: Sequence[str] | None
) -> Axes:
    """The columns are `actions`, or without them the classes."""
    side = float(np.clip(2 + 0.5 * max(matrix.shape), 4.2, 7))
    ax = new_axes(ax, "Predicted" if actions is None else "Action", "Truth", (side + 1, side))
    ax.grid(False)
    totals = matrix.sum(1, keepdims=True)
    shares = matrix / np.where(totals > 0, totals, 1)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, label="Share of the true class", shrink=0.8)
    ax.set_yticks(*_ticks(classes))
    positions, names = _ticks(classes if actions is None else actions)
    slanted = max(map(len, names)) * len(names) > 8 * side
    if slanted:
        ax.set_xticks(positions, names, rotation=45, ha="right", rotation_mode="anchor")
    else:
        ax.set_xticks(positions, names)
    if max(matrix.shape) <= _MOST_WRITTEN:
        for (row, column), count in np.ndenumerate(matrix):
            ax.text(
                column,
                row,
                f"{count:,.0f}"
                if matrix.dtype.kind == "i" or 1e3 <= count < 1e7
                else f"{count:.3g}",
                ha="center",
                va="center",
                color="white" if shares[row, column] > 0.6 else "black",
                fontsize=10 if max(matrix.shape) <= 5 else 7,
            )
    return ax


def _ticks(labels: Sequence[str]) -> tuple[range, list[str]]:
    positions = range(0, len(labels), 1 if len(labels) <= _MOST_NAMED else len(labels) // 10)
    return positions, [plain(labels[position]) for position in positions]
