"""The two labels of binary rows, which batches that are each valid may still disagree on."""

from typing import Any

from poprisk._inputs import Batch
from poprisk._inputs.options import one_label
from poprisk._inputs.precision import widened
from poprisk._types import Label
from poprisk._uncertainty.rows import presence

# The positive label, then the negative one once a row has had it. Empty unless rows are binary.
LabelPair = tuple[Any, ...]


def labels_in(batch: Batch, pos_label: Label | None, *, hard: bool) -> LabelPair:
    """The negative label is the first other one among the rows present, as in the kernels.

    Unless labels must be `hard`, an outcome between 0 and 1 goes with 0.
    """
    if batch.axis is not None or batch.kind == "mean":
        return ()
    positive = one_label(pos_label, "pos_label")
    if batch.classes is not None:
        negative, second = batch.classes
        return (second, negative) if positive in (None, second) else (negative, second)
    assert batch.truth is not None
    assert batch.labels is not None
    truth = widened(batch.truth).reshape(-1)
    others = truth != (1 if batch.positive is None else batch.positive)
    if (present := presence(batch)[1]) is not None:
        others &= present
    row = int(others.argmax())
    negative = batch.labels.at(row) if others[row] else None
    if negative is None:
        return (1 if positive is None else positive,)
    if positive is None:
        return 1, -1 if negative == -1 else 0
    is_fraction = not hard and positive == 1 and 0 < truth[row] < 1
    return positive, 0 if is_fraction else negative


def joined(*pairs: LabelPair) -> LabelPair:
    """The labels of several sets of rows together."""
    known: LabelPair = ()
    for pair in pairs:
        if known and pair and known[0] != pair[0]:
            raise ValueError(
                f"the positive label was {known[0]!r} and is now {pair[0]!r}; "
                "pass the same pos_label= and classes= with every batch"
            )
        if len(known) == len(pair) == 2 and known[1] != pair[1]:
            raise ValueError(
                f"y holds {pair[1]!r}, but earlier rows held {known[1]!r}: binary labels are "
                f"{known[0]!r} and one other; for one class against the rest, compare first "
                "(y == label)"
            )
        known = max(known, pair, key=len)
    return known
