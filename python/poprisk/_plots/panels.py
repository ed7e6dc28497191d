"""Several plots in one figure, or each as a picture for a page."""

import io
import warnings
from collections.abc import Callable, Mapping

from poprisk._plots.style import Axes, check_axes, plain

# isort: split
from matplotlib import rc_context
from matplotlib.figure import Figure

__all__ = ["Figure", "as_svg", "draw_panels", "upright_labels"]

_WIDTH, _HEIGHT = 4.3, 3.9


def draw_panels(
    ax: Axes | None, panels: Mapping[str, Callable[[Axes], object]], title: str
) -> Figure:
    """Draw titled panels in a grid, which fills a new figure or takes the place of `ax`."""
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = -(-len(panels) // columns)
    if ax is None:
        import matplotlib.pyplot as plt

        figure = plt.figure(figsize=(_WIDTH * columns, _HEIGHT * rows + 0.3), layout="constrained")
        figure.suptitle(plain(title), fontweight="bold")
        grid = figure.add_gridspec(rows, columns)
    else:
        check_axes(ax)
        if (place := ax.get_subplotspec()) is None:
            raise ValueError("ax must be a subplot, so that the panels can take its place")
        figure, grid = ax.figure, place.subgridspec(rows, columns)  # type: ignore[assignment]
        ax.remove()
    for position, (name, draw) in enumerate(panels.items()):
        _draw(figure.add_subplot(grid[position]), name, draw)
    return figure


def as_svg(title: str, draw: Callable[[Axes], object]) -> bytes:
    """One panel, with the same bytes each time. The browser sets its text, so any script works."""
    settings = {"svg.fonttype": "none", "svg.hashsalt": "poprisk", "text.usetex": False}
    with rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from", UserWarning)
        figure, picture = Figure((_WIDTH, _HEIGHT), layout="constrained"), io.BytesIO()
        _draw(figure.add_subplot(), title, draw)
        figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return picture.getvalue()


def upright_labels(ax: Axes) -> None:
    """Turn the labels under a matrix if a panel is too narrow for them side by side."""
    labels = ax.get_xticklabels()
    if len(labels) * max(len(label.get_text()) for label in labels) > 24:
        for label in labels:
            label.set(rotation=90, horizontalalignment="center", rotation_mode="default")


def _draw(ax: Axes, title: str, draw: Callable[[Axes], object]) -> None:
    draw(ax)
    ax.set_aspect("auto")
    ax.set_title(plain(title), fontsize="medium", fontweight="bold")
