"""What each action costs under each truth, and the action that costs least."""

import math
import sys
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, explain, one_of, unlabelled_batch
from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.decisions import checked_scores, threshold_for
from poprisk._inputs.options import real_number
from poprisk._inputs.precision import FLOAT64, widened
from poprisk._results import Result, frozen
from poprisk._transforms import softmax
from poprisk._types import Array, ArrayLike

_LARGEST_COST = 1e300  # differences and sums of costs stay finite
_BLOCK_VALUES = 2**16


class Costs(Result):
    """The cost of each outcome of a decision. Costs are finite; a gain is a negative cost.

    >>> costs = pr.Costs(fp=1, fn=4)
    >>> costs.threshold, costs.decide(probs=[0.1, 0.2, 0.9])
    (0.2, array([0, 1, 1]))
    """

    matrix: Array  # the truth is in the rows, the action in the columns

    def __init__(self, *, fp: float = 1, fn: float = 1, tp: float = 0, tn: float = 0) -> None:
        cells = {"tn": tn, "fp": fp, "fn": fn, "tp": tp}
        values = [real_number(v, name, -_LARGEST_COST, _LARGEST_COST) for name, v in cells.items()]
        super().__init__(matrix=frozen(np.array(values).reshape(2, 2)))

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> Costs:
        """Costs with one row per true class and one column per action.

        >>> pr.Costs.from_matrix([[0, 1, 0.2], [1, 0, 0.2]]).decide(probs=[0.1, 0.5, 0.9])
        array([0, 2, 1])
        """
        values = np.array(widened(as_numbers(matrix, "matrix")), FLOAT64, order="C")
        if values.ndim != 2 or min(values.shape) < 2:
            raise ValueError(
                f"matrix has shape {values.shape}; give a row per true class and a column per "
                "action, at least two of each"
            )
        if (bad := np.argwhere(~(abs(values) <= _LARGEST_COST))).size:
            row, column = bad[0]
            raise ValueError(
                f"matrix is {values[row, column]} at row {row}, column {column}: costs must be "
                "finite, so rule an action out with a large one"
            )
        costs = cls.__new__(cls)
        Result.__init__(costs, matrix=frozen(values))
        return costs

    def to_dict(self) -> dict[str, Any]:
        """Plain data, which `from_dict` reads back."""
        return {"matrix": self.matrix.tolist()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Costs:
        """The costs that `to_dict` described."""
        if not isinstance(data, Mapping) or set(data) != {"matrix"}:
            raise ValueError('costs are stored as {"matrix": rows}, as to_dict() gives them')
        return cls.from_matrix(data["matrix"])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Costs) and bool(np.array_equal(self.matrix, other.matrix))

    def __hash__(self) -> int:
        return hash((self.matrix + 0.0).tobytes())

    def __repr__(self) -> str:
        if not self.is_binary:
            rows = " ".join(np.array2string(self.matrix, separator=", ").split())
            return f"Costs.from_matrix({rows})"
        (tn, fp), (fn, tp) = self.matrix.tolist()
        return f"Costs(fp={fp:g}, fn={fn:g}, tp={tp:g}, tn={tn:g})"

    @property
    def is_binary(self) -> bool:
        """Whether there are two classes and two actions."""
        return bool(self.matrix.shape == (2, 2))

    @property
    def regrets(self) -> Array:
        """Each cost less the lowest of its row. They lead to the same decisions."""
        return np.asarray(self.matrix - self.matrix.min(1, keepdims=True))

    @cached_property
    def threshold(self) -> float:
        """The probability from which selecting is cheapest: `(fp - tn) / (fp - tn + fn - tp)`.

        It is 0 if selecting never costs more, and `inf` if it never pays.
        """
        harm, gain = self._stakes()
        return math.inf if gain < 0 else harm / (harm + gain) if harm > 0 else 0.0

    @cached_property
    def logit_threshold(self) -> float:
        """The same threshold as log-odds."""
        (harm, gain), odds = self._stakes(), self._odds()
        if min(harm, gain) > 0 and not sys.float_info.min <= odds < math.inf:
            return math.log(harm) - math.log(gain)
        return math.log(odds) if odds else -math.inf

    def likelihood_ratio_threshold(self, base_rate: float) -> float:
        """The `p(x | 1) / p(x | 0)` from which selecting is cheapest, at a base rate in (0, 1).

        >>> pr.Costs(fp=1, fn=4).likelihood_ratio_threshold(0.2)
        1.0
        """
        rate = open_rate(base_rate, "base_rate")
        return self._odds() * (1 - rate) / rate

    def threshold_on(self, kind: str) -> float:
        """The threshold on the scale of "probs" or of "logits"."""
        if kind not in ("probs", "logits"):
            raise TypeError(
                "costs give a threshold only on probs= or logits=; for bare scores pass "
                "threshold=, or tune one with sweep(y, scores).best(costs)"
            )
        return self.threshold if kind == "probs" else self.logit_threshold

    def decide(self, *, probs: ArrayLike = None, logits: ArrayLike = None, axis: int = -1) -> Any:
        """The column of the action with the lowest expected cost, for each row.

        Binary costs select from `threshold` up. Otherwise a tie goes to the lowest index.
        """
        kind, predictions = one_of(probs=probs, logits=logits)
        actions = cheapest_actions(self, unlabelled_batch(kind, predictions, None, axis))
        return actions if actions.ndim else int(actions)

    @cached_property
    def _has_threshold(self) -> bool:
        return self.is_binary and not _is_reversed(self)

    def _stakes(self) -> tuple[float, float]:
        """What selecting loses on a negative, and saves on a positive."""
        if not self.is_binary:
            raise ValueError(
                f"costs of shape {self.matrix.shape} have no single threshold; use decide()"
            )
        if _is_reversed(self):
            raise ValueError(
                "these costs make both errors cheaper than the right decisions, so no threshold "
                "is best; if they are gains, negate them"
            )
        (tn, fp), (fn, tp) = self.matrix.tolist()
        return fp - tn, fn - tp

    def _odds(self) -> float:
        harm, gain = self._stakes()
        if harm <= 0 <= gain:
            return 0.0
        return harm / gain if gain > 0 else math.inf


