"""PyTorch's signatures, and the test of whether a kernel can serve a call."""

import torch
from torch import Tensor
from torch.nn import functional

from poprisk.torch._autograd import run
from poprisk.torch._kernels import BINARY_CROSS_ENTROPY, CROSS_ENTROPY, GAUSSIAN_NLL
from poprisk.torch._tensors import are_readable, broadcasts_to, result_dtype

# Below this, PyTorch's fused operators finish before Python has set a kernel up.
MIN_VALUES = 2**14
_VALUES_PER_ROW = 16  # what starting a row costs PyTorch
_BINARY_COST = 8  # of a value, where no graph is built
_REDUCTIONS = ("mean", "sum", "none")
_EXACT_IN_FLOAT32 = 2**24  # the kernels compare labels as floats


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`-sum(weight * target * log_softmax(input))` over axis 1, as in `torch.nn.functional`.

    `target` holds class indices, or probabilities in the shape of `input`.

    >>> import torch
    >>> from poprisk.torch import cross_entropy
    >>> cross_entropy(torch.zeros(2, 4), torch.tensor([3, -100]))
    tensor(1.3863)
    """
    if (
        _beats_fused_cross_entropy(input, target, label_smoothing)
        and are_readable(input, target, weight)
        and size_average is reduce is None
        and reduction in _REDUCTIONS
        and 0 <= label_smoothing <= 1
        and (dtype := _cross_entropy_dtype(input, target, weight, ignore_index))
    ):
        options = ignore_index, reduction, label_smoothing
        return run(CROSS_ENTROPY, dtype, input.requires_grad, (input, target, weight), *options)
    return functional.cross_entropy(
        input, target, weight, size_average, ignore_index, reduce, reduction, label_smoothing
    )


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """`-weight * (pos_weight * y * log(p) + (1 - y) * log(1 - p))`, as in `torch.nn.functional`.

    Here `p` is `sigmoid(input)` and `y` is `target`, element by element.

    >>> import torch
    >>> from poprisk.torch import binary_cross_entropy_with_logits
    >>> binary_cross_entropy_with_logits(torch.zeros(2), torch.tensor([0.0, 1.0]))
    tensor(0.6931)
    """
    tensors = input, target, weight, pos_weight
    if (
        isinstance(input, Tensor)
        and input.numel() * (1 if input.requires_grad else _BINARY_COST) >= MIN_VALUES
        and are_readable(*tensors)
        and size_average is reduce is None
        and reduction in _REDUCTIONS
        and (shape := input.shape) == target.shape
        and broadcasts_to(weight, shape)
        and broadcasts_to(pos_weight, shape)
        and (dtype := result_dtype(*tensors))
    ):
        return run(BINARY_CROSS_ENTROPY, dtype, input.requires_grad, tensors, reduction)
    return functional.binary_cross_entropy_with_logits(
        input, target, weight, size_average, reduce, reduction, pos_weight
    )


def gaussian_nll_loss(
    input: Tensor,
    target: Tensor,
    var: Tensor | float,
    full: bool = False,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> Tensor:
    """`(log(var) + (input - target)^2 / var) / 2`, as in `torch.nn.functional`.

    `var` is raised to `eps`, and its gradient passes through that. `full` adds `log(2 pi) / 2`.

    >>> import torch
    >>> from poprisk.torch import gaussian_nll_loss
    >>> gaussian_nll_loss(torch.zeros(2), torch.tensor([0.0, 2.0]), 1.0)
    tensor(1.)
    """
    if (
        are_readable(input, target, None if isinstance(var, float) else var)
        and reduction in _REDUCTIONS
        and eps >= 0
        and input.shape == target.shape
        and (dtype := result_dtype(input, target)) is input.dtype
        and (aligned := _aligned_variance(input, var)) is not None
    ):
        tracked = input.requires_grad or aligned.requires_grad
        return run(GAUSSIAN_NLL, dtype, tracked, (input, aligned, target), full, eps, reduction)
    return functional.gaussian_nll_loss(input, target, var, full, eps, reduction)


def _beats_fused_cross_entropy(input: Tensor, target: Tensor, smoothing: float) -> bool:
    if not (
        isinstance(input, Tensor)
        and isinstance(target, Tensor)
        and isinstance(smoothing, (int, float))
    ):
        return False
    # PyTorch fuses only the plain loss of class indices.
    if smoothing != 0 or target.dtype is not torch.int64:
        return True
    rows = 0 if input.requires_grad else target.numel()
    return input.numel() + _VALUES_PER_ROW * rows >= MIN_VALUES


def _cross_entropy_dtype(
    input: Tensor, target: Tensor, weight: Tensor | None, ignore_index: int
) -> torch.dtype | None:
    shape: tuple[int, ...] = tuple(input.shape)
    if not shape or type(ignore_index) is not int or abs(ignore_index) >= _EXACT_IN_FLOAT32:
        return None
    axis = min(len(shape) - 1, 1)
    if weight is not None and weight.shape != (shape[axis],):
        return None
    if target.dtype is torch.int64:
        fits = target.shape == shape[:axis] + shape[axis + 1 :]
        return result_dtype(input, weight) if fits else None
    fits = target.shape == shape and ignore_index < 0
    return result_dtype(input, target, weight) if fits else None


def _aligned_variance(input: Tensor, var: Tensor | float) -> Tensor | None:
    """`var` with the axes of `input` or none, if it has one of the shapes that PyTorch accepts."""
    if isinstance(var, float):
        return torch.tensor(var, dtype=input.dtype) if var >= 0 else None
    if var.dtype is not input.dtype:
        return None
    if var.shape == input.shape:
        return var
    if var.shape == input.shape[:-1]:
        return var.unsqueeze(-1)
    if var.ndim != input.ndim:
        return None
    differing = [given for given, full in zip(var.shape, input.shape, strict=True) if given != full]
    return var if differing == [1] else None
