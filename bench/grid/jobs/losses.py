"""The losses and their gradients."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from torch.nn import functional

import poprisk as pr

from ...peers.cases._formulas import BLOCK_BYTES, torch_cross_entropy
from ...peers.frameworks import onnx_call
from ..data import Data, binary, gaussian, multiclass
from ..draw import Draw
from ..formulas import formula_peers, gradient_peers, reduced, weighted
from ..holding import ARRAYS, FULL
from ..match import Function, Job, Match, on_tensors

_SPREADS = ("var", "std", "log_var")
_FOR_GRADIENTS: dict[str, Any] = {"containers": ARRAYS, "text": False}
_HALF_TOLERANCE = 2e-2


def _loss(
    name: str,
    data: Data,
    per_row: Function,
    truth: Any = None,
    built_in: Function | None = None,
    **options: Any,
) -> Match:
    """`built_in` is PyTorch's own function for the loss, if it has one."""
    gradient = name.endswith("_grad")
    if gradient:  # The peers' gradient of a mean underflows in float16.
        reduction = "sum" if data.holder.dtype == "float16" else "mean"
    else:
        reduction = data.draw.pick("reduction", "mean", "mean", "mean", "sum", "none")
    if reduction != "mean":
        options["reduction"] = reduction
    ours, written_out = data.ours(getattr(pr, name), **options), reduced(per_row, data, reduction)

    def formula(ops: Any, *arrays: Any) -> Any:
        if built_in is None or ops.library != "PyTorch":
            return written_out(ops, *arrays)
        y, x, *weights = arrays
        if not weights:
            return built_in(x, y, reduction=reduction)
        return weighted(built_in(x, y, reduction="none"), weights[0], reduction)

    if not gradient:
        return Match(ours, data.columns, formula_peers(formula, data, data.columns, truth))
    match = Match(ours, data.columns, gradient_peers(formula, data, truth))
    return replace(match, tolerance=_HALF_TOLERANCE) if data.holder.half else match


def _smoothing(draw: Draw) -> dict[str, float]:
    return {"label_smoothing": 0.1} if draw.sometimes("label_smoothing") else {}


def _float_type(data: Data) -> Any:
    return np.float64 if data.holder.dtype == "float64" else np.float32


def cross_entropy(name: str, draw: Draw) -> Match:
    if name.endswith("_grad"):
        data = multiclass(draw, "logits", soft=True, images=True, **_FOR_GRADIENTS)
    else:
        data = multiclass(draw, "logits", "logits", "logits", "probs", soft=True, images=True)
    options = _smoothing(draw)
    share, logits = options.get("label_smoothing", 0.0), data.kind == "logits"
    soft = data.y.array.ndim == data.x.array.ndim

    def per_row(ops: Any, y: Any, x: Any) -> Any:
        if not soft and not share:
            return ops.logsumexp(x) - ops.pick(x, y) if logits else -ops.log(ops.pick(x, y))
        logs = ops.log_softmax(x) if logits else ops.log(x)
        loss = -(y * logs).sum(1) if soft else -ops.pick(logs, y)
        return (1 - share) * loss - share * logs.mean(1) if share else loss

    built_in = partial(functional.cross_entropy, label_smoothing=share) if logits else None
    match = _loss(name, data, per_row, None if soft else np.int64, built_in, **options)
    extras = soft or share or data.weights or "reduction" in draw.choices
    if name != "cross_entropy" or not logits or extras:
        return match
    return _with_fused_peers(match, data)


def _with_fused_peers(match: Match, data: Data) -> Match:
    """The plain mean from logits, for which peers have faster forms."""
    y, x, dtype = data.y.array, data.x.array, data.holder.dtype
    peers = {**match.peers, "PyTorch": on_tensors(torch_cross_entropy(dtype), data.columns)}
    if x.nbytes > BLOCK_BYTES:
        in_blocks = torch_cross_entropy(dtype, in_blocks=True)
        peers["PyTorch, 1 MB blocks"] = on_tensors(in_blocks, data.columns)
    if data.holder.half:
        return replace(match, peers=peers, tolerance=_HALF_TOLERANCE)
    if not data.y.read and not data.x.read:
        peers["ONNX Runtime"] = lambda: onnx_call(
            "result = SoftmaxCrossEntropyLoss(x, y)",
            x=np.ascontiguousarray(x),
            y=np.ascontiguousarray(y, np.int64),
        )
    return replace(match, peers=peers)


def binary_cross_entropy(name: str, draw: Draw) -> Match:
    if name.endswith("_grad"):
        data = binary(draw, "logits", soft=True, **_FOR_GRADIENTS)
    else:
        data = binary(draw, "logits", "probs", soft=True)
    options = _smoothing(draw)
    share, logits = options.get("label_smoothing", 0.0), data.kind == "logits"
    by_pytorch: Function = (
        functional.binary_cross_entropy_with_logits if logits else functional.binary_cross_entropy
    )

    def per_row(ops: Any, y: Any, x: Any) -> Any:
        if share:
            y = (1 - share) * y + share / 2
        if logits:
            return ops.softplus(x) - y * x
        return -(y * ops.log(x) + (1.0 - y) * ops.log1p(-x))

    def built_in(x: Any, y: Any, reduction: str) -> Any:
        return by_pytorch(x, (1 - share) * y + share / 2 if share else y, reduction=reduction)

    return _loss(name, data, per_row, _float_type(data), built_in, **options)