def _is_reversed(costs: Costs) -> bool:
    (tn, fp), (fn, tp) = costs.matrix.tolist()
    return bool(fp < tn and fn < tp)


def has_threshold(costs: Costs) -> bool:
    """Whether the cheapest rule is `probability >= threshold`."""
    return costs._has_threshold


def decides_by_threshold(costs: Costs, batch: Batch) -> bool:
    """Whether a threshold makes the cheapest decisions. None stays above a logit of `inf`."""
    if batch.axis is not None or not has_threshold(costs):
        return False
    return batch.kind != "logits" or costs.threshold <= 1


def open_rate(value: float, name: str) -> float:
    """`value` as a float strictly between 0 and 1."""
    rate = real_number(value, name)
    if not 0 < rate < 1:
        raise ValueError(f"{name} is {value!r}; it must lie strictly between 0 and 1")
    return rate


def as_costs(costs: object) -> Costs:
    if not isinstance(costs, Costs):
        raise TypeError(
            f"costs must be a Costs, not {type(costs).__name__}; "
            "use Costs(fp=, fn=) or Costs.from_matrix()"
        )
    return costs


def require_shape(costs: Costs, shape: tuple[int, ...]) -> Array:
    """The matrix of costs that must price counts of this shape."""
    matrix = as_costs(costs).matrix
    if matrix.shape != shape:
        raise ValueError(
            f"costs has shape {matrix.shape}, but these counts have {shape[0]} classes and "
            f"{shape[1]} actions; count with confusion(..., costs=costs)"
        )
    return matrix


def cheapest_actions(costs: Costs, batch: Batch) -> Array:
    """The cheapest action in each row of a batch of probs or logits; any action in absent rows."""
    classes = 2 if batch.axis is None else batch.values.shape[batch.axis]
    if len(costs.matrix) != classes:
        raise ValueError(
            f"costs has {len(costs.matrix)} true classes, but {batch.kind} has {classes}"
        )
    rows: Array
    if batch.axis is not None:
        if faults := _core.top_label(batch, None, None)[0]:
            raise explain(batch, faults)
        rows = np.moveaxis(batch.values, batch.axis, -1).reshape(-1, classes)
    elif decides_by_threshold(costs, batch):
        selected = np.empty(batch.shape, np.int64)
        cut = threshold_for(batch, costs.threshold_on(batch.kind))
        if faults := _core.select(batch, selected, cut)[0]:
            raise explain(batch, faults)
        return selected
    else:
        rows = checked_scores(batch).reshape(-1)
    regrets = costs.regrets
    # Expected regrets are sums of terms of one sign, so this bounds their rounding.
    tie = 1 + (classes + 4) * 2.0**-52
    actions = np.empty(len(rows), np.int64)
    step = max(_BLOCK_VALUES // max(regrets.shape), 64)
    with np.errstate(all="ignore"):  # absent rows may hold anything
        for start in range(0, len(rows), step):
            block = _distributions(rows[start : start + step], batch.kind)
            expected = regrets.T @ block.T
            actions[start : start + step] = (expected <= expected.min(0) * tie).argmax(0)
    return actions.reshape(batch.shape)


def _distributions(rows: Array, kind: str) -> Array:
    values = widened(rows).astype(FLOAT64)
    if values.ndim == 2:
        return values if kind == "probs" else softmax(values, out=values)
    if kind == "probs":
        return np.array([1 - values, values]).T
    return np.asarray(1 / (1 + np.exp([values, -values]))).T
