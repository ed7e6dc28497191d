"""Which tensors the kernels can read, and passing them to and from NumPy without a copy."""

import numpy as np
import torch
from torch import _C, Tensor
from torch.autograd import forward_ad

from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.precision import BFLOAT16, FLOAT32, FLOAT64
from poprisk._types import Array

NUMPY_DTYPES = {
    torch.float32: FLOAT32,
    torch.float64: FLOAT64,
    torch.float16: np.dtype(np.float16),
    torch.bfloat16: BFLOAT16,
}
_PLAIN_TYPES = (Tensor, torch.nn.Parameter)


def are_readable(*tensors: Tensor | None) -> bool:
    """Whether these are plain CPU tensors, with nothing recording or transforming the operators."""
    if (
        torch.compiler.is_compiling()
        or _C._are_functorch_transforms_active()
        or _C._is_torch_function_mode_enabled()
        or _C._len_torch_dispatch_stack()
        or _C._is_tracing()
        or forward_ad._current_level >= 0
    ):
        return False
    for tensor in tensors:
        if tensor is not None and not (
            type(tensor) in _PLAIN_TYPES
            and tensor.is_cpu
            and not tensor.is_nested
            and _C._has_storage(tensor)  # sparse and batched tensors have none
        ):
            return False
    return True


def result_dtype(input: Tensor, *constants: Tensor | None) -> torch.dtype | None:
    """The dtype of a loss, or None if PyTorch would promote, refuse or differentiate a constant."""
    dtype = input.dtype
    if dtype not in NUMPY_DTYPES or not input.numel():
        return None
    autocast = dtype is not torch.float64 and torch.is_autocast_enabled("cpu")
    for constant in constants:
        if constant is None:
            continue
        if constant.requires_grad and torch.is_grad_enabled():
            return None
        if constant.dtype is not dtype and not (autocast and constant.dtype is torch.float32):
            return None
    return torch.float32 if autocast else dtype


def to_array(tensor: Tensor) -> Array:
    return as_numbers(tensor, "a tensor")


def to_tensor(array: Array) -> Tensor:
    if array.dtype is BFLOAT16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def broadcast(tensor: Tensor | None, shape: tuple[int, ...]) -> Array | None:
    """The tensor with leading axes of length 1 added, which is how the kernels broadcast."""
    if tensor is None:
        return None
    array = to_array(tensor)
    return array.reshape((1,) * (len(shape) - array.ndim) + array.shape)


def broadcasts_to(tensor: Tensor | None, shape: tuple[int, ...]) -> bool:
    if tensor is None or tensor.shape == shape:
        return True
    pairs = zip(reversed(tensor.shape), reversed(shape), strict=False)
    return tensor.ndim <= len(shape) and all(given in (1, wanted) for given, wanted in pairs)
