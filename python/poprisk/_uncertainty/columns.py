"""The per-row values that metrics sum, by name. Absent rows may hold anything."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, Spread, explain
from poprisk._inputs.options import real_number
from poprisk._inputs.precision import FLOAT64, result_dtype
from poprisk._thresholds.costs import Costs, as_costs
from poprisk._types import Array

CELLS = ("tn", "fp", "fn", "tp")


def _constant(truth: bytes, batch: Batch) -> Array:
    """One boolean for every row, at a fifth of the cost of `np.broadcast_to`."""
    return np.ndarray(math.prod(batch.shape), bool, truth, strides=(0,))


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
        return _constant(b"\1", self.batch)

    def _losses(self, kernel: Callable[..., _core.Totals], *rest: Any, wide: bool = False) -> Array:
        batch = self.batch._replace(wide=True) if wide else self.batch
        losses = np.empty(batch.shape, FLOAT64 if wide else result_dtype(batch.values))
        self._raise_for(kernel(batch, losses, *rest))
        return losses.reshape(-1)

    def _raise_for(self, totals: _core.Totals) -> None:
        if totals[0]:
            raise explain(self.batch, totals[0], self.spread, binary=self.width <= 2)


class ClassColumns(Columns):
    outcome: Any
    fractional: Any

    def _forecast_columns(self, *more: str) -> tuple[str, ...]:
        """Those of a report that bare scores lack, whose rows are checked here instead."""
        if self.batch.kind == "scores":
            self.check(hard=True)
            return ()
        return "cross_entropy", "brier_score", "forecast", "fractional", *more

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
    def top_fractional(self) -> Array:
        """`y (1 - y)` of the outcome that is ranked."""
        outcome = self.outcome
        return self._no_fractions if outcome.dtype == bool else outcome * (1 - outcome)

    @property
    def _no_fractions(self) -> Array:
        return _constant(b"\0", self.batch)
