"""The scikit-learn and PyTorch adapters, each against the function that it stands in for."""

from functools import partial
from typing import Any

import numpy as np

from .. import inputs
from ..case import Array, Case, Contest
from ..frameworks import torch_call, torch_gradient_call

CLASSES = 10
_COUNTING = ("confusion_matrix", "precision_score", "recall_score", "f1_score")
_RANKING = ("roc_auc_score", "average_precision_score", "roc_curve", "precision_recall_curve")


def scikit_learn(name: str, y: Array, predictions: Array, **options: Any) -> Contest:
    import sklearn.metrics

    import poprisk.sklearn

    ours, host = (
        partial(getattr(side, name), y, predictions, **options)
        for side in (poprisk.sklearn, sklearn.metrics)
    )
    curve = list(ours()) if name.endswith("curve") else []
    return Contest(ours, {"scikit-learn": host}, reads=[y, predictions], allocates=curve)


def binary(name: str, rows: int) -> Contest:
    """Probabilities are float64, as scikit-learn's classifiers give them."""
    y, probs = inputs.binary_probs(rows, "float64")
    return scikit_learn(name, y, (probs > 0.5).astype(y.dtype) if name in _COUNTING else probs)


def multiclass(name: str, rows: int, classes: int, **options: Any) -> Contest:
    y = inputs.class_labels(rows, classes=classes)
    probs = inputs.distributions(rows, classes).astype(np.float64)
    probs /= probs.sum(axis=1, keepdims=True)
    return scikit_learn(name, y, probs.argmax(axis=1) if name in _COUNTING else probs, **options)


def pytorch(name: str, backward: bool, target: Array, *predictions: Array) -> Contest:
    from torch.nn import functional

    import poprisk.torch

    def call(side: Any) -> Any:
        function = getattr(side, name)
        make = torch_gradient_call if backward else torch_call
        return make(lambda y, first, *rest: function(first, y, *rest), target, *predictions)

    return Contest(
        call(poprisk.torch),
        {"PyTorch": call(functional)},
        reads=[target, *predictions],
        allocates=predictions if backward else (),
    )


def cross_entropy(rows: int, classes: int, backward: bool = True) -> Contest:
    return pytorch("cross_entropy", backward, *inputs.class_logits(rows, classes))


def binary_cross_entropy(rows: int) -> Contest:
    y, logits = inputs.binary_logits(rows)
    return pytorch("binary_cross_entropy_with_logits", True, y.astype(logits.dtype), logits)


def gaussian_nll(rows: int) -> Contest:
    return pytorch("gaussian_nll_loss", True, *inputs.gaussian_forecasts(rows))


_BOTH = "forward and backward"
TITLE = "scikit-learn and PyTorch adapters"
CASES = [
    *(
        Case(f"`{name}`", (rows,), partial(binary, name), target=10)
        for name in (*_RANKING, "log_loss", "brier_score_loss", *_COUNTING)
        for rows in (10**3, 10**6)
    ),
    *(
        Case(f"`{name}`, {label}", (10**5, CLASSES), partial(multiclass, name, **options))
        for name, label, options in (
            ("roc_auc_score", "one-vs-rest", {"multi_class": "ovr"}),
            ("roc_auc_score", "one-vs-one", {"multi_class": "ovo"}),
            ("log_loss", "multiclass", {}),
            ("f1_score", "macro", {"average": "macro"}),
        )
    ),
    Case(f"`cross_entropy`, {_BOTH}", (32, 10), cross_entropy),
    Case(f"`cross_entropy`, {_BOTH}", (256, 1_000), cross_entropy),
    Case(f"`cross_entropy`, {_BOTH}", (4_096, 32_000), cross_entropy, target=4),
    Case("`cross_entropy`, forward", (32, 10), partial(cross_entropy, backward=False)),
    Case("`cross_entropy`, forward", (256, 1_000), partial(cross_entropy, backward=False)),
    *(
        Case(f"`{name}`, {_BOTH}", (rows,), setup)
        for name, setup in (
            ("binary_cross_entropy_with_logits", binary_cross_entropy),
            ("gaussian_nll_loss", gaussian_nll),
        )
        for rows in (256, 10**6)
    ),
]
