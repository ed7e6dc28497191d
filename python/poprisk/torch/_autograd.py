"""Joining a fused loss and gradient to PyTorch's graph."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from poprisk._types import Array
from poprisk.torch._tensors import NUMPY_DTYPES, are_readable, to_tensor

_LARGEST_IN_EVERY_DTYPE = 65504  # beyond a dtype's range, scalar_tensor raises


class Evaluation(NamedTuple):
    """What one pass of a kernel gives."""

    value: float  # the mean or the sum; NaN after a bad row
    losses: Array | None
    gradients: tuple[Array | None, ...]  # of the leading tensors


class Loss(NamedTuple):
    """One loss, twice. Both functions take the tensors, and then the same options."""

    # Before those: the dtype of "none" losses, and what to scale gradients by (None: skip them).
    kernel: Callable[..., Evaluation]
    host: Callable[..., Tensor]
    class_axis: bool = False


def run(
    loss: Loss, dtype: torch.dtype, tracked: bool, tensors: tuple[Any, ...], *options: Any
) -> Tensor:
    """The loss from the kernel, or from PyTorch if a row is bad or the result is not finite."""
    tracked = tracked and torch.is_grad_enabled()
    # A float16 gradient underflows unless the loss scale comes first, and a hook on saved tensors
    # (as in checkpointing) asks to keep memory free. Both wait for the backward pass.
    fused = (
        tracked
        and tensors[0].dtype is not torch.float16
        and torch._C._autograd._top_saved_tensors_default_hooks(False) is None
    )
    value, losses, gradients = loss.kernel(
        NUMPY_DTYPES[dtype], 1.0 if fused else None, *tensors, *options
    )
    if not math.isfinite(value):
        return loss.host(*tensors, *options)
    if losses is not None:
        result = to_tensor(losses)
    elif abs(value) < _LARGEST_IN_EVERY_DTYPE:
        result = torch.scalar_tensor(value, dtype=dtype)
    else:
        result = torch.from_numpy(np.array(value)).to(dtype)
    if not tracked:
        return result
    state = result, loss, options, gradients if fused else None
    return FusedLoss.apply(state, *tensors)  # type: ignore[no-any-return]


class FusedLoss(torch.autograd.Function):
    """The first backward pass takes the gradients of the forward pass; later ones recompute."""

    @staticmethod
    def forward(ctx: Any, state: tuple[Any, ...], *tensors: Tensor | None) -> Tensor:
        result: Tensor = state[0]
        ctx.loss, ctx.options, ctx.gradients = state[1:]
        ctx.save_for_backward(*tensors)
        return result

    @staticmethod
    def backward(ctx: Any, incoming: Tensor) -> tuple[Tensor | None, ...]:
        arrays, ctx.gradients = ctx.gradients, None
        if torch.is_grad_enabled() or not are_readable(incoming):
            return None, *_host_gradients(ctx, incoming)
        by_row = incoming.ndim > 0
        factor = 1.0 if by_row else incoming.item()
        if arrays is None:
            dtype = NUMPY_DTYPES[incoming.dtype]
            arrays = ctx.loss.kernel(dtype, factor, *ctx.saved_tensors, *ctx.options).gradients
            factor = 1.0
        if by_row and ctx.loss.class_axis:
            incoming = incoming.unsqueeze(1)
        gradients: list[Tensor | None] = [None] * len(ctx.needs_input_grad)
        for position, array in enumerate(arrays, 1):
            if array is not None and ctx.needs_input_grad[position]:
                gradient = to_tensor(array)
                # Autograd itself sums a gradient over the axes that its tensor was broadcast along.
                gradients[position] = gradient.mul_(incoming) if by_row or factor != 1 else gradient
        return tuple(gradients)


def _host_gradients(ctx: Any, incoming: Tensor) -> list[Tensor | None]:
    """Gradients from PyTorch's operators, which can be differentiated again or batched."""
    create_graph = torch.is_grad_enabled()
    needed = ctx.needs_input_grad[1:]
    with torch.enable_grad():
        # A new node for each tensor keeps the derivatives partial if one depends on another.
        tensors = [
            tensor.to(incoming.dtype, copy=True)
            if tensor is not None and tensor.is_floating_point()
            else tensor
            for tensor in ctx.saved_tensors
        ]
        value = ctx.loss.host(*tensors, *ctx.options)
    wanted = [tensor for tensor, need in zip(tensors, needed, strict=True) if need]
    found = iter(torch.autograd.grad(value, wanted, incoming, create_graph=create_graph))
    return [next(found) if need else None for need in needed]
