"""Labels as the numbers that kernels read."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs.arrays import as_numbers, is_missing, is_number
from poprisk._inputs.containers import as_array
from poprisk._inputs.factorize import Factors, dictionary_of, factorize
from poprisk._inputs.precision import EXACT_IN_FLOAT64, KERNEL_DTYPES, widened
from poprisk._inputs.wrappers import plain_array
from poprisk._types import Array, ArrayLike, Label

IGNORED = -2.0
_EXACT_IN_FLOAT32 = 2**24


class Labels(NamedTuple):
    """Labels as given: numbers, or codes into `names`. `argument` is what the user called them."""

    array: Array
    names: list[Any] | None
    argument: str

    def factors(self) -> Factors:
        if self.names is None:
            return factorize(self.array, self.argument)
        return Factors(self.array, self.names)

    def at(self, row: int) -> Any:
        """The label at a flat position; None if it is missing."""
        value = widened(self.array.flat[row : row + 1]).item()
        if self.names is not None:
            return self.names[value] if value >= 0 else None
        return None if is_missing(value) else value


def as_labels(source: ArrayLike, argument: str) -> Labels:
    """Labels from any array-like. Numbers stay numbers, whatever holds them."""
    if (plain := plain_array(source)) is not None:
        return tuple.__new__(Labels, (plain, None, argument))  # quicker than the class
    if type(source) is np.ndarray and source.dtype.kind in "US":
        return Labels(*factorize(source, argument), argument)
    factors = dictionary_of(source)
    if factors is None:
        array = as_array(source, argument)
        if array.dtype in KERNEL_DTYPES:
            return tuple.__new__(Labels, (array, None, argument))
        holds_rows = array.dtype.kind == "O" and (
            not isinstance(array.item(), str)
            if array.ndim == 0
            else array.size and isinstance(array.flat[0], (list, np.ndarray))
        )
        if array.dtype.kind in "fcV" or holds_rows:
            return Labels(as_numbers(array, argument), None, argument)
        factors = factorize(array, argument)
    if not all(map(_fits_float, factors.names)):
        return Labels(*factors, argument)
    return Labels(_numbers_among(factors.names, factors.codes), None, argument)


def _fits_float(label: Any) -> bool:
    return is_number(label) and abs(label) < EXACT_IN_FLOAT64


def as_classes(classes: ArrayLike) -> list[Any]:
    """The `classes=` argument as a list of distinct labels."""
    if type(classes) is list and _are_plain_names(classes):
        return classes.copy()
    array = as_array(classes, "classes")
    if array.ndim != 1:
        raise ValueError("classes must be a sequence of labels, in the order of the columns")
    if array.dtype.kind in "OUiu" and _are_plain_names(items := array.tolist()):
        return items  # type: ignore[no-any-return]
    codes, names = factorize(array, "classes")
    if len(names) != len(array):
        raise ValueError("classes holds a missing or repeated label; name each column once")
    return [names[code] for code in codes]


class _Vocabulary(NamedTuple):
    names: list[Any]
    positions: dict[Any, int]
    plain: bool  # distinct, and of the usual types, which are never missing


_recent = [_Vocabulary([], {}, True)]


def _vocabulary(names: list[Any]) -> _Vocabulary:
    """Batch after batch brings the same classes, and a language model has 10^5 of them."""
    known = _recent[0]
    if not _core.same_items(names, known.names):
        positions = dict(zip(names, itertools.count()))
        plain = len(positions) == len(names) and set(map(type, names)) <= {str, int}
        known = _recent[0] = _Vocabulary(names.copy(), positions, plain)
    return known


def _are_plain_names(items: list[Any]) -> bool:
    seen = _core.same_items(items, _recent[0].names)
    return (seen or set(map(type, items)) <= {str, int}) and _vocabulary(items).plain


def is_kernel_label(label: Any) -> bool:
    """Whether a kernel can compare labels with this one exactly."""
    return is_number(label) and abs(float(label)) < _EXACT_IN_FLOAT32 and label == int(label)


def encode(
    columns: Sequence[Labels], classes: list[Any] | None, ignore: Label | None
) -> tuple[list[Array], dict[Any, int]]:
    """Code several columns alike, and return them with the code of each label.

    The codes are positions in `classes`, or else count up as labels appear. `ignore` becomes
    `IGNORED` in the first column; a missing or unknown label becomes NaN, for a kernel to report.
    """
    vocabulary = {} if classes is None else _vocabulary(classes).positions
    coded: list[Array] = []
    for column in columns:
        codes, names = column.factors()
        if classes is None:
            for name in names:
                if coded or ignore is None or name != ignore:
                    vocabulary.setdefault(name, len(vocabulary))
        table = [vocabulary.get(name, math.nan) for name in names]
        if ignore is not None and not coded:
            table = [
                IGNORED if name == ignore else code for name, code in zip(names, table, strict=True)
            ]
        if table == list(range(len(table))) and codes.size and codes.flat[codes.argmin()] >= 0:
            coded.append(codes)
            continue
        dtype = np.float32 if len(vocabulary) < _EXACT_IN_FLOAT32 else np.float64
        coded.append(np.asarray(np.array([*table, math.nan], dtype).take(codes)))
    return coded, vocabulary


class Coded(NamedTuple):
    """Columns of labels for a kernel, with the values that mean ignored and positive in them."""

    columns: list[Array]
    ignore: float | None
    positive: float | None


def holds_numbers(labels: Labels) -> bool:
    """Whether labels are numbers, though maybe among names that only absent rows have."""
    return labels.names is None or any(map(is_number, labels.names))


def _as_numbers(columns: Sequence[Labels], ignore: Any, positive: Any) -> Coded:
    """Labels that stand for themselves. A name among them becomes NaN, for a kernel to report."""
    arrays = [c.array if c.names is None else _numbers_among(c.names, c.array) for c in columns]
    truth, names, _ = columns[0]
    if ignore is not None and (names is not None or not is_kernel_label(ignore)):
        # A kernel could not tell it from its neighbours, so -inf marks those rows.
        if names is not None:
            ignored = np.array([*(name == ignore for name in names), False])[truth]
        else:
            with np.errstate(over="ignore"):
                ignored = np.asarray(is_number(ignore) and widened(truth) == ignore)
        numbers = widened(arrays[0])
        arrays[0] = np.where(ignored, -math.inf, np.where(numbers == -math.inf, math.nan, numbers))
        ignore = -math.inf
    return Coded(
        arrays,
        None if ignore is None else float(ignore),
        None if positive is None else float(positive),
    )


def _numbers_among(names: list[Any], codes: Array) -> Array:
    table = [name if _fits_float(name) else math.nan for name in names]
    return np.array([*table, math.nan], np.float64)[codes, ...]


def code_binary(
    columns: Sequence[Labels],
    classes: list[Any] | None,
    pos_label: Label | None,
    ignore: Label | None,
) -> Coded:
    """Code binary labels. Whether there are just two is left to the kernel's pass."""
    if classes is None and (
        all(map(holds_numbers, columns))
        if pos_label is None
        else all(c.names is None for c in columns) and is_kernel_label(pos_label)
    ):
        return _as_numbers(columns, ignore, pos_label)
    if classes is not None:
        if len(classes) != 2:
            raise ValueError(f"classes names {len(classes)} labels, but the predictions are binary")
        if pos_label is None:
            pos_label = classes[1]
        elif pos_label not in classes:
            raise ValueError(f"pos_label {pos_label!r} is not one of classes {classes!r}")
    coded, vocabulary = encode(columns, classes, ignore)
    if pos_label is None:
        if not (vocabulary.keys() <= {0, 1} or vocabulary.keys() <= {-1, 1}):
            raise ValueError(
                f"{columns[0].argument} holds the labels {listing(list(vocabulary))}; "
                "say which is positive with pos_label=, or give classes="
            )
        pos_label = 1
    # Above every code, an absent positive label leaves the other ones negative.
    return Coded(
        coded, None if ignore is None else IGNORED, vocabulary.get(pos_label, len(vocabulary) + 2)
    )


