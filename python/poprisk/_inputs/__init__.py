"""The conventions on arguments, in one place: what users pass becomes what kernels take."""

from poprisk._core import one_of
from poprisk._inputs.batch import Batch
from poprisk._inputs.classification import class_batch, unlabelled_batch
from poprisk._inputs.faults import explain
from poprisk._inputs.hard_labels import label_batch
from poprisk._inputs.regression import Spread, gaussian_batch, regression_batch

__all__ = [
    "Batch",
    "Spread",
    "class_batch",
    "explain",
    "gaussian_batch",
    "label_batch",
    "one_of",
    "regression_batch",
    "unlabelled_batch",
]
