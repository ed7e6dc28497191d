"""Labels and groups of any type as integer codes."""

import sys
from typing import Any, NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs.arrays import is_missing
from poprisk._inputs.containers import as_array
from poprisk._inputs.libraries import LIBRARY
from poprisk._inputs.precision import widened
from poprisk._types import Array, ArrayLike

_FEW_ROWS = 4096  # up to here, a categorical's strings cost less than polars' query for its codes


class Factors(NamedTuple):
    """`names[codes]` gives the values back. A missing value has the code -1.

    A categorical may bring names that no row has.
    """

    codes: Array
    names: list[Any]


def factorize(source: ArrayLike, name: str) -> Factors:
    """Number the distinct values of an array-like. Values that compare equal share a code."""
    array = source
    if type(source) is not np.ndarray or source.dtype.kind == "V":
        if (encoded := dictionary_of(source)) is not None:
            return encoded
        array = widened(as_array(source, name))
    if array.dtype.kind == "T":
        array = array.astype(object)
    flat = array.ravel()
    codes, first = _core.number_values(flat)
    distinct = flat[first]
    items = list(distinct) if array.dtype.kind in "Mm" else distinct.tolist()
    if array.dtype.kind in "biuUS":
        return Factors(codes.reshape(array.shape), items)
    # Equal objects at different addresses, 0.0 and -0.0, and every NaN still have codes apart.
    try:
        return _without_missing(codes.reshape(array.shape), items)
    except TypeError as error:
        raise TypeError(f"{name} must hold one label per entry: {error}") from None


def dictionary_of(source: Any) -> Factors | None:
    """The codes of a categorical or string column, from the library that holds it."""
    library = LIBRARY[type(source)]
    if library == "pandas":
        if getattr(source, "ndim", 0) != 1 or source.dtype.kind not in "OU":
            return None
        values = getattr(source, "_values", source)  # a MultiIndex refuses `.array`
        if hasattr(values, "categories"):
            return Factors(values.codes, values.categories.tolist())
        if getattr(source.dtype, "storage", None) == "pyarrow":
            return dictionary_of(values.__arrow_array__())
    elif library == "polars":
        return _polars_dictionary(source) if hasattr(source, "to_physical") else None
    elif library == "pyarrow" and hasattr(source, "dictionary_encode"):
        return _arrow_dictionary(source)
    return None


def _polars_dictionary(source: Any) -> Factors | None:
    polars = sys.modules["polars"]
    dtype = type(getattr(source, "dtype", None))
    if dtype is polars.String:
        return _streamed_strings(source)
    if dtype not in (polars.Categorical, polars.Enum):
        return None
    if len(source) <= _FEW_ROWS:
        return _streamed_strings(source.cast(polars.String))
    codes, first = _core.number_values(np.ascontiguousarray(source.to_physical().to_numpy()))
    return _without_missing(codes, [source[row] for row in first.tolist()])


def _arrow_dictionary(source: Any) -> Factors | None:
    pyarrow = sys.modules["pyarrow"]
    kind, chunked = source.type, hasattr(source, "chunks")
    if str(kind) in ("string", "large_string", "string_view"):
        return _streamed_strings(source if chunked else pyarrow.chunked_array([source]))
    if not pyarrow.types.is_dictionary(kind):
        return None
    names: list[Any] = []
    parts, dictionary, first = [np.empty(0, np.int32)], None, 0
    for chunk in source.chunks if chunked else [source]:
        # A dictionary may hold nulls and repeats, and each chunk may have its own.
        if dictionary is None or not chunk.dictionary.equals(dictionary):
            dictionary, first = chunk.dictionary, len(names)
            names += [*dictionary.to_pylist(), None]
        parts.append(chunk.indices.cast("int32").fill_null(len(dictionary)).to_numpy() + first)
    return _without_missing(np.concatenate(parts), names)


def _streamed_strings(source: Any) -> Factors | None:
    if not hasattr(source, "__arrow_c_stream__"):
        return None
    codes, names = _core.number_strings(source.__arrow_c_stream__())
    return _without_missing(codes, names) if None in names else Factors(codes, names)


def _without_missing(codes: Array, items: list[Any]) -> Factors:
    """The factors of `items[codes]`, where items may be missing or repeated."""
    names = [item for item in dict.fromkeys(items) if not is_missing(item)]
    if len(names) < len(items):
        index = {item: code for code, item in enumerate(names)}
        codes = np.array([index.get(item, -1) for item in items], np.int32)[codes, ...]
    return Factors(codes, names)
