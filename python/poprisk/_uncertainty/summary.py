"""All that a report needs of its rows: sums, which add, and steps, which merge.

The sums are one flat array: the numbers of rows and of units; each column's weighted sum; the sums
over units of their pairwise products; and a tail that depends on the problem.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from poprisk import _core
from poprisk._calibration.gaussian import gaussian_sums
from poprisk._inputs import gaussian_batch
from poprisk._types import Array
from poprisk._uncertainty.rows import Rows, Task
from poprisk._uncertainty.steps import Ranked, Steps, steps_from, steps_of

MAX_MATRIX_WIDTH = 100
# Below this many rows, clusters, positives or negatives, intervals often cover too seldom.
FEW = 30


@dataclass(frozen=True, eq=False)
class Summary:
    task: Task
    sums: Array
    steps: Steps | None = None
    clustered: bool = False
    class_names: list[Any] | None = None
    dtype: str = "float64"  # of the scores
    bounds: Mapping[str, tuple[float, float]] | None = None  # of metrics that are not exact
    notes: tuple[str, ...] = ()
    omit: tuple[str, ...] = ()
    rows: Rows | None = None  # where they are still at hand

    @property
    def count(self) -> int:
        return int(self.sums[0])

    @property
    def units(self) -> int:
        return int(self.sums[1])

    @cached_property
    def totals(self) -> dict[str, float]:
        """The weighted sum of each column."""
        names = self.task.columns
        return dict(zip(names, self.sums[2 : 2 + len(names)].tolist(), strict=True))

    @cached_property
    def products(self) -> dict[str, dict[str, float]]:
        """The sum over units of the product of their sums of two columns."""
        names = self.task.columns
        matrix = self.sums[2 + len(names) : _tail_start(self.task)].reshape(len(names), -1)
        return {
            name: dict(zip(names, row, strict=True))
            for name, row in zip(names, matrix.tolist(), strict=True)
        }

    @property
    def tail(self) -> Array:
        return self.sums[_tail_start(self.task) :]

    @property
    def class_counts(self) -> Array:
        """The weight of each class in the truth, among the decisions, and in both."""
        return self.tail[: 3 * self.task.width].reshape(3, -1)

    @property
    def matrix(self) -> Array | None:
        width = self.task.width
        if width > MAX_MATRIX_WIDTH:
            return None
        return self.tail[3 * width : (3 + width) * width].reshape(width, width)

    @property
    def action_costs(self) -> Array:
        """What each action would cost if every row got it."""
        width = self.task.width
        if self.task.problem == "binary":
            return self.tail
        return self.tail[(3 + (width if width <= MAX_MATRIX_WIDTH else 0)) * width :]

    @property
    def is_fractional(self) -> bool:
        """Whether some outcome is no hard label."""
        return self.totals.get("fractional", 0) > 0

    @cached_property
    def ranked(self) -> Ranked:
        assert self.steps is not None
        split = 0.0
        if total := self.totals.get(self.task.split_column):
            split = total / self.totals["weight"]
        return Ranked(self.steps, self.task.ranked_kind, self.dtype, split)

    def variance_of(self, factors: Mapping[str, float]) -> float:
        """The sum over units of a squared combination of columns; 0 if it is only rounding."""
        products = self.products
        terms = [a * products[i][j] * b for i, a in factors.items() for j, b in factors.items()]
        total = sum(terms)
        return 0.0 if total < 1e-14 * sum(map(abs, terms)) else total

    def effective(self, names: Iterable[str], less: Iterable[str] = ()) -> float:
        """How many equal units would carry as much of a sum of columns as these do (Kish)."""
        factors = dict.fromkeys(names, 1.0) | dict.fromkeys(less, -1.0)
        total = sum(factor * self.totals[name] for name, factor in factors.items())
        squares = self.variance_of(factors)
        return total * total / squares if squares else 0.0

    @cached_property
    def effective_units(self) -> float:
        return self.effective(["weight"])

    @cached_property
    def effective_classes(self) -> tuple[float, float]:
        """The effective number of units with positives, and of those with negatives."""
        return self.effective(["outcome"]), self.effective(["weight"], less=["outcome"])

    @cached_property
    def caution(self) -> str | None:
        """Why intervals from these rows may be too narrow."""
        counts = {"cluster" if self.clustered else "row": self.effective_units}
        if self.task.problem == "binary":
            suffix = " cluster" if self.clustered else " row"
            sides = "positive" + suffix, "negative" + suffix
            counts |= zip(sides, self.effective_classes, strict=True)
        noun = min(counts, key=counts.__getitem__)
        if not math.isfinite(counts[noun]) or (count := round(counts[noun])) >= FEW:
            return None
        exact = not self.clustered and self.totals["weight"] == self.count
        return (
            f"with {'only' if exact else 'in effect only'} {count} {noun}{'s' * (count != 1)}, "
            "the interval may be too narrow"
        )


def summarize(rows: Rows, *, ranked: bool = True, ordered: bool = False) -> Summary:
    """Sum the rows, and sort them if they are to be `ranked`."""
    scores, outcomes, steps = rows.scores, rows.outcomes, None
    if ranked and scores is not None and outcomes is not None:
        if ordered or rows.clusters is not None:
            steps = steps_from(rows.ranking, outcomes, rows.weights)
        else:
            steps = steps_of(scores, outcomes, rows.weights)
    clustered, notes = rows.clusters is not None, []
    if rows.weight_unit != 1:
        notes.append(f"The weights are extreme, so counts are in units of {rows.weight_unit:g}.")
    known = sums_of(rows), steps, clustered, rows.class_names, rows.dtype
    return Summary(rows.task, *known, notes=tuple(notes), rows=rows)


def sums_of(rows: Rows) -> Array:
    columns = [rows.arrays[name] for name in rows.task.columns]
    if not rows.count:
        moments = np.zeros(_tail_start(rows.task) - 2)
    elif rows.clusters is None:
        moments = _core.moments(columns, rows.weights)
    else:
        moments = _core.moments([rows.by_unit(column) for column in columns], None)
    totals = dict(zip(rows.task.columns, moments.tolist(), strict=False))
    return np.concatenate([(rows.count, rows.units), moments, *_tail(rows, totals)])


def add_sums(task: Task, first: Array, second: Array) -> Array:
    """The sums of two sets of rows together."""
    with np.errstate(invalid="ignore", over="ignore"):
        total = first + second
    if task.problem == "regression":
        weight, tail = 2 + task.columns.index("weight"), _tail_start(task)
        if first[weight] and second[weight]:
            share, gap = second[weight] / total[weight], second[tail] - first[tail]
            total[tail] = first[tail] + share * gap
            total[tail + 1] += first[weight] * share * gap * gap
    return np.asarray(total)


def _tail_start(task: Task) -> int:
    return 2 + len(task.columns) * (1 + len(task.columns))


def _tail(rows: Rows, totals: dict[str, float]) -> list[Array]:
    if rows.task.problem == "regression":
        return _regression_tail(rows, totals["weight"])
    parts: list[Array] = []
    if rows.task.kind == "predicted" or not rows.task.width:
        return []
    if rows.task.problem == "binary":
        support = np.array([totals["weight"] - totals["outcome"], totals["outcome"]])
    else:
        parts = _class_counts(rows)
        support = parts[0]
    if rows.prices is not None and "risk" in totals:
        parts.append((support[:, None] * rows.prices).sum(0))
    return parts


def _class_counts(rows: Rows) -> list[Array]:
    labels, decisions = rows.arrays["labels"], rows.arrays["decisions"]
    width, weights = rows.task.width, rows.weights
    if width <= MAX_MATRIX_WIDTH:
        cells = np.bincount(labels * width + decisions, weights, width**2)
        matrix = cells.reshape(width, width)
        parts = [matrix.sum(1), matrix.sum(0), matrix.diagonal(), cells]
    else:
        right = labels == decisions
        parts = [
            np.bincount(labels, weights, width),
            np.bincount(decisions, weights, width),
            np.bincount(labels, right if weights is None else right * weights, width),
        ]
    if (shares := rows.arrays.get("distributions")) is not None:
        each = rows.arrays["weight"] if weights is None else weights
        parts[0] = np.einsum("i,ij->j", each, shares, dtype=float)
    return parts


def _regression_tail(rows: Rows, weight: float) -> list[Array]:
    """The mean of y, the sum of its squared deviations, and the sums of Gaussian calibration."""
    y, weights = rows.arrays["y"], rows.weights
    centre = spread = 0.0
    if rows.count:
        with np.errstate(over="ignore", invalid="ignore"):
            # Starting from one of the outcomes gives constant ones a spread of exactly 0.
            offsets = y - np.float64(y[0])
            shift = _core.moments([offsets], weights)[0] / weight
            centre = y[0] + shift
            spread = _core.moments([(offsets - shift) ** 2], weights)[0]
    parts = [np.array([centre, spread])]
    if "z_square" in rows.task.columns:
        given = y, rows.arrays["mean"], None, rows.arrays["std"], None, weights
        if not rows.count:
            given = np.zeros(1), np.zeros(1), None, np.ones(1), None, np.zeros(1)
        parts.append(gaussian_sums(*gaussian_batch(*given)).ravel())
    return parts
