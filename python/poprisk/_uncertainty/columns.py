"""The per-row values that metrics sum, by name. Absent rows may hold anything."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, Spread, explain
from poprisk._inputs.arrays import FLOAT64, result_dtype, widened
from poprisk._inputs.decisions import checked_scores, hard_labels, score_dtype, threshold_for
from poprisk._inputs.options import real_number, whole_number
from poprisk._thresholds.costs import (
    Costs,
    as_costs,
    cheapest_actions,
    has_threshold,
    require_shape,
)
from poprisk._transforms import sigmoid
from poprisk._types import Array

CELLS = ("tn", "fp", "fn", "tp")
_ONE = np.ones((), bool)


class Columns:
    """Reads one batch, whose weights only say which rows are present. Arrays come out flat."""

    threshold: float | None = None
    width = 0
    dtype: np.dtype[Any] = FLOAT64  # of the scores

    def __init__(self, batch: Batch, spread: Spread | None, options: Mapping[str, Any]) -> None:
        self.batch, self.spread, self.options = batch, spread, options
        self.costs: Costs | None = None
        if options.get("costs") is not None:
            self.costs = as_costs(options["costs"])

    def reported(self) -> tuple[str, ...]:
        """The columns of a report. Computing them checks every row."""
        raise NotImplementedError

    def check(self, hard: bool) -> None:
        """Raise for a bad row; with `hard`, also for an outcome that is no label."""

    def kept(self) -> dict[str, Array]:
        """What else a summary reads from each row."""
        raise NotImplementedError

    def column(self, name: str) -> Array:
        return getattr(self, name)  # type: ignore[no-any-return]

    @property
    def weight(self) -> Array:
        return np.broadcast_to(_ONE, math.prod(self.batch.shape))

    def _losses(self, kernel: Callable[..., _core.Totals], *rest: Any, wide: bool = False) -> Array:
        batch = self.batch._replace(wide=True) if wide else self.batch
        losses = np.empty(batch.shape, FLOAT64 if wide else result_dtype(batch.values))
        self._raise_for(kernel(batch, losses, *rest))
        return losses.reshape(-1)

    def _raise_for(self, totals: _core.Totals) -> None:
        if totals[0]:
            raise explain(self.batch, totals[0], self.spread, binary=self.width <= 2)


class _ClassColumns(Columns):
    fractional: Any

    @property
    def cross_entropy(self) -> Array:
        smoothing, clip = self.options.get("label_smoothing"), self.options.get("clip")
        if clip is not None and self.batch.kind != "probs":
            raise TypeError("clip= is for probs=; the loss from finite logits is finite without it")
        return self._losses(
            _core.cross_entropy,
            None,
            real_number(smoothing or 0, "label_smoothing", 0, 1),
            real_number(clip or 0, "clip", 0, 0.5),
        )

    @property
    def brier_score(self) -> Array:
        # p - y cancels, so fractional outcomes must keep every digit that they have.
        return self._losses(_core.brier, wide=self.fractional.dtype != bool)

    @property
    def kl_divergence(self) -> Array:
        return self._losses(_core.kl_divergence)

    @property
    def entropy(self) -> Array:
        return self._losses(_core.entropy)

    @property
    def _no_fractions(self) -> Array:
        return np.broadcast_to(~_ONE, math.prod(self.batch.shape))


class BinaryColumns(_ClassColumns):
    width = 2

    def __init__(self, batch: Batch, spread: None, options: Mapping[str, Any]) -> None:
        super().__init__(batch, spread, options)
        self.dtype = score_dtype(batch)
        given = options.get("threshold")
        if batch.kind == "predicted":
            if given is not None:
                raise TypeError("threshold= needs scores=, probs= or logits=, not hard labels")
        elif given is not None:
            self.threshold = real_number(given, "threshold")
        elif self.costs is not None and has_threshold(self.costs):
            self.threshold = self.costs.threshold_on(batch.kind)
        elif batch.kind != "scores":
            self.threshold = threshold_for(batch, None)

    def reported(self) -> tuple[str, ...]:
        names: tuple[str, ...] = ("cross_entropy", "brier_score", "forecast", "fractional")
        if self.batch.kind == "scores":
            self.check(hard=True)
            names = ()
        return (
            *names,
            *("weight", "outcome"),
            *(() if self.threshold is None else CELLS),
            *(() if self.costs is None else ("risk",)),
        )

    def check(self, hard: bool) -> None:
        batch = self.batch
        self._raise_for(
            _core.binary_confusion(batch, None, 0.0) if hard else _core.brier(batch, None)
        )

    def kept(self) -> dict[str, Array]:
        return {"scores": self.scores, "outcomes": self.outcome}

    @cached_property
    def scores(self) -> Array:
        batch = self.batch
        values = batch.values if batch.complement is None else checked_scores(batch)
        return widened(values).reshape(-1)

    @cached_property
    def outcome(self) -> Array:
        assert self.batch.truth is not None
        truth = widened(self.batch.truth).reshape(-1)
        positive = self._is_positive(truth)
        if truth.dtype.kind == "f" and self.batch.positive is None:
            between = (truth > 0) & (truth < 1)
            if between.any():
                return np.where(between, truth.astype(FLOAT64), positive)
        return positive

    @cached_property
    def fractional(self) -> Array:
        outcome = self.outcome
        return self._no_fractions if outcome.dtype == bool else outcome * (1 - outcome)

    @property
    def forecast(self) -> Array:
        return self.scores if self.batch.kind == "probs" else np.asarray(sigmoid(self.scores))

    @cached_property
    def _selected(self) -> Array:
        if self.batch.kind == "predicted":
            return self._is_positive(self.scores)
        return self.scores >= threshold_for(self.batch, self.threshold)

    @cached_property
    def _label(self) -> Array:
        return self.outcome.astype(bool, copy=False)

    def column(self, name: str) -> Array:
        if name not in CELLS:
            return super().column(name)
        label, selected = divmod(CELLS.index(name), 2)
        return (self._label if label else ~self._label) & (
            self._selected if selected else ~self._selected
        )

    @property
    def risk(self) -> Array:
        if self.costs is None:
            raise TypeError("the risk needs costs=")
        decided = self.batch.kind in ("scores", "predicted")
        if decided or has_threshold(self.costs) or self.options.get("threshold") is not None:
            prices, actions = require_shape(self.costs, (2, 2)), self._selected.view(np.uint8)
        else:
            prices, actions = self.costs.matrix, cheapest_actions(self.costs, self.batch).ravel()
        return np.asarray(prices[self._label.view(np.uint8), actions])

    def _is_positive(self, labels: Array) -> Array:
        positive = self.batch.positive
        return np.asarray(labels == (1 if positive is None else np.float64(positive)))


class MulticlassColumns(_ClassColumns):
    def __init__(self, batch: Batch, spread: None, options: Mapping[str, Any]) -> None:
        super().__init__(batch, spread, options)
        if options.get("threshold") is not None:
            raise TypeError(
                "threshold= is for binary predictions; of several classes the likeliest is chosen"
            )
        assert batch.truth is not None
        self.width = 3 if batch.axis is None else batch.values.shape[batch.axis]
        self.dtype = batch.values.dtype if batch.kind == "probs" else result_dtype(batch.values)
        self._distributions = None
        if batch.axis is not None and batch.truth.ndim == batch.values.ndim:
            self._distributions = by_row(batch.truth, batch.axis)

    def reported(self) -> tuple[str, ...]:
        names: tuple[str, ...] = ("cross_entropy", "brier_score", "forecast", "fractional")
        if self.batch.kind == "scores":
            self.check(hard=True)
            names = ()
        top = ("top_5_accuracy",) if self.width > 10 else ()
        risk = () if self.costs is None else ("risk",)
        return (*names, "weight", "outcome", "accuracy", *top, *risk)

    def check(self, hard: bool) -> None:
        if hard:
            hard_labels(self.batch)
            self.column("accuracy")
        else:
            self._raise_for(_core.brier(self.batch, None))

    def kept(self) -> dict[str, Array]:
        kept = {"labels": self._labels, "decisions": self._top[0], "outcomes": self.outcome}
        if self._distributions is not None:
            kept["distributions"] = self._distributions
        return kept | ({"scores": self.forecast} if self.batch.kind in ("probs", "logits") else {})

    @cached_property
    def _labels(self) -> Array:
        if self._distributions is not None:
            return np.asarray(self._distributions.argmax(1))
        assert self.batch.truth is not None
        return widened(self.batch.truth).reshape(-1).astype(np.int64, copy=False)

    @cached_property
    def _top(self) -> tuple[Array, Array]:
        batch = self.batch
        peaks = np.empty(batch.shape, result_dtype(batch.values))
        if batch.axis is None:
            return widened(batch.values).reshape(-1).astype(np.int64), peaks
        decisions = np.zeros(batch.shape, np.int64)
        self._raise_for(_core.top_label(batch, decisions, peaks))
        return decisions.reshape(-1), peaks.reshape(-1)

    @property
    def forecast(self) -> Array:
        return self._top[1]

    @cached_property
    def outcome(self) -> Array:
        """Whether the likeliest class came about."""
        decisions = self._top[0]
        if self._distributions is None:
            return np.asarray(self._labels == decisions)
        chosen = decisions.clip(0, self.width - 1)[:, None]
        return np.take_along_axis(self._distributions, chosen, 1)[:, 0].astype(FLOAT64)

    @cached_property
    def fractional(self) -> Array:
        shares = self._distributions
        if shares is None:
            return self._no_fractions
        return np.asarray(1 - np.einsum("ij,ij->i", shares, shares, dtype=FLOAT64))

    @cached_property
    def accuracy(self) -> Array:
        return self._hits(whole_number(self.options.get("top_k", 1), "top_k", 1, self.width))

    @property
    def top_5_accuracy(self) -> Array:
        return self._hits(min(5, self.width))

    @property
    def risk(self) -> Array:
        if self.costs is None or self.batch.kind in ("scores", "predicted"):
            raise TypeError("among several classes the risk needs costs=, and probs= or logits=")
        actions = cheapest_actions(self.costs, self.batch).ravel()
        return np.asarray(self.costs.matrix[self._labels.clip(0, self.width - 1), actions])

    def _hits(self, top_k: int) -> Array:
        batch = self.batch
        if batch.axis is None and top_k != 1:
            raise TypeError("top_k= needs logits= or probs=, not hard labels")
        if self._distributions is not None:
            batch = batch._replace(truth=self._labels.reshape(batch.shape))
        hits = np.empty(batch.shape, np.float32)
        self._raise_for(_core.accuracy(batch._replace(wide=batch.axis is None), hits, top_k))
        return hits.reshape(-1)


def by_row(matrix: Array, axis: int) -> Array:
    """One row of classes after another."""
    return widened(np.moveaxis(matrix, axis, -1).reshape(-1, matrix.shape[axis]))
