"""The per-row values of predictions among several classes."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch
from poprisk._inputs.decisions import hard_labels
from poprisk._inputs.options import whole_number
from poprisk._inputs.precision import FLOAT64, result_dtype, widened
from poprisk._thresholds.costs import (
    cheapest_actions,
)
from poprisk._types import Array
from poprisk._uncertainty.columns import ClassColumns


class MulticlassColumns(ClassColumns):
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
            self._distributions = widened(by_row(batch.truth, batch.axis))

    def reported(self) -> tuple[str, ...]:
        names = self._forecast_columns("top_fractional")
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
    return np.moveaxis(matrix, axis, -1).reshape(-1, matrix.shape[axis])
