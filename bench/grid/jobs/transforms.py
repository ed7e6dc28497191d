"""Softmax and its kin, and the other functions of predictions alone."""

from functools import partial
from typing import Any

import numpy as np

import poprisk as pr

from ...peers.frameworks import onnx_call
from ..data import Data, binary, multiclass
from ..draw import Draw
from ..formulas import formula_peers
from ..match import Job, Match

_ONNX_NODES = {
    "softmax": "Softmax<axis=1>",
    "log_softmax": "LogSoftmax<axis=1>",
    "logsumexp": "ReduceLogSumExp<axes=[1], keepdims=0>",
    "sigmoid": "Sigmoid",
}


def _predictions(draw: Draw, *kinds: str, matrix: bool, **options: Any) -> Data:
    make = multiclass if matrix else partial(binary, patterns=("random",))
    data = make(draw, *kinds, weights=False, text=False, **options)
    draw.choices.pop("labels", None)
    return data


def transform(name: str, draw: Draw) -> Match:
    matrix = name != "sigmoid"
    data = _predictions(draw, "logits", matrix=matrix, images=matrix)
    x, options = data.x, dict(data.options)
    temperature = draw.pick("temperature", 1, 1, 1, 0.7)
    if temperature != 1:
        options["temperature"] = temperature
    if name != "logsumexp" and temperature == 1 and not data.holder.half and draw.sometimes("out"):
        options["out"] = np.empty_like(x.array)

    def formula(ops: Any, x: Any) -> Any:
        return getattr(ops, name if matrix else "expit")(x if temperature == 1 else x / temperature)

    def by_onnx() -> Any:
        node = f"result = {_ONNX_NODES[name]}(x)"
        return onnx_call(node, x=np.ascontiguousarray(x.array), reuse_buffers="out" in options)

    peers = formula_peers(formula, data, [x])
    if temperature == 1 and not data.holder.half and not x.read:
        peers["ONNX Runtime"] = by_onnx
    overwrites = [options["out"]] if "out" in options else []
    return Match(partial(getattr(pr, name), x.held, **options), [x], peers, overwrites)


def shift_base_rates(draw: Draw) -> Match:
    data = _predictions(draw, "probs", "logits", matrix=False)
    old, new = 0.5, 0.1
    odds = new / (1 - new)
    shift = float(np.log(odds))

    def formula(_: Any, x: Any) -> Any:
        return x + shift if data.kind == "logits" else odds * x / (1 + (odds - 1) * x)

    ours = partial(pr.shift_base_rates, **data.keywords, old=old, new=new)
    return Match(ours, [data.x], formula_peers(formula, data, [data.x]))


def decide(draw: Draw) -> Match:
    data = _predictions(draw, "probs", matrix=False)
    ours = partial(pr.Costs(fp=1, fn=3).decide, **data.keywords)
    return Match(ours, [data.x], formula_peers(lambda _, p: p >= 0.25, data, [data.x]))


JOBS = {
    **{name: Job(partial(transform, name), share=2) for name in _ONNX_NODES},
    "shift_base_rates": Job(shift_base_rates),
    "Costs.decide": Job(decide),
}
