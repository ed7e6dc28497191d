"""Decisions counted against the truth."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.labels import as_classes
from poprisk._inputs.options import check_choice
from poprisk._inputs.precision import widened
from poprisk._names import ON_AXIS, shown_apart
from poprisk._results import Result, frozen
from poprisk._thresholds.averages import class_average
from poprisk._thresholds.costs import Costs
from poprisk._thresholds.rates import RATES, Rates, matrix_risk, net_benefit_rate, rate_named
from poprisk._thresholds.tally import Pairs, check_matrix_size, matrix_margins, pair_margins
from poprisk._types import Array, ArrayLike
from poprisk._undefined import undefined

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Drawn:
    """Counts with a matrix."""

    def plot(self: Any, ax: Axes | None = None) -> Axes:
        """Draw the matrix, shaded by each cell's share of its true class."""
        from poprisk._plots.confusion import draw_matrix

        classes = getattr(self, "classes", ["negative", "positive"])
        actions = (
            list(map(str, range(self.matrix.shape[1]))) if isinstance(self, ActionCounts) else None
        )
        return draw_matrix(ax, self.matrix, shown_apart(classes, ON_AXIS), actions)


class Confusion(Rates, _Drawn):
    """Binary counts and their rates. Counts are ints, or floats under weights.

    >>> pr.Confusion(tp=3, fp=1, fn=2, tn=4).precision
    0.75
    """

    _fields = ("tp", "fp", "fn", "tn", "threshold")
    threshold: float | None
    kind: str | None  # of the predictions, and so the scale of the threshold

    def __init__(
        self,
        *,
        tp: float,
        fp: float,
        fn: float,
        tn: float,
        threshold: float | None = None,
        kind: str | None = None,
    ) -> None:
        try:
            valid = bool(tp >= 0 and fp >= 0 and fn >= 0 and tn >= 0)
        except TypeError, ValueError:
            raise TypeError(f"counts must be numbers, but are {tp, fp, fn, tn}") from None
        if not valid:
            raise ValueError(f"counts must not be negative or NaN, but are {tp, fp, fn, tn}")
        self.__dict__.update(tp=tp, fp=fp, fn=fn, tn=tn, threshold=threshold, kind=kind)

    @staticmethod
    def from_matrix(matrix: ArrayLike, classes: ArrayLike = None) -> Any:
        """The counts of a matrix with the truth in its rows.

        Two by two gives a `Confusion`, a larger square a `MulticlassConfusion`, and any other
        shape `ActionCounts`.
        """
        given = widened(as_numbers(matrix, "matrix"))
        cells = given.astype(np.float64 if given.dtype.kind == "f" else np.int64)
        if cells.ndim != 2 or not cells.size or not ((cells >= 0) & (cells < np.inf)).all():
            raise ValueError("matrix must have two axes, and finite counts that are not negative")
        names = list(range(len(cells))) if classes is None else as_classes(classes)
        if len(names) != len(cells):
            raise ValueError(f"classes names {len(names)} labels, but matrix has {len(cells)} rows")
        return counts_of(cells, names)

    @property
    def matrix(self) -> Array:
        """`[[tn, fp], [fn, tp]]`: the truth is in the rows."""
        return np.array([[self.tn, self.fp], [self.fn, self.tp]])

    @property
    def net_benefit(self) -> Any:
        """`(tp - fp * t / (1 - t)) / total`, where `t` is the threshold as a probability."""
        return net_benefit_rate(self.threshold, self.kind).of(self)


class ActionCounts(Result, _Drawn):
    """Rows by true class and action, where the actions are not the classes."""

    _fields = ("classes", "matrix")
    classes: list[Any]
    matrix: Array

    def risk(self, costs: Costs) -> float:
        """The mean cost of a row."""
        return matrix_risk(self.matrix, costs)


