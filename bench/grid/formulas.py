"""A formula written once, and run as users of PyTorch, JAX and NumPy would run it."""

import functools
from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..peers.frameworks import as_tensor, jax_call, jax_gradient_call, torch_gradient_call
from .data import Data
from .holding import Column
from .match import Function, Peer, on_arrays, widened

# Compiling takes longer than all the timing of a case, and on less than this PyTorch is its equal.
JAX_MIN_VALUES = 1_000
NUMPY_MAX_VALUES = 10**6  # Beyond this its temporaries and single thread leave it far behind.


@functools.cache
def operations(library: str) -> SimpleNamespace:
    """The same names in each library. Whatever works along an axis works along axis 1."""
    xp: Any
    special: Any
    if library == "PyTorch":
        import torch as xp

        special = xp.special
        own = {
            "softplus": xp.nn.functional.softplus,
            "pick": lambda x, y: x.gather(1, y[:, None].long())[:, 0],
            "wide": lambda x: x.float() if x.dtype in (xp.float16, xp.bfloat16) else x,
        }
    else:
        if library == "JAX":
            import jax.numpy as xp
            from jax import nn
            from jax.scipy import special

            softplus = nn.softplus
        else:
            from scipy import special

            xp, softplus = np, special.softplus
        own = {
            "softplus": softplus,
            "pick": lambda x, y: xp.take_along_axis(x, y[:, None].astype(int), axis=1)[:, 0],
            "wide": widened if library == "JAX" else lambda x: widened(x) if x.itemsize == 2 else x,
        }
    return SimpleNamespace(
        library=library,
        **own,
        **{name: getattr(xp, name) for name in ("log", "log1p", "exp", "sqrt")},
        **{name: getattr(special, name) for name in ("expit", "erf", "entr", "xlogy")},
        **{name: _along_classes(special, name) for name in ("softmax", "log_softmax", "logsumexp")},
    )


def _along_classes(module: Any, name: str) -> Function:
    function = getattr(module, name)
    if module.__name__.startswith("torch"):
        return partial(function, dim=1)
    return partial(function, axis=1)


def formula_peers(
    formula: Function, data: Data, columns: Sequence[Column], truth: Any = None
) -> dict[str, Peer | None]:
    """Each runs `formula(operations, *columns)`. PyTorch gets the first column as `truth`."""
    values = data.draw.values

    def as_first(array: Any) -> Any:
        return as_tensor(array if truth is None else array.astype(truth, copy=False))

    def bound(library: str) -> Function:
        return _widening(formula, library, data.holder.half)

    def by_jax() -> Any:
        return jax_call(bound("JAX"), *(column.array for column in columns))

    compiles = values >= JAX_MIN_VALUES and not any(column.read for column in columns)
    in_numpy = values <= NUMPY_MAX_VALUES and data.holder.dtype != "bfloat16"
    return {
        "PyTorch": lambda: on_arrays(bound("PyTorch"), columns, as_first, as_tensor)(),
        "JAX": by_jax if compiles else None,
        "NumPy": (lambda: on_arrays(bound("NumPy"), columns, np.asarray)()) if in_numpy else None,
    }


def gradient_peers(loss: Function, data: Data, truth: Any = None) -> dict[str, Peer | None]:
    """Each gives `loss(operations, *data.columns)` and its gradient for every prediction."""
    y, predictions = data.y.array, [column.array for column in data.predictions.values()]
    weights = [data.weights.array] if data.weights else []

    def by_pytorch() -> Any:
        bound, fixed = _widening(loss, "PyTorch", data.holder.half), [*map(as_tensor, weights)]
        labels = y if truth is None else y.astype(truth, copy=False)
        return torch_gradient_call(lambda *free: bound(*free, *fixed), labels, *predictions)

    def by_jax() -> Any:
        bound = _widening(loss, "JAX", data.holder.half)
        truths = [y, *weights]
        return jax_gradient_call(lambda t, *free: bound(t[0], *free, *t[1:]), truths, *predictions)

    return {"PyTorch": by_pytorch, "JAX": by_jax if data.draw.values >= JAX_MIN_VALUES else None}


def reduced(per_row: Function, data: Data, reduction: str) -> Function:
    """Adds the weights, which come last, and the reduction to a formula for each row."""

    if data.weights:
        return lambda ops, *arrays: weighted(per_row(ops, *arrays[:-1]), arrays[-1], reduction)
    if reduction == "sum":
        return lambda ops, *arrays: per_row(ops, *arrays).sum()
    return per_row if reduction == "none" else lambda ops, *arrays: per_row(ops, *arrays).mean()


def weighted(losses: Any, weights: Any, reduction: str) -> Any:
    terms = losses * weights
    if reduction == "none":
        return terms
    return terms.sum() if reduction == "sum" else terms.sum() / weights.sum()


def _widening(formula: Function, library: str, half: bool) -> Function:
    """Half precision is computed in float32, as poprisk does."""
    ops = operations(library)
    if half:
        return lambda *arrays: formula(ops, *map(ops.wide, arrays))
    return partial(formula, ops)
