"""Values and arrays that nobody should pass, and somebody will."""

import datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd

from support.arrays import LAYOUTS

NUMBERS = [0, -1, 1, 2, 3, 0.5, -0.5, 1.5, 2**24 + 1, 2**40, 2**63, -(2**63), 10**400, True]
NUMBERS += [np.nan, np.inf, -np.inf, 1e308, -1e308, 1e-320, 1e-30, 1 - 2**-53]
OBJECTS = [
    None,
    "",
    "mean",
    "1",
    b"1",
    1j,
    np.complex64(1),
    object(),
    Decimal("0.5"),
    Fraction(1, 2),
]
OBJECTS += [pd.NA, datetime.date(2020, 1, 1), np.datetime64("2020"), np.float16(0.5), ...]
COLLECTIONS = [[], [[]], (), {}, {0: 1}, {0, 1}, [0, 1], (0, 1, 2), [None], [[0], [0, 1]], range(3)]
COLLECTIONS += [["a", "b"], np.array(1), np.array("a"), np.array([0.5, 0.5]), np.zeros((2, 2))]
COLLECTIONS += [[np.nan, 1], [np.inf, -np.inf], [1e308, 1e308], [1e-320, 1], pd.Series([1, 2])]
VALUES = NUMBERS + OBJECTS + COLLECTIONS

# What one entry of an array may hold.
ENTRIES = [
    np.nan,
    np.inf,
    -np.inf,
    -1.0,
    0.0,
    0.5,
    7.0,
    2.0**40,
    1e-320,
    1e-40,
    1e30,
    1e300,
    -1e300,
]


def with_entry(array, position, value):
    changed = array.astype(object if value is None or isinstance(value, str) else float)
    changed[position] = value
    return changed


def _cast(dtype):
    def cast(array):
        with np.errstate(all="ignore"):
            return array.astype(dtype)

    return cast


# Each turns a clean array into one that may mean something else, or nothing.
DAMAGE = {
    "empty": lambda a: a[:0],
    "no columns": lambda a: np.empty((len(a), 0)),
    "one row": lambda a: a[:1],
    "one number": lambda a: a.flat[0],
    "short": lambda a: a[:-1],
    "leading axis": lambda a: a[None],
    "trailing axes": lambda a: a[..., None, None],
    "doubled": lambda a: np.stack([a, a], -1),
    "swapped axes": lambda a: a.T,
    "flat": np.ravel,
    "constant": lambda a: np.broadcast_to(a[0], a.shape),
    "zeros": np.zeros_like,
    "ones": np.ones_like,
    "negated": np.negative,
    "huge": lambda a: a * 1e300,
    "tiny": lambda a: a * 1e-310,
    "all missing": lambda a: np.full(a.shape, None),
    "masked": lambda a: np.ma.masked_where(a == a.flat[0], a),
    "ragged": lambda a: [*a.tolist(), [0, 1, 2, 3]],
    "generator": lambda a: iter(a.tolist()),
    "named": lambda a: {"a": a},
    "text among numbers": lambda a: with_entry(a, 3, "n/a"),
    "records": lambda a: np.zeros(a.shape, [("a", "f4"), ("b", "i2")]),
    **{str(code): _cast(code) for code in ("?", "i1", "u8", "c16", "U4", "S4", "m8[s]", "T", "V8")},
}


def _table(array):
    return pd.Series(array) if array.ndim == 1 else pd.DataFrame(array)


def _whole(dtype):
    return lambda a: a.astype(dtype) if (a == a.astype(dtype)).all() else a


# Each keeps the values of a clean array.
HOLDERS = {
    **LAYOUTS,
    "list": np.ndarray.tolist,
    "objects": _cast(object),
    "long double": _cast(np.longdouble),
    "float32": _cast(np.float32),
    "float16": _cast(np.float16),
    "big-endian float32": _cast(">f4"),
    "int8": _whole(np.int8),
    "int64": _whole(np.int64),
    "column": lambda a: a[:, None] if a.ndim == 1 else a,
    "unmasked": np.ma.masked_array,
    "pandas": _table,
    "nullable": lambda a: _table(a).astype("Float64"),
    "categorical": lambda a: pd.Categorical(a, np.unique([*a, 99.0])) if a.ndim == 1 else a,
}
