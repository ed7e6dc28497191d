"""What a job gives back, and how each kind of peer gets its arguments."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ..peers.case import Array, Call, Side
from ..peers.frameworks import as_tensor
from .draw import Draw
from .holding import Column

# A peer is prepared only when it is needed, and where its failure can be caught.
Peer = Callable[[], Call | Side]
Function = Callable[..., Any]


@dataclass(frozen=True)
class Match:
    """A `Contest` in the making. A peer that is None has been ruled out for this case."""

    ours: Call | Side
    columns: Sequence[Column]
    peers: Mapping[str, Peer | None] = field(default_factory=dict)
    overwrites: Sequence[Array] = ()
    # Loose, since peers sum in float32: this catches a different job, not a rounding error.
    tolerance: float = 1e-3


@dataclass(frozen=True)
class Job:
    setup: Callable[[Draw], Match]
    slowness: int = 1
    share: int = 1  # How often it is drawn; 0 for a function that has no fair peer.

    def match(self, draw: Draw) -> Match:
        draw.slowness = self.slowness
        return self.setup(draw)


def widened(array: Array) -> Array:
    return array.astype(np.float32) if "float16" in array.dtype.name else array


def on_arrays(
    function: Function, columns: Sequence[Column], *converters: Callable[[Array], Any]
) -> Peer:
    """Each column goes through its converter; the last converter serves all that remain."""

    def prepare() -> Call:
        convert = [converters[min(i, len(converters) - 1)] for i in range(len(columns))]
        ready = [to(column.array) for to, column in zip(convert, columns, strict=True)]
        if not any(column.read for column in columns):
            return partial(function, *ready)
        steps = list(zip(convert, columns, ready, strict=True))
        return lambda: function(*[to(c.read()) if c.read else done for to, c, done in steps])

    return prepare


def on_tensors(function: Function, columns: Sequence[Column], truth: Any = np.int64) -> Peer:
    """PyTorch takes its first column, the truth, in one type only."""

    def as_truth(array: Array) -> Any:
        return as_tensor(array.astype(truth, copy=False))

    return on_arrays(function, columns, as_truth, as_tensor)


def as_held(function: Function, columns: Sequence[Column]) -> Peer:
    """For a peer that takes any container and labels, but neither tensors nor half precision."""

    def argument(column: Column) -> Any:
        is_array = isinstance(column.held, np.ndarray) or hasattr(column.held, "requires_grad")
        return widened(column.array) if is_array and not column.read else column.held

    return lambda: partial(function, *map(argument, columns))


def on_series(function: Function, columns: Sequence[Column]) -> Peer:
    def as_series(array: Array) -> Any:
        import polars

        return polars.Series(widened(array))

    return on_arrays(function, columns, as_series)


def unpacked(peer: Peer, unpack: Function) -> Peer:
    def prepare() -> Side:
        call = peer()
        assert not isinstance(call, Side)
        return Side(call, unpack)

    return prepare


def up_to(limit: float, draw: Draw, peer: Peer | None) -> Peer | None:
    """Rules out a peer that is hopeless beyond `limit` values."""
    return peer if draw.values <= limit else None
