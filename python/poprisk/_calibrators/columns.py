"""Unlabelled predictions as the columns that binary maps take."""

import numpy as np

from poprisk import _core
from poprisk._inputs import Batch, explain
from poprisk._inputs.precision import FLOAT64, widened
from poprisk._ranking import one_column
from poprisk._transforms import log_softmax
from poprisk._types import Array


def check_predictions(batch: Batch) -> None:
    """Raise for a bad prediction."""
    if batch.axis is None:
        faults = _core.positive_column(batch, None)[0]
    else:
        faults = _core.top_label(batch, None, None)[0]
    if faults:
        raise explain(batch, faults)


def class_columns(batch: Batch) -> Array:
    """Checked predictions as (rows, classes), each class against the rest; one column if binary."""
    if batch.axis is None:
        return widened(one_column(batch).values).reshape(-1, 1)
    values = np.moveaxis(widened(batch.values), batch.axis, -1)
    columns = values.astype(FLOAT64, copy=False).reshape(-1, values.shape[-1])
    if batch.kind == "probs":
        return columns
    logs = log_softmax(columns)
    with np.errstate(divide="ignore"):
        return np.asarray(logs - np.log(-np.expm1(logs)))