def code_multiclass(
    columns: Sequence[Labels], classes: list[Any] | None, ignore: Label | None
) -> Coded:
    """Code labels as positions in `classes`; without it, numbers stay and names count up."""
    if classes is None and (len(columns) == 1 or all(c.names is None for c in columns)):
        return _as_numbers(columns, ignore, None)
    return Coded(encode(columns, classes, ignore)[0], None if ignore is None else IGNORED, None)


def positive_column(
    labels: Labels,
    weights: Array | None,
    classes: list[Any] | None,
    pos_label: Any,
    ignore: Label | None,
) -> int:
    """Which of two columns of predictions is the positive one."""
    if pos_label is None:
        return 1
    if classes is not None:
        return classes.index(pos_label)
    codes, names = labels.factors()
    occurs = np.zeros(len(names) + 1, bool)
    occurs[codes if weights is None else codes[widened(weights) != 0]] = True
    known = {code: name for code, name in enumerate(names) if name not in (pos_label, ignore)}
    others = [name for code, name in known.items() if occurs[code]]
    if not others and weights is None:  # a categorical knows the other label without a row of it
        others = list(known.values())
    if pos_label in (0, -1) and set(others) <= {1}:
        return 0
    # Sorted columns, as scikit-learn's, and "the second column" agree only on the larger label.
    comparable = all(is_number(other) == is_number(pos_label) for other in others)
    if (pos_label == 1 or others) and comparable and all(other < pos_label for other in others):
        return 1
    raise ValueError(
        f"it is unclear which of the two columns belongs to pos_label {pos_label!r}; "
        "give their order with classes=, or pass that column alone"
    )


def listing(labels: list[Any], most: int = 5) -> str:
    """The first few labels, for a message."""
    return ", ".join(map(repr, labels[:most])) + (", ..." if len(labels) > most else "")
