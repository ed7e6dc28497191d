"""A loss that the user wrote, and the search for its best prediction."""

from collections.abc import Callable
from typing import Any

import numpy as np

from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.containers import as_array
from poprisk._inputs.options import real_number
from poprisk._inputs.precision import FLOAT64, widened
from poprisk._populations.laws import ClassLaw, GaussianLaw, Law
from poprisk._populations.losses import Loss, named_loss
from poprisk._populations.predictions import one_each
from poprisk._populations.search import minimise
from poprisk._thresholds.costs import Costs
from poprisk._types import Array, ArrayLike

type LossLike = str | Costs | Callable[[Any, Any], Any]


def losses_of(function: Callable[[Any, Any], Any], y: Array, prediction: Any) -> Array:
    values = widened(as_numbers(function(y, prediction), "the result of loss"))
    if values.shape != y.shape[:1]:
        raise ValueError(
            f"loss returned shape {values.shape} for {len(y):,} rows; it must return one value per "
            "row, not their mean"
        )
    if (missing := np.isnan(values)).any():
        row = missing.argmax()
        raise ValueError(
            f"loss returned NaN for y = {y[row]}, prediction = {rows_of(prediction, row)}"
        )
    return np.asarray(values, FLOAT64)


def rows_of(prediction: Any, rows: Any) -> Any:
    if isinstance(prediction, tuple):
        return tuple(part[rows] for part in prediction)
    return prediction[rows]


class CustomLoss(Loss):
    """The best prediction is sought among `actions`, `between` two numbers, or among the y."""

    def __init__(
        self, function: Callable[[Any, Any], Any], actions: ArrayLike, between: Any
    ) -> None:
        self.function, self.actions, self.between = function, None, None
        if actions is not None and between is not None:
            raise TypeError("pass actions= or between=, not both")
        if actions is not None:
            self.actions = widened(as_array(actions, "actions"))
            if self.actions.ndim != 1 or not self.actions.size:
                raise ValueError("actions must be a sequence of one or more predictions")
        if between is not None:
            if np.shape(between) != (2,):
                raise ValueError("between must be a pair (low, high)")
            low = real_number(between[0], "between[0]", -1e300, 1e300)
            self.between = low, real_number(between[1], "between[1]", low, 1e300)

    def read(self, output: Any, x: Any, law: Law) -> Any:
        if isinstance(output, tuple):
            return tuple(self.read(part, x, law) for part in output)
        values = widened(as_array(output, "the result of f"))
        in_columns = values.ndim == 2 and values.shape[1] > 1
        return one_each(values, x, "f", values.shape[1] if in_columns else None)

    def mean(self, law: Law, prediction: Any) -> Array:
        def losses(at: Array, y: Array) -> Array:
            return losses_of(self.function, y, rows_of(prediction, at))

        if not isinstance(law, GaussianLaw):
            return law.expect(losses)
        # A loss may dip only where y is close to the prediction, which fixed nodes would miss.
        parts = prediction if isinstance(prediction, tuple) else (prediction,)
        return law.expect(losses, *(part for part in parts if np.asarray(part).dtype.kind in "iuf"))

    def best(self, law: Law) -> Array:
        count = len(law.probs if isinstance(law, ClassLaw) else law.mean)
        if self.actions is not None:
            return self._best_of(law, self.actions, count)
        if self.between is not None:
            low, high = (np.full(count, end) for end in self.between)
        elif isinstance(law, ClassLaw):
            return self._best_of(law, law.classes.array, count)
        else:
            low, high = law.span
        # Gaussian noise rounds every corner of a loss, so its least mean is found sooner.
        rounds = 34 if isinstance(law, GaussianLaw) and self.between is None else 60
        return minimise(lambda prediction: self.mean(law, prediction), low, high, rounds)

    def _best_of(self, law: Law, actions: Array, count: int) -> Array:
        best, least = np.zeros(count, np.intp), np.full(count, np.inf)
        for index in range(len(actions)):
            mean = self.mean(law, actions[np.full(count, index)])
            better = mean <= least if len(actions) == 2 else mean < least
            best[better], least[better] = index, mean[better]
        return np.asarray(actions[best])


def as_loss(
    loss: LossLike, output: str = "probs", actions: ArrayLike = None, between: Any = None
) -> Loss:
    if callable(loss):
        if output != "probs":
            raise TypeError("output= is for named losses; a callable gets what f returns")
        return CustomLoss(loss, actions, between)
    if actions is not None or between is not None:
        raise TypeError("actions= and between= are for a callable loss")
    return named_loss(loss, output)
