"""The dtypes that kernels read, and what they round to."""

from typing import Any

import numpy as np

from poprisk._types import Array, ArrayLike

# NumPy has no bfloat16. A one-field record keeps the tag through slicing and broadcasting.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])
EXACT_IN_FLOAT64 = 2**53
FLOAT32 = np.dtype(np.float32)
FLOAT64 = np.dtype(np.float64)
_PLAIN = [np.dtype(code) for code in "?bBhHiIlLqQefd"]
KERNEL_DTYPES = frozenset([*_PLAIN, *(dtype.newbyteorder() for dtype in _PLAIN), BFLOAT16])


def result_dtype(array: Array) -> np.dtype[Any]:
    """float32 for float32 and half input, else float64."""
    dtype = array.dtype
    return FLOAT32 if dtype is FLOAT32 or (dtype.kind in "fV" and dtype.itemsize <= 4) else FLOAT64


def has_long_integers(array: Array) -> bool:
    """Whether it holds integers beyond those that float64 keeps apart."""
    if array.dtype.kind not in "iu" or array.itemsize < 8:
        return False
    return max(-int(array.min(initial=0)), int(array.max(initial=0))) > EXACT_IN_FLOAT64


def widened(array: Array) -> Array:
    """The array, with bfloat16 as the float32 that NumPy can compute on."""
    if array.dtype.kind != "V" or array.dtype != BFLOAT16:  # the second test alone is slow
        return array
    return np.asarray(array["bfloat16"].astype(np.uint32) << 16).view(FLOAT32)


def at_precision(values: ArrayLike, dtype: np.dtype[Any]) -> Array:
    """Thresholds or edges as float64, rounded to the precision of floating-point predictions."""
    exact = np.asarray(values, FLOAT64)
    if dtype == BFLOAT16:
        unit = np.ldexp(1.0, np.maximum(np.frexp(exact)[1], -125) - 8)
        with np.errstate(over="ignore"):
            return np.asarray(np.rint(exact / unit) * unit)
    if dtype.kind != "f" or dtype.itemsize == 8:
        return exact
    with np.errstate(over="ignore"):
        return exact.astype(dtype).astype(FLOAT64)
