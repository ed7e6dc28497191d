"""Binary, multiclass and Gaussian problems at a point of the grid."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ..peers import inputs
from ..peers.case import Array, Call
from .draw import Draw
from .holding import Column, Holder

_PATTERNS = ("random", "random", "random", "sorted", "reversed", "tied", "rare")
_RARE_RATE = 0.001


@dataclass(frozen=True)
class Data:
    """Classes lie along axis 1."""

    draw: Draw
    holder: Holder
    y: Column
    predictions: dict[str, Column]
    weights: Column | None = None
    options: dict[str, Any] = field(default_factory=dict)  # What poprisk needs to read the rest.

    @property
    def kind(self) -> str:
        return next(iter(self.predictions))

    @property
    def x(self) -> Column:
        return self.predictions[self.kind]

    @property
    def columns(self) -> list[Column]:
        return [self.y, *self.predictions.values(), *([self.weights] if self.weights else [])]

    @property
    def keywords(self) -> dict[str, Any]:
        weights = {"weights": self.weights} if self.weights else {}
        return {k: column.held for k, column in (self.predictions | weights).items()} | self.options

    def ours(self, function: Callable[..., Any], **options: Any) -> Call:
        return partial(function, self.y.held, **self.keywords, **options)

    def decided(self) -> Data:
        """With hard labels in place of probabilities, of the same kind as the truth."""
        probs = self.x.array
        classes = 2 if probs.ndim == 1 else probs.shape[1]
        codes = (probs >= probs.mean()).astype(np.int64) if probs.ndim == 1 else probs.argmax(1)
        return self.with_predicted(codes, classes)

    def with_predicted(self, codes: Array, classes: int) -> Data:
        predicted, _ = self.holder.labels(self.draw, codes, classes, text=True)
        return replace(self, predictions={"predicted": predicted})


def binary(
    draw: Draw,
    *kinds: str,
    weights: bool = True,
    soft: bool = False,
    text: bool = True,
    least: int = 0,
    patterns: tuple[str, ...] = _PATTERNS,
    **holding: Any,
) -> Data:
    rows = draw.rows(least=least)
    holder = Holder.drawn(draw, **holding)
    kind, pattern = _kind(draw, kinds), draw.pick("pattern", *patterns)
    rate = _RARE_RATE if pattern == "rare" else inputs.POSITIVE_RATE
    y = (np.random.default_rng(3).random(rows, np.float32) < rate).astype(np.int64)
    x = inputs.normal(rows, dtype="float64" if holder.dtype == "float64" else "float32")
    y[:4], x[:4] = (0, 1, 0, 1), (1.6, -0.9, -0.4, 0.7)  # Both classes, and they overlap.
    x[y == 1] += 1
    x += math.log(rate / (1 - rate)) - 0.5
    if pattern == "tied":
        x = np.round(2 * x) / 2 + 0.1
    if pattern in ("sorted", "reversed"):
        order = np.argsort(x if pattern == "sorted" else -x)
        y, x = y[order], x[order]
    if kind == "probs":
        x = 1 / (1 + np.exp(-x))
        if holder.half:  # They would round to 0 and 1, where peers clip.
            x = x.clip(1e-6, 0.99)
    if soft and draw.sometimes("soft"):
        truth, names = holder.floats(0.8 * y + 0.1), None
    else:
        truth, names = holder.labels(draw, y, 2, text)
    options = {"pos_label": names[1]} if names else {}
    row_weights = _weights(draw, holder, y.shape, weights)
    return Data(draw, holder, truth, {kind: holder.floats(x)}, row_weights, options)


def multiclass(
    draw: Draw,
    *kinds: str,
    weights: bool = True,
    soft: bool | str = False,
    text: bool = True,
    every_class: bool = False,
    least_classes: int = 2,
    **holding: Any,
) -> Data:
    """`soft` allows a distribution per row as the truth, or with "always" demands it."""
    classes = draw.classes(least=least_classes, square=every_class)
    rows = draw.rows(classes, least=2 * classes if every_class else 0)
    holder = Holder.drawn(draw, **holding)
    underflows = holder.dtype == "float16" and classes > 1_001
    kind = _kind(draw, ("logits",) if underflows else kinds)
    y = inputs.class_labels(rows, classes=classes)
    if every_class:
        y[:classes] = np.arange(classes)
    x = inputs.normal(rows, classes, dtype="float64" if holder.dtype == "float64" else "float32")
    x[np.arange(rows), y] += 1
    if kind == "probs":
        np.exp(x, out=x)
        x /= x.sum(axis=1, keepdims=True)
    options: dict[str, Any] = {}
    if holder.layout == "channel-first":
        y, x, options = _as_images(y), _as_images(x), {"axis": 1}
        draw.shape = x.shape
    if soft == "always" or (soft and draw.sometimes("soft")):
        masses = np.exp(inputs.normal(*x.shape, seed=2), dtype=x.dtype)
        masses /= masses.sum(axis=1, keepdims=True, dtype=np.float64)
        truth = holder.column(masses)
    else:
        truth, names = holder.labels(draw, y, classes, text)
        options |= {"classes": names} if names else {}
    row_weights = _weights(draw, holder, y.shape, weights)
    return Data(draw, holder, truth, {kind: holder.floats(x)}, row_weights, options)


def hard_labels(draw: Draw, **holding: Any) -> Data:
    """True and predicted labels of three or more classes, with no scores behind them."""
    classes = draw.note("classes", draw.classes(least=3, most=1_001))
    rows = draw.rows(least=classes)
    holder = Holder.drawn(draw, dtypes=("float64",), **holding)
    y = inputs.class_labels(rows, classes=classes)
    y[:classes] = np.arange(classes)
    truth, _ = holder.labels(draw, y, classes, text=True)
    data = Data(draw, holder, truth, {}, _weights(draw, holder, y.shape, True))
    return data.with_predicted(np.where(inputs.normal(rows) < 0.5, y, y[::-1]), classes)


def gaussian(draw: Draw, *spreads: str, weights: bool = True, **holding: Any) -> Data:
    rows = draw.rows()
    holder = Holder.drawn(draw, **holding)
    y, mean, var = inputs.gaussian_forecasts(rows)
    predictions = {"mean": holder.floats(mean)}
    if spreads:
        spread = draw.pick("spread", *spreads)
        from_var: dict[str, Any] = {"var": np.asarray, "std": np.sqrt, "log_var": np.log}
        predictions[spread] = holder.floats(from_var[spread](var))
    row_weights = _weights(draw, holder, y.shape, weights)
    return Data(draw, holder, holder.floats(y), predictions, row_weights)


def groups(data: Data) -> Column:
    draw, rows = data.draw, data.draw.shape[0]
    count = draw.pick("groups", *(n for n in (5, 2, 50, 1_000) if n == 2 or 100 * n <= rows))
    codes = inputs.class_labels(rows, classes=count)
    if data.holder.container != "tensor" and draw.pick("string_groups", False, True):
        return data.holder.strings(codes, count)[0]
    return data.holder.column(codes)


def _kind(draw: Draw, kinds: tuple[str, ...]) -> str:
    return draw.note("kind", draw.pick("kind", *kinds))


def _weights(draw: Draw, holder: Holder, shape: tuple[int, ...], allowed: bool) -> Column | None:
    if not (allowed and draw.sometimes("weights")):
        return None
    dtype = "float32" if holder.half else holder.dtype
    return holder.column(inputs.sample_weights(math.prod(shape), dtype).reshape(shape))


def _as_images(array: Array) -> Array:
    """Up to four square images, from as many rows as fill them."""
    count = min(4, len(array) // 9)
    side = math.isqrt(len(array) // count)
    images = array[: count * side * side].reshape(count, side, side, *array.shape[1:])
    return images if array.ndim == 1 else np.ascontiguousarray(np.moveaxis(images, -1, 1))
