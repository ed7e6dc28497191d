"""The arrays that results are written to."""

from typing import Any

import numpy as np

from poprisk._core import new_result
from poprisk._inputs.precision import result_dtype
from poprisk._types import Array


def output_like(source: Array, out: Any, *others: Array | None) -> Array:
    """A new array in the layout of `source`, or `out` once it is known to be safe to write.

    `out` may be `source` itself, and may overlap neither it otherwise nor any of `others`.
    """
    dtype = result_dtype(source)
    if out is None:
        return new_result(source, dtype)
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out.dtype != dtype:
        raise TypeError(f"out has dtype {out.dtype}, but the result is {dtype}")
    if out.shape != source.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {source.shape}")
    if not out.flags.writeable or (not out.flags.forc and _overlaps_itself(out)):
        raise ValueError("out is read-only or overlaps itself; pass an ordinary array")
    for other in (source, *others):
        if (
            other is not None
            and np.may_share_memory(out, other)
            and not (other is source and is_same_view(out, source))
            and np.shares_memory(out, other)
        ):
            raise ValueError(
                "out overlaps an input; pass the predictions themselves, or a separate array"
            )
    return out


def is_same_view(a: Array, b: Array) -> bool:
    return a is b or (
        a.dtype == b.dtype and a.strides == b.strides and a.ctypes.data == b.ctypes.data
    )


def _overlaps_itself(array: Array) -> bool:
    reach = array.itemsize
    for stride, extent in sorted(
        (abs(s), n) for s, n in zip(array.strides, array.shape, strict=True) if n > 1
    ):
        if stride < reach:
            return True
        reach += stride * (extent - 1)
    return False