def brier_score(draw: Draw) -> Match:
    matrix = draw.pick("multiclass", False, True)
    make: Function = partial(multiclass, least_classes=3, images=True) if matrix else binary
    data = make(draw, "probs", "probs", "logits")
    logits = data.kind == "logits"

    def per_row(ops: Any, y: Any, x: Any) -> Any:
        if not matrix:
            return ((ops.expit(x) if logits else x) - y) ** 2
        p = ops.softmax(x) if logits else x
        return (p * p).sum(1) - 2 * ops.pick(p, y) + 1

    built_in = None if matrix or logits else functional.mse_loss
    return _loss("brier_score", data, per_row, np.int64 if matrix else _float_type(data), built_in)


def accuracy(draw: Draw) -> Match:
    top_k = draw.pick("top_k", 1, 1, 2)
    # Half precision has ties, which peers break in another way below the top.
    holding: dict[str, Any] = {"dtypes": FULL} if top_k > 1 else {}
    data = multiclass(draw, "logits", "probs", least_classes=3, images=True, **holding)

    def per_row(ops: Any, y: Any, x: Any) -> Any:
        if top_k == 1:
            return (x.argmax(1) == y) * 1.0
        return ((x > ops.pick(x, y)[:, None]).sum(1) < top_k) * 1.0

    return _loss("accuracy", data, per_row, np.int64, top_k=top_k)


def entropy(draw: Draw) -> Match:
    data = multiclass(draw, "probs", "logits", text=False, images=True)
    draw.choices.pop("labels", None)
    logits = data.kind == "logits"

    def per_row(ops: Any, x: Any) -> Any:
        if not logits:
            return ops.entr(x).sum(1)
        logs = ops.log_softmax(x)
        return -(ops.exp(logs) * logs).sum(1)

    columns = data.columns[1:]
    peers = formula_peers(reduced(per_row, data, "mean"), data, columns)
    return Match(partial(pr.entropy, **data.keywords), columns, peers)


def kl_divergence(draw: Draw) -> Match:
    data = multiclass(draw, "logits", "probs", soft="always", images=True)
    logits = data.kind == "logits"

    def per_row(ops: Any, target: Any, x: Any) -> Any:
        logs = ops.log_softmax(x) if logits else ops.log(x)
        return (ops.xlogy(target, target) - target * logs).sum(1)

    match = _loss("kl_divergence", data, per_row)
    # Rounded probabilities do not sum to 1, and only poprisk keeps the divergence from below 0.
    return replace(match, tolerance=_HALF_TOLERANCE) if data.holder.half else match


def squared_error(draw: Draw) -> Match:
    return _loss(
        "squared_error",
        gaussian(draw),
        lambda _, y, mean: (y - mean) ** 2,
        built_in=functional.mse_loss,
    )


def gaussian_nll(name: str, draw: Draw) -> Match:
    holding: dict[str, Any] = {"containers": ARRAYS} if name.endswith("_grad") else {}
    data = gaussian(draw, *_SPREADS, **holding)
    *_, given = data.predictions

    def per_row(ops: Any, y: Any, mean: Any, spread: Any) -> Any:
        if given == "log_var":
            terms = spread + (y - mean) ** 2 * ops.exp(-spread)
        else:
            var = spread if given == "var" else spread * spread
            terms = ops.log(var) + (y - mean) ** 2 / var
        return 0.5 * (terms + math.log(2 * math.pi))

    return _loss(name, data, per_row)


def crps(draw: Draw) -> Match:
    data = gaussian(draw, *_SPREADS)
    *_, given = data.predictions

    def per_row(ops: Any, y: Any, mean: Any, std: Any) -> Any:
        if given != "std":
            std = ops.sqrt(std) if given == "var" else ops.exp(0.5 * std)
        z = (y - mean) / std
        twice_density = math.sqrt(2 / math.pi) * ops.exp(-0.5 * z * z)
        return std * (z * ops.erf(z / math.sqrt(2)) + twice_density - 1 / math.sqrt(math.pi))

    return _loss("crps", data, per_row)


JOBS = {
    **{
        name: Job(partial(setup, name), share=share)
        for setup, plain_share in ((cross_entropy, 6), (binary_cross_entropy, 3), (gaussian_nll, 2))
        for name, share in ((setup.__name__, plain_share), (f"{setup.__name__}_grad", 2))
    },
    **{
        setup.__name__: Job(setup, share=2)
        for setup in (brier_score, accuracy, entropy, kl_divergence, squared_error, crps)
    },
}
