"""The plain array inside a container, where there is one: no copy, no missing values, no work."""

import sys
from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from poprisk._inputs.libraries import LIBRARY
from poprisk._inputs.precision import BFLOAT16, KERNEL_DTYPES
from poprisk._types import Array


class Wrapper(NamedTuple):
    """How to open containers of one class. The bindings know the fields by position."""

    # Anything but an array means that there is none.
    array_of: Callable[[Any], Any]
    index_of: Callable[[Any], Any] | None = None


def plain_array(source: Any) -> Array | None:
    """The array that `source` is or holds, if kernels can read that as it is."""
    array = source if type(source) is np.ndarray else WRAPPERS[type(source)][0](source)
    return array if type(array) is np.ndarray and array.dtype in KERNEL_DTYPES else None


def tensor_array(tensor: Any) -> Any:
    """Through PyTorch's own conversion, which keeps the memory alive and in its place."""
    torch = sys.modules["torch"]
    if torch._is_functional_tensor(tensor):  # it would convert to junk
        raise TypeError("a tensor under torch.func.functionalize has no values to read")
    if tensor._is_zerotensor():  # a gradient of 0 may have no memory behind it
        tensor = torch.zeros(tensor.shape, dtype=tensor.dtype)
    if tensor.dtype is not torch.bfloat16:
        return tensor.numpy(force=True)
    resolved = tensor.resolve_neg() if tensor.is_neg() else tensor
    return resolved.view(torch.int16).numpy(force=True).view(BFLOAT16)


def _single_block(frame: Any) -> Any:
    return frame._values if frame._can_fast_transpose else None


def polars_view(inner: Any) -> Any:
    """The array of the Rust object behind a polars column."""
    # A view shows junk for a null, and nested columns may hide some.
    array = None if inner.null_count() else inner.to_numpy_view()
    return array if array is not None and array.ndim == 1 else None


def _polars_column(column: Any) -> Any:
    inner = getattr(column, "_s", None)
    return polars_view(inner) if hasattr(inner, "to_numpy_view") else None


class _Wrappers(dict[type, Wrapper]):
    def __missing__(self, kind: type) -> Wrapper:
        return self.setdefault(kind, _wrapper_for(kind))


def _wrapper_for(kind: Any) -> Wrapper:
    # A subclass from elsewhere may mean something else by its memory.
    own = LIBRARY[kind] == kind.__module__.partition(".")[0]
    match (LIBRARY[kind], kind.__name__) if own else None:
        case "torch", "Tensor" | "Parameter":
            return Wrapper(lambda tensor: tensor_array(tensor) if tensor.is_cpu else None)
        # These private names take a fraction of the time of to_numpy.
        case "pandas", "Series" if hasattr(kind, "_values"):
            return Wrapper(attrgetter("_values"), attrgetter("index"))
        case "pandas", "DataFrame" if hasattr(kind, "_can_fast_transpose"):
            return Wrapper(_single_block, attrgetter("index"))
        case "polars", "Series":
            return Wrapper(_polars_column)
    return Wrapper(lambda _: None)


WRAPPERS = _Wrappers()
