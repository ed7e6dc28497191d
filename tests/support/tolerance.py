"""The library's accuracy promise, as assertions."""

import numpy as np


def result_dtype(dtype):
    """The type of the arrays returned for predictions of this type."""
    return np.dtype(np.float64 if np.dtype(dtype).itemsize == 8 else np.float32)


def tolerance(dtype):
    return 1e-12 if result_dtype(dtype) == np.float64 else 1e-5


def assert_close(actual, expected, dtype=np.float64, *, size=None, factor=1, note=""):
    """Each value is within tolerance times its true size, plus the smallest normal number.

    `dtype` is that of the predictions. Where terms cancel, `size` is the sum of their
    magnitudes. `factor` is 2 with a temperature, or when both sides carry rounding error.
    NaN and infinities must match exactly.
    """
    actual = np.asarray(actual, np.longdouble)
    expected = np.asarray(expected, np.longdouble)
    assert actual.shape == expected.shape, note
    size = np.abs(expected if size is None else size)
    allowed = factor * tolerance(dtype) * size + np.finfo(result_dtype(dtype)).smallest_normal
    with np.errstate(invalid="ignore"):
        near = np.abs(actual - expected) <= allowed
    identical = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    wrong = ~np.where(np.isfinite(expected) & np.isfinite(actual), near, identical)
    if wrong.any():
        at = tuple(np.argwhere(wrong)[0].tolist())
        raise AssertionError(
            f"{wrong.sum()} of {wrong.size} values are wrong; at {at} of {actual.shape}, "
            f"got {actual[at]!s} for {expected[at]!s} {note}"
        )


def assert_same_bits(actual, expected, note=""):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), note
    # Compared outside the assert, since pytest would spend minutes on a diff of the bytes.
    same = actual.tobytes() == expected.tobytes()
    assert same, f"the bits differ {note}"
