"""Labels under scikit-learn's rules: the classes are the sorted values that occur."""

import sys
from typing import Any, NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs.arrays import as_numbers, is_number, row_text
from poprisk._inputs.containers import as_array
from poprisk._inputs.factorize import dictionary_of, factorize
from poprisk._inputs.labels import listing
from poprisk._inputs.precision import widened
from poprisk._types import Array, ArrayLike


class Target(NamedTuple):
    """One label per row, as `names[codes]`; or a boolean matrix with a column per class."""

    codes: Array
    names: list[Any]
    classes: list[Any]  # the names that occur, sorted

    @property
    def is_multilabel(self) -> bool:
        return self.codes.ndim == 2

    def equals(self, label: Any) -> Array:
        """Which rows have this label."""
        if label not in self.names:
            return np.zeros(len(self.codes), bool)
        return np.asarray(self.codes == self.names.index(label))

    def positions_in(self, labels: list[Any]) -> Array:
        """Each row's position among `labels`, or -1."""
        if labels == self.names:
            return self.codes
        return positions(self.names, labels).astype(np.int32).take(self.codes)

    def indicator(self, labels: list[Any]) -> Array:
        """A boolean column for each label, contiguous in memory."""
        if self.is_multilabel:
            return self.codes
        return np.asarray(positions(labels, self.names).astype(np.int32)[:, None] == self.codes).T


def positions(labels: list[Any], among: list[Any]) -> Array:
    """The position of each label in another list, or -1."""
    index = {label: position for position, label in enumerate(among)}
    return np.array([index.get(label, -1) for label in labels], np.intp)


def as_target(source: ArrayLike, name: str, *, multilabel: bool = True) -> Target:
    """Read labels, or with `multilabel` also an indicator matrix."""
    encoded = None if type(source) is np.ndarray else dictionary_of(source)
    array = _dense(source, name) if encoded is None else encoded.codes
    if array.dtype.kind in "mM":
        raise ValueError(f"{name} holds {array.dtype}; convert labels to integers or strings")
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if not array.size or array.ndim not in ((1, 2) if multilabel else (1,)):
        raise ValueError(
            f"{name} has shape {array.shape}; give one label for each of one or more rows"
            + (", or an indicator matrix" if multilabel else "")
        )
    if array.ndim == 2:
        columns = list(range(array.shape[1]))
        return Target(_indicator(array, name), columns, columns)
    if encoded is None and (flags := _flags(array)) is not None:
        ones = np.count_nonzero(flags)
        classes = [0, 1] if 0 < ones < len(flags) else [int(ones > 0)]
        return Target(flags.view(np.uint8), [0, 1], classes)

    codes, names = encoded or factorize(array, name)
    if (encoded or array.dtype.kind not in "iuUS") and codes.min() < 0:
        raise ValueError(f"{name} is missing (NaN) at row {codes.argmin()}; drop such rows")
    present = names
    if encoded:
        counts = _core.group_sums(codes, len(names), (), None)[1]
        present = [names[code] for code in np.flatnonzero(counts)]
    for label in present:
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(
                f"{name} holds the continuous value {label!r}; this metric takes class labels"
            )
    return Target(codes, names, in_order(present, name))


def as_label_list(labels: ArrayLike) -> list[Any]:
    """The `labels=` argument."""
    array = as_array(labels, "labels")
    if array.ndim != 1:
        raise ValueError("labels must be a sequence of labels")
    return list(array.tolist())


def in_order(labels: list[Any], name: str) -> list[Any]:
    """The distinct labels, sorted."""
    try:
        return sorted(set(labels))
    except TypeError:
        raise ValueError(
            f"the labels of {name} mix types ({listing(labels)}); use all strings or all numbers"
        ) from None


def default_pos_label(target: Target, *, or_largest: bool = False) -> Any:
    """1 among {0, 1} or {-1, 1}. With `or_largest`, other numbers need no `pos_label` either."""
    if target.classes in ([0, 1], [-1, 1], [0], [-1], [1]):
        return 1
    if or_largest and is_number(target.classes[-1]):
        return target.classes[-1]
    raise ValueError(
        f"y_true takes value in {{{listing(target.classes)}}} and pos_label is not specified; "
        "say which label is positive with pos_label="
    )


def check_pos_label(pos_label: Any, classes: list[Any]) -> None:
    if len(classes) == 2 and pos_label not in classes:
        raise ValueError(f"pos_label={pos_label!r} is not a valid label; choose from {classes}")


def column_labels(target: Target, labels: list[Any] | None, columns: int, name: str) -> list[Any]:
    """The label of each column of predictions: `labels` or else those of the rows, sorted."""
    classes = target.classes
    if labels is not None:
        if target.is_multilabel:
            raise ValueError("labels= is for one label per row, but y_true is an indicator matrix")
        classes = in_order(labels, "labels")
        if unknown := sorted(set(target.classes).difference(classes)):
            raise ValueError(f"y_true holds {listing(unknown)}, which labels lacks; add it there")
    if len(classes) != columns:
        raise ValueError(
            f"{name} is for {columns} classes, but {'y_true' if labels is None else 'labels'} "
            f"has {len(classes)} ({listing(classes)}); name the class of each column with labels="
        )
    return classes


def _dense(source: ArrayLike, name: str) -> Array:
    sparse = sys.modules.get("scipy.sparse")
    return as_array(source.toarray() if sparse and sparse.issparse(source) else source, name)


def _flags(array: Array) -> Array | None:
    """Integers that are all 0 or 1, as booleans. As unsigned ones, negative values are large."""
    if array.dtype.kind == "b":
        return array
    if array.dtype.kind in "iu" and array.view(f"u{array.itemsize}").max() <= 1:
        return array.astype(bool)
    return None


def _indicator(array: Array, name: str) -> Array:
    if (flags := _flags(array)) is not None:
        return flags
    if array.dtype.kind in "US":
        raise ValueError(f"{name} is a matrix of strings; an indicator matrix holds 0 and 1")
    numbers = widened(as_numbers(array, name))
    other = (numbers != 0) & (numbers != 1)
    if other.any():
        first = int(other.argmax())
        raise ValueError(
            f"{name} holds {numbers.flat[first]} at {row_text(first, array.shape)}; "
            "an indicator matrix holds 0 and 1"
        )
    return numbers.astype(bool)
