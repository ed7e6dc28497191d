"""The rows that are present, checked and flat: what summaries and resamples are made from."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs import (
    Batch,
    Spread,
    class_batch,
    explain,
    gaussian_batch,
    label_batch,
    one_of,
    regression_batch,
)
from poprisk._inputs.alignment import check_indexes
from poprisk._inputs.groups import Groups, as_clusters, as_groups, flat_rows
from poprisk._inputs.precision import BFLOAT16, FLOAT64, widened
from poprisk._inputs.weights import is_extreme
from poprisk._ranking import Ranking
from poprisk._types import Array, ArrayLike, Label
from poprisk._uncertainty.binary_columns import BinaryColumns
from poprisk._uncertainty.multiclass_columns import MulticlassColumns, by_row
from poprisk._uncertainty.regression_columns import RegressionColumns
from poprisk._uncertainty.steps import ranking_of_rows

MAX_GROUPS = 10_000
KINDS = ("scores", "probs", "logits", "predicted", "mean")
SPREADS = ("var", "std", "log_var")
_DTYPE_NAMES = {code: np.dtype(code).name for code in "?bBhHiIlLqQefd"}
_READERS: dict[str, Any] = {
    "binary": BinaryColumns,
    "multiclass": MulticlassColumns,
    "regression": RegressionColumns,
}


class Task(NamedTuple):
    """What was predicted, and which columns are summed. Summaries of one task add."""

    problem: str  # "binary", "multiclass" or "regression"
    kind: str  # of the predictions
    width: int  # the number of classes
    threshold: float | None
    columns: tuple[str, ...]

    @property
    def ranked_kind(self) -> str:
        """The kind of what is ranked: among several classes, the top label's probability."""
        return self.kind if self.problem == "binary" else "probs"

    @property
    def split_column(self) -> str:
        """The column that holds `y (1 - y)` of the outcome that is ranked."""
        return "fractional" if self.problem == "binary" else "top_fractional"


@dataclass(frozen=True, eq=False)
class Rows:
    """A unit is a cluster, or a row where there are no clusters."""

    task: Task
    count: int
    arrays: dict[str, Array]  # the task's columns, and whatever else is known of each row
    weights: Array | None = None
    clusters: Array | None = None  # int32, numbered by first appearance
    groups: Groups | None = None
    dtype: str = "float64"  # of the scores
    class_names: list[Any] | None = None
    prices: Array | None = None  # the matrix of costs
    batch: Batch | None = None  # where they were read from
    positions: Array | None = None  # there, unless they are all of its rows
    weight_unit: float = 1.0  # what the given weights were divided by

    @property
    def scores(self) -> Array | None:
        return self.arrays.get("scores")

    @property
    def outcomes(self) -> Array | None:
        return self.arrays.get("outcomes")

    @cached_property
    def units(self) -> int:
        return self.count if self.clusters is None else int(self.clusters.max(initial=-1)) + 1

    @cached_property
    def ranking(self) -> Ranking:
        """The ranking with its row order."""
        return ranking_of_rows(self.arrays["scores"], self.arrays["outcomes"], self.weights, True)

    def by_unit(self, values: Array) -> Array:
        """The sum of weight times value in each unit."""
        if self.clusters is not None:
            return _core.unit_sums(values, self.weights, self.clusters, self.units)
        return values.astype(FLOAT64, copy=False) if self.weights is None else values * self.weights

    def given_values(self) -> Array:
        """The predictions in their own type: one value, or one row of classes, for each row."""
        batch = self.batch
        assert batch is not None
        values = (
            batch.values.reshape(-1) if batch.axis is None else by_row(batch.values, batch.axis)
        )
        return values if self.positions is None else values[self.positions]

    def class_scores(self) -> Array:
        return widened(self.given_values())

    def take(self, positions: Array) -> Rows:
        """Some of the rows, in the order given."""
        weights, clusters, groups = self.weights, self.clusters, self.groups
        taken = {id(array): array for array in self.arrays.values()}
        taken = {key: array[positions] for key, array in taken.items()}
        return replace(
            self,
            count=len(positions),
            arrays={name: taken[id(array)] for name, array in self.arrays.items()},
            weights=None if weights is None else weights[positions],
            clusters=None if clusters is None else renumbered(clusters[positions]),
            groups=None if groups is None else groups._replace(codes=groups.codes[positions]),
            positions=positions if self.positions is None else self.positions[positions],
        )


def read_batch(
    y: ArrayLike,
    predictions: Mapping[str, ArrayLike],
    *,
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
    elementwise: bool = False,
) -> tuple[Batch, Spread | None]:
    """Pair the truth with the one kind of predictions that is not None."""
    kind, values = one_of(**{kind: predictions[kind] for kind in KINDS if kind in predictions})
    var, std, log_var = map(predictions.get, SPREADS)
    has_spread = not var is std is log_var is None
    if kind == "mean":
        if not (classes is pos_label is ignore_index is None):
            raise TypeError("classes=, pos_label= and ignore_index= are for labels, not for mean=")
        if not has_spread:
            return regression_batch(y, values, weights), None
        return gaussian_batch(y, values, var, std, log_var, weights)
    if has_spread:
        raise TypeError(f"var=, std= and log_var= go with mean=, not with {kind}=")
    labelling = weights, classes, pos_label, ignore_index
    if kind != "predicted":
        return class_batch(y, kind, values, *labelling, axis, elementwise), None
    if pos_label is not None:
        return label_batch(y, values, *labelling, binary=True), None
    with suppress(ValueError):
        batch = label_batch(y, values, *labelling, binary=True)
        if not _core.binary_confusion(batch, None, 0.0)[0]:
            return batch._replace(positive=1.0 if batch.positive is None else batch.positive), None
    return label_batch(y, values, *labelling, binary=False), None


