"""The adapters, each against the function that it stands in for, on the very same arguments."""

from functools import partial
from typing import Any

import numpy as np
import sklearn.metrics
from torch.nn import functional

import poprisk.sklearn
import poprisk.torch

from ...peers.case import Call
from ...peers.frameworks import as_tensor, torch_call, torch_gradient_call
from ..data import Data, binary, gaussian, hard_labels, multiclass
from ..draw import Draw
from ..holding import CONTAINERS, FULL
from ..match import Job, Match

_COUNTING = ("confusion_matrix", "precision_score", "recall_score", "f1_score")
_CURVES = ("roc_curve", "precision_recall_curve")
_SCORES = ("roc_auc_score", "average_precision_score", "log_loss", "brier_score_loss")
_TAKE_NO_POS_LABEL = ("confusion_matrix", "roc_auc_score", "log_loss")
_NOT_TENSORS = tuple(name for name in CONTAINERS if name != "tensor")
_TENSORS: dict[str, Any] = {"containers": ("tensor",), "dtypes": (*FULL, *FULL, "bfloat16")}


def scikit_learn(name: str, draw: Draw) -> Match:
    options: dict[str, Any] = {}
    if name in _CURVES or not draw.pick("multiclass", False, False, True):
        data = binary(draw, "probs", dtypes=FULL, containers=_NOT_TENSORS)
        data = data.decided() if name in _COUNTING else data
        options = {} if name in _TAKE_NO_POS_LABEL else dict(data.options)
    elif name in _COUNTING:
        data = hard_labels(draw, containers=_NOT_TENSORS)
        if name != "confusion_matrix":
            options["average"] = draw.pick("average", "macro", "micro", "weighted", None)
    else:
        # scikit-learn's average precision fails on a list of rows.
        held = [c for c in _NOT_TENSORS if c != "list" or name != "average_precision_score"]
        data = multiclass(
            draw, "probs", every_class=True, least_classes=3, dtypes=FULL, containers=held
        )
        if name == "roc_auc_score":
            pairs = not data.weights and draw.shape[1] <= 17
            options["multi_class"] = draw.pick("multi_class", "ovr", *["ovo"] * pairs)
    if data.weights:
        options["sample_weight"] = data.weights.held
    ours, host = (
        partial(getattr(side, name), data.y.held, data.x.held, **options)
        for side in (poprisk.sklearn, sklearn.metrics)
    )
    return Match(ours, data.columns, {"scikit-learn": lambda: host})


def _pytorch(name: str, data: Data, target: Any, **options: Any) -> Match:
    make = torch_gradient_call if data.draw.pick("backward", True, False) else torch_call
    predictions = [column.array for column in data.predictions.values()]

    def call(side: Any) -> Call:
        loss = getattr(side, name)
        return make(lambda y, x, *rest: loss(x, y, *rest, **options), target, *predictions)

    data.draw.choices.pop("labels", None)
    peers = {"PyTorch": partial(call, functional)}
    # PyTorch rounds every intermediate to bfloat16.
    tolerance = 0.1 if data.holder.half else 1e-3
    return Match(call(poprisk.torch), data.columns, peers, tolerance=tolerance)


def cross_entropy(draw: Draw) -> Match:
    data = multiclass(draw, "logits", weights=False, soft=True, images=True, **_TENSORS)
    y, x = data.y.array, data.x.array
    target = y.astype(x.dtype if y.ndim == x.ndim else np.int64, copy=False)
    options: dict[str, Any] = {"label_smoothing": draw.pick("label_smoothing", 0.0, 0.0, 0.1)}
    if draw.sometimes("class_weights"):
        options["weight"] = as_tensor(np.linspace(0.5, 1.5, x.shape[1]).astype(x.dtype))
    if y.ndim < x.ndim and draw.sometimes("ignored"):
        target[..., 1::3] = -100
    return _pytorch("cross_entropy", data, target, **options)


def binary_cross_entropy(draw: Draw) -> Match:
    data = binary(draw, "logits", soft=True, **_TENSORS)
    dtype = data.x.array.dtype
    options = {"weight": as_tensor(data.weights.array.astype(dtype))} if data.weights else {}
    if draw.sometimes("pos_weight"):
        options["pos_weight"] = as_tensor(np.full(1, 3).astype(dtype))
    target = data.y.array.astype(dtype, copy=False)
    return _pytorch("binary_cross_entropy_with_logits", data, target, **options)


def gaussian_nll(draw: Draw) -> Match:
    data = gaussian(draw, "var", weights=False, **_TENSORS)
    return _pytorch("gaussian_nll_loss", data, data.y.array)


JOBS = {
    **{
        f"sklearn.{name}": Job(partial(scikit_learn, name), slowness=5)
        for name in (*_SCORES, *_CURVES, *_COUNTING)
    },
    "torch.cross_entropy": Job(cross_entropy, share=3),
    "torch.binary_cross_entropy_with_logits": Job(binary_cross_entropy),
    "torch.gaussian_nll_loss": Job(gaussian_nll),
}
