"""Labels and groups of any type as integer codes."""

import sys
from typing import Any, NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs.arrays import as_array, is_missing, widened
from poprisk._types import Array, ArrayLike


class Factors(NamedTuple):
    """`names[codes]` gives the values back. A missing value has the code -1.

    A categorical may bring names that no row has.
    """

    codes: Array
    names: list[Any]


def factorize(source: ArrayLike, name: str) -> Factors:
    """Number the distinct values of an array-like. Values that compare equal share a code."""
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
        names = [item for item in dict.fromkeys(items) if not is_missing(item)]
    except TypeError as error:
        raise TypeError(f"{name} must hold one label per entry: {error}") from None
    if len(names) < len(items):
        index = {item: code for code, item in enumerate(names)}
        codes = np.array([index.get(item, -1) for item in items], np.int32).take(codes)
    return Factors(codes.reshape(array.shape), names)


def dictionary_of(source: Any) -> Factors | None:
    """The codes of a categorical or string column, from the library that holds it."""
    library = type(source).__module__.partition(".")[0]
    if library == "pandas":
        if getattr(source, "ndim", 0) != 1 or (
            source.dtype.kind != "O" and source.dtype.kind != "U"
        ):
            return None
        values = getattr(source, "array", source)
        if hasattr(values, "categories"):
            return Factors(values.codes, values.categories.tolist())
        if getattr(source.dtype, "storage", None) == "pyarrow":
            codes, names = values.factorize()
            return Factors(codes, names.tolist())
    elif library == "polars":
        polars = sys.modules["polars"]
        textual = (polars.String, polars.Categorical, polars.Enum)
        if isinstance(source, polars.Series) and source.dtype in textual:
            names = source.drop_nulls().unique(maintain_order=True).cast(polars.String)
            codes = source.cast(polars.Enum(names)).to_physical().cast(polars.Int32)
            return Factors(codes.fill_null(-1).to_numpy(), names.to_list())
    elif library == "pyarrow" and hasattr(source, "dictionary_encode"):
        types = sys.modules["pyarrow"].types
        if (
            types.is_string(source.type)
            or types.is_large_string(source.type)
            or types.is_dictionary(source.type)
        ):
            encoded = source.dictionary_encode()
            if hasattr(encoded, "combine_chunks"):
                encoded = encoded.combine_chunks()
            codes = encoded.indices.cast("int32").fill_null(-1).to_numpy()
            return Factors(codes, encoded.dictionary.to_pylist())
    return None