def problem_of(batch: Batch) -> str:
    if batch.kind == "mean":
        return "regression"
    many = batch.positive is None if batch.kind == "predicted" else batch.axis is not None
    return "multiclass" if many else "binary"


def rows_of(
    batch: Batch,
    spread: Spread | None = None,
    *,
    groups: Groups | None = None,
    clusters: Array | None = None,
    columns: tuple[str, ...] | None = None,
    hard: bool = False,
    **options: Any,
) -> Rows:
    """Check a batch and read `columns` from it: by default, those of a report."""
    weights, present = presence(batch)
    marked = batch._replace(weights=None if present is None else present.reshape(batch.shape))
    problem = problem_of(batch)
    reader = _READERS[problem](marked, spread, options)
    with np.errstate(all="ignore"):
        if columns is None:
            columns = reader.reported()
        else:
            reader.check(hard)
            columns = tuple(dict.fromkeys((*columns, "weight", *("outcome",) * bool(reader.width))))
        arrays = {name: reader.column(name) for name in columns} | reader.kept()
    rows = Rows(
        Task(problem, batch.kind, reader.width, reader.threshold, columns),
        math.prod(batch.shape),
        arrays,
        weights,
        renumbered(clusters) if clusters is not None and present is None else clusters,
        groups,
        "bfloat16" if reader.dtype == BFLOAT16 else _DTYPE_NAMES[reader.dtype.char],
        batch.classes,
        None if reader.costs is None else reader.costs.matrix,
        batch,
    )
    return rows if present is None else rows.take(np.flatnonzero(present))


def read_rows(
    y: ArrayLike,
    predictions: Mapping[str, ArrayLike],
    *,
    weights: ArrayLike = None,
    clusters: ArrayLike = None,
    groups: ArrayLike = None,
    threshold: float | None = None,
    costs: Any = None,
    **labelling: Any,
) -> Rows:
    """The rows of a report, from a user's arguments."""
    batch, spread = read_batch(y, predictions, weights=weights, **labelling)
    if groups is not None or clusters is not None:
        check_indexes(y=y, **predictions, weights=weights, groups=groups, clusters=clusters)
    return rows_of(
        batch,
        spread,
        groups=None if groups is None else as_groups(groups, batch.shape),
        clusters=cluster_codes(clusters, batch),
        threshold=threshold,
        costs=costs,
    )


def cluster_codes(clusters: ArrayLike, batch: Batch) -> Array | None:
    if clusters is None:
        return None
    present = presence(batch)[1]
    marks = None if present is None else present.reshape(batch.shape)
    return as_clusters(clusters, batch.shape, marks)[0]


def with_moderate_weights(rows: Rows) -> Rows:
    """The rows, with weights rescaled exactly if their squares would leave float64."""
    if rows.weights is None or not rows.count or not is_extreme(top := rows.weights.max()):
        return rows
    unit = math.ldexp(0.5, math.frexp(top)[1])
    return replace(rows, weights=rows.weights / unit, weight_unit=unit * rows.weight_unit)


def split_rows(rows: Rows) -> dict[Any, Rows]:
    """The rows of each group that has any."""
    if rows.groups is None:
        return {}
    codes, keys, _ = rows.groups
    sizes = np.bincount(codes, minlength=len(keys))
    if (found := np.count_nonzero(sizes)) > MAX_GROUPS:
        raise ValueError(
            f"groups has {found:,} distinct values, but a report takes at most {MAX_GROUPS:,}; "
            "bin them first, or pass clusters= if they name rows that move together"
        )
    # NumPy's stable sort of 16-bit integers is a radix sort.
    order = np.argsort(codes.astype(np.uint16) if len(keys) < 2**16 else codes, kind="stable")
    whole, ends = replace(rows, groups=None), sizes.cumsum()
    return {
        keys[code]: whole.take(order[ends[code] - sizes[code] : ends[code]])
        for code in np.flatnonzero(sizes)
    }


def presence(batch: Batch) -> tuple[Array | None, Array | None]:
    """The checked weights, and which rows are present unless all are."""
    weights = present = None
    if batch.ignore is not None:
        assert batch.truth is not None
        present = widened(batch.truth).reshape(-1) != np.float64(batch.ignore)
    if batch.weights is not None:
        weights = flat_rows(widened(batch.weights), batch.shape).astype(FLOAT64, copy=False)
        if present is not None:
            weights = np.where(present, weights, 0.0)
        least = weights.min()
        if not (least >= 0 and weights.max() < math.inf):
            valid = (weights >= 0) & (weights < math.inf)
            raise explain(batch, {"weights": int(valid.argmin())})
        present = None if least else weights != 0
    return weights, None if present is None or present.all() else present


def renumbered(codes: Array) -> Array:
    """Contiguous int32 codes that count up from 0 as they first appear."""
    if not codes.size or (
        codes[0] == 0 and np.diff(np.maximum.accumulate(codes)).max(initial=0) < 2
    ):
        return np.ascontiguousarray(codes, np.int32)
    return _core.number_values(np.ascontiguousarray(codes))[0]
