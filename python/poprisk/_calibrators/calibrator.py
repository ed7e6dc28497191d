"""A fitted calibrator."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from poprisk._calibrators import stored
from poprisk._calibrators.columns import check_predictions, class_columns
from poprisk._calibrators.maps import Parameters, apply_map, inside_unit_interval
from poprisk._calibrators.rows import split_rows
from poprisk._inputs import Batch, one_of, unlabelled_batch
from poprisk._inputs.alignment import check_indexes
from poprisk._inputs.arrays import as_numbers, row_text
from poprisk._inputs.groups import as_groups, named_columns
from poprisk._inputs.labels import listing
from poprisk._inputs.precision import FLOAT64, result_dtype, widened
from poprisk._names import parts_of, shown_apart
from poprisk._results import Result, brief
from poprisk._transforms import sigmoid, softmax
from poprisk._types import Array, ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Calibrator(Result):
    """A map from predictions to calibrated probabilities, from `fit_calibrator` or `from_dict`.

    `classes` is how many there are, and `groups` holds the keys of the groups, if any.
    """

    method: str
    classes: int
    positive_column: int
    group_columns: tuple[Any, ...] | None
    groups: tuple[Any, ...] | None
    maps: tuple[tuple[Parameters, ...], ...]

    @property
    def parameters(self) -> Any:
        """A dict by name, or a list of those if each class has a map; by group, if grouped."""
        each = [group[0] if len(group) == 1 else list(group) for group in copy.deepcopy(self.maps)]
        return self._by_group(each)

    @property
    def temperature(self) -> Any:
        """The fitted temperature; a dict of them by group, if there are groups."""
        if self.method != "temperature":
            raise AttributeError(f"a {self.method} calibrator has no temperature; see .parameters")
        return self._by_group([group[0]["temperature"] for group in self.maps])

    def apply(
        self,
        *,
        probs: ArrayLike = None,
        logits: ArrayLike = None,
        groups: ArrayLike = None,
        axis: int | None = -1,
    ) -> Array:
        """Calibrated probabilities, in the shape of the predictions.

        Either kind may be given, whichever was fitted. With `axis=None` there is no class axis,
        and each value is a binary prediction.
        """
        kind, predictions = one_of(probs=probs, logits=logits)
        check_indexes(**{kind: predictions, "groups": groups})
        batch, shape = self._batch(kind, predictions, axis)
        check_predictions(batch)
        if self.groups is None:
            if groups is not None:
                raise TypeError("this calibrator was fitted without groups, so leave groups= out")
            result = self._calibrate(self.maps[0], batch)
        else:
            width = 1 if batch.axis is None and batch.columns is None else self.classes
            result = np.empty((math.prod(batch.shape), width), result_dtype(batch.values))
            for maps, rows, part in self._split(groups, batch):
                result[rows] = self._calibrate(maps, part)
        class_axis = batch.axis if batch.columns is None else batch.columns[0]
        if class_axis is None:
            return result.reshape(shape)
        return np.moveaxis(result.reshape(*batch.shape, -1), -1, class_axis)

    def to_dict(self) -> dict[str, Any]:
        """The stored form: versioned, and made only of what `json.dumps` takes."""
        return {
            "format": stored.FORMAT,
            "version": stored.VERSION,
            "method": self.method,
            "classes": self.classes,
            "positive_column": self.positive_column,
            "group_columns": stored.plain_key(self.group_columns),
            "groups": stored.plain_key(self.groups),
            "maps": [list(group) for group in copy.deepcopy(self.maps)],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Calibrator:
        """The calibrator that `to_dict` stored. Damaged input raises, and says what is wrong."""
        return cls(**stored.read(data))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each map: per group and, before rows are scaled to sum to 1, per class."""
        from poprisk._plots.recalibration import draw_maps

        logits = np.linspace(-8, 8, 801)
        maps = [one for group in self.maps for one in group]

        def curve(index: int) -> Array:
            mapped = apply_map(self.method, maps[index], logits, "logits")
            return mapped if self.method == "isotonic" else sigmoid(mapped)

        classes = [(f"class {k}",) for k in range(self.classes)] if len(self.maps[0]) > 1 else [()]
        groups = map(parts_of, self.groups or [()])
        names = shown_apart(group + one for group in groups for one in classes)
        return draw_maps(ax, sigmoid(logits), curve, names, "Calibrated probability")

    def __repr__(self) -> str:
        details: dict[str, object] = {"method": self.method, "classes": self.classes}
        if self.groups is not None:
            details["groups"] = len(self.groups)
        elif len(self.maps[0]) == 1:
            one = self.maps[0][0]
            details |= {"knots": len(one["knots"])} if self.method == "isotonic" else one
        return f"Calibrator({', '.join(f'{k}={brief(value)}' for k, value in details.items())})"

    def _by_group(self, values: list[Any]) -> Any:
        return values[0] if self.groups is None else dict(zip(self.groups, values, strict=True))

    def _batch(
        self, kind: str, predictions: ArrayLike, axis: int | None
    ) -> tuple[Batch, tuple[int, ...]]:
        """The predictions as a batch of as many classes as were fitted, and their own shape."""
        values = as_numbers(predictions, kind)
        if axis is None:
            batch = unlabelled_batch(kind, values[..., None])
        elif values.ndim == 1 and self.classes > 2 and len(values) == self.classes:
            batch = unlabelled_batch(kind, values[None])
            batch = batch._replace(values=values, axis=0, shape=())
        else:
            batch = unlabelled_batch(kind, values, axis=axis)
        classes = 2 if batch.axis is None else values.shape[batch.axis]
        if classes != self.classes:
            raise ValueError(
                f"{kind} has shape {values.shape}, which is {classes} classes, but the calibrator "
                f"was fitted on {self.classes}; name the class axis with axis=, or pass axis=None "
                "if each value is a binary prediction"
            )
        if batch.columns is not None and batch.complement is not None and not self.positive_column:
            batch = batch._replace(values=batch.complement, complement=batch.values)
        return batch, values.shape

    def _split(
        self, groups: ArrayLike, batch: Batch
    ) -> list[tuple[tuple[Parameters, ...], Array, Batch]]:
        """The maps of each group that occurs, with the positions of its rows and those rows."""
        if groups is None:
            raise TypeError("this calibrator was fitted per group, so pass groups=")
        if self.group_columns and (table := named_columns(groups)) is not None:
            if absent := [name for name in self.group_columns if name not in table]:
                raise ValueError(f"groups lacks the fitted column {absent[0]!r}")
            groups = {name: table[name] for name in self.group_columns}
        codes, keys, _ = as_groups(groups, batch.shape)
        fitted = dict(zip(self.groups or (), self.maps, strict=True))
        parts = list(zip(keys, split_rows(batch, codes, len(keys)), strict=True))
        if unseen := [(int(rows[0]), key) for key, (rows, _) in parts if key not in fitted]:
            row, key = min(unseen)
            raise ValueError(
                f"groups is {key!r} at {row_text(row, batch.shape)}, which is not a fitted group "
                f"({listing(list(fitted))}); use a calibrator fitted without groups for such rows"
            )
        return [(fitted[key], *part) for key, part in parts]

    def _calibrate(self, maps: tuple[Parameters, ...], batch: Batch) -> Array:
        """Probabilities as (rows, columns)."""
        dtype = result_dtype(batch.values)
        if self.method == "temperature" and batch.axis is not None:
            values = np.moveaxis(batch.values, batch.axis, -1)
            if batch.kind == "probs":
                with np.errstate(divide="ignore"):
                    values = np.log(widened(values), dtype=dtype)
            return softmax(values, temperature=maps[0]["temperature"]).reshape(-1, self.classes)

        columns = class_columns(batch).T
        # Columns that are still to be complemented or scaled are rounded only after that.
        each = dtype if batch.axis is None and batch.columns is None else FLOAT64
        mapped = [
            apply_map(self.method, maps[k], x, batch.kind, each) for k, x in enumerate(columns)
        ]
        if batch.columns is not None:
            other = 1 - mapped[0] if self.method == "isotonic" else -mapped[0]
            mapped.insert(1 - self.positive_column, other)
        result = mapped[0][:, None] if len(mapped) == 1 else np.column_stack(mapped)
        if self.method == "isotonic":
            if batch.axis is not None:
                result /= result.sum(axis=1, keepdims=True)
            return inside_unit_interval(result.astype(dtype, copy=False))
        # In logs, a row whose every class has a tiny probability still sums to 1.
        result = sigmoid(result) if batch.axis is None else softmax(-np.logaddexp(0, -result))
        return result.astype(dtype, copy=False)
