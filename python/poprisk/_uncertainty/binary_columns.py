"""The per-row values of binary predictions."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch
from poprisk._inputs.decisions import checked_scores, score_dtype, threshold_for
from poprisk._inputs.options import real_number
from poprisk._inputs.precision import FLOAT64, widened
from poprisk._thresholds.costs import cheapest_actions, has_threshold, require_shape
from poprisk._transforms import sigmoid
from poprisk._types import Array
from poprisk._uncertainty.columns import CELLS, ClassColumns


class BinaryColumns(ClassColumns):
    width = 2
    _hard = False  # whether a number between 0 and 1 in y can only be a label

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
        return (
            *self._forecast_columns(),
            *("weight", "outcome"),
            *(() if self.threshold is None else CELLS),
            *(() if self.costs is None else ("risk",)),
        )

    def check(self, hard: bool) -> None:
        batch, self._hard = self.batch, hard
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
        if truth.dtype.kind == "f" and self.batch.positive in (None, 1) and not self._hard:
            between = (truth > 0) & (truth < 1)
            if between.any():
                return np.where(between, truth.astype(FLOAT64), positive)
        return positive

    @cached_property
    def fractional(self) -> Array:
        return self.top_fractional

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