class MulticlassConfusion(Rates, _Drawn):
    """Counts and rates of each class against the rest, as arrays in the order of `classes`.

    `accuracy`, `balanced_accuracy`, `mcc` and `risk` are those of the whole problem.
    """

    _fields = ("classes", "tp", "fp", "fn", "tn")
    classes: list[Any]
    _pairs: Pairs  # kept in place of a large matrix

    @cached_property
    def matrix(self) -> Array:
        """The counts, with the truth in the rows and the decision in the columns."""
        size = len(self.classes)
        check_matrix_size(size)
        truth, decisions, weights = self._pairs
        cells = np.bincount(truth * size + decisions, weights, size**2).reshape(size, size)
        # Without any row, bincount gives integers even for weights.
        return frozen(cells if weights is None else cells.astype(np.float64, copy=False))

    @cached_property
    def _margins(self) -> tuple[Array, ...]:
        sparse = "_pairs" in self.__dict__
        margins = (
            pair_margins(self._pairs, len(self.classes)) if sparse else matrix_margins(self.matrix)
        )
        return tuple(map(frozen, margins))

    @cached_property
    def tp(self) -> Array:
        return self._margins[0]

    @cached_property
    def fp(self) -> Array:
        return self._margins[1]

    @cached_property
    def fn(self) -> Array:
        return self._margins[2]

    @cached_property
    def tn(self) -> Array:
        # The other classes are added up, since the total less a large class would lose them.
        support = self.positives
        others = np.zeros_like(support)
        others[1:] = support[:-1].cumsum()
        others[:-1] += support[:0:-1].cumsum()[::-1]
        return frozen(np.maximum(others - self.fp, 0))

    @property
    def total(self) -> Any:
        return self.positives.sum().item()

    @property
    def accuracy(self) -> Any:
        """The share of rows whose class is predicted."""
        return RATES["accuracy"].of(
            Rates(tp=self.tp.sum().item(), fn=self.fn.sum().item(), fp=0, tn=0)
        )

    @property
    def balanced_accuracy(self) -> Any:
        """The mean recall of the classes that occur in the truth."""
        recalls = self.tpr[self.positives > 0]
        return float(recalls.mean()) if recalls.size else undefined("recall", "no row is present")

    @property
    def mcc(self) -> Any:
        """The correlation of the one-hot truth with the one-hot decision."""
        tp, fp, fn, tn = (c / (self.total or 1) for c in (self.tp, self.fp, self.fn, self.tn))
        spread = ((tp + fn) @ (fp + tn)) ** 0.5 * ((tp + fp) @ (fn + tn)) ** 0.5
        if min(np.count_nonzero(tp + fn), np.count_nonzero(tp + fp)) < 2 or not spread:
            return undefined(RATES["mcc"].title, RATES["mcc"].undefined_when)
        return float(np.clip((tp @ tn - fp @ fn) / spread, -1, 1))

    def risk(self, costs: Costs) -> float:
        """The mean cost of a row."""
        return matrix_risk(self.matrix, costs)

    def average(self, rate: str, how: str = "macro", *, beta: float | None = None) -> float:
        """A rate over classes: their "macro" mean, one "weighted" by truth, or pooled ("micro").

        A class that is neither true nor predicted in any row takes no part.

        >>> pr.confusion([0, 1, 2, 2], [0, 1, 1, 2]).average("recall", "micro")
        0.75
        """
        check_choice(how, "how", ("macro", "weighted", "micro"))
        chosen = rate_named(rate, beta)
        seen = np.flatnonzero(self.positives + self.fp)
        cells = {name: getattr(self, name)[seen] for name in ("tp", "fp", "fn", "tn")}
        if how == "micro":
            return float(chosen.of(Rates(**{n: c.sum().item() for n, c in cells.items()})))
        return class_average(
            chosen(**cells),
            self.positives[seen] if how == "weighted" else None,
            chosen.title,
            chosen.undefined_when,
            lambda position: f"class {self.classes[seen[position]]!r}",
        )


def counts_of(matrix: Array, classes: list[Any]) -> Confusion | MulticlassConfusion | ActionCounts:
    """The result that takes over a valid matrix of int64 or float64."""
    if matrix.shape == (2, 2):
        (tn, fp), (fn, tp) = matrix.tolist()
        return Confusion(tp=tp, fp=fp, fn=fn, tn=tn)
    if len(matrix) != matrix.shape[1]:
        return ActionCounts(classes=classes, matrix=frozen(matrix))
    return MulticlassConfusion(classes=classes, matrix=frozen(matrix))
