"""Dask collections as the arguments of one call per partition. Only `poprisk.dask` imports this."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.base import is_dask_collection
from dask.delayed import Delayed, delayed

from poprisk._inputs.options import axis_index

_SPREADS = ("var", "std", "log_var")
_ALIGN = "take them from one dataframe, or give arrays of known chunks (.compute_chunk_sizes())"

# An argument's name and, if the argument is a mapping of columns, a key of that.
Place = tuple[Any, ...]


def partitions_of(arguments: dict[str, Any], axis: int) -> list[Delayed]:
    """One delayed dict of keyword arguments for each stretch of the first axis."""
    arrays: dict[Place, Any] = {}
    frames: dict[Place, Any] = {}
    constants: dict[Place, Any] = {}
    for place, value in _places(arguments).items():
        if isinstance(value, da.Array) and value.ndim:
            arrays[place] = value
        elif is_dask_collection(value) and hasattr(value, "map_partitions"):
            frames[place] = value
        elif _is_shared(place[0], value, arguments):
            constants[place] = np.asarray(value)
        else:
            raise TypeError(
                f"{place[0]} is a {type(value).__name__}, not a Dask array or dataframe column; "
                "wrap it with dask.array.from_array or dask.dataframe.from_pandas"
            )
    dims = max(value.ndim for value in (*arrays.values(), *frames.values()))
    if dims > 1 and axis_index(axis, dims) == 0:
        raise ValueError("axis is 0, but partitions split the first axis; transpose the array")

    sources = [_blocks(array) for array in _aligned(arrays)]
    counts = {place[0]: len(blocks) for place, blocks in zip(arrays, sources, strict=True)}
    if frames:
        sources.append(_bundles(frames))
        counts[next(iter(frames))[0]] = len(sources[-1])
    _check_counts(counts)
    assemble = delayed(partial(_assemble, constants, [*arrays], [*frames]), pure=False)
    return [assemble(*pieces) for pieces in zip(*sources, strict=True)]


def _places(arguments: dict[str, Any]) -> dict[Place, Any]:
    places: dict[Place, Any] = {}
    for name, value in arguments.items():
        if name in ("groups", "clusters") and isinstance(value, Mapping) and value:
            places.update({(name, key): column for key, column in value.items()})
        elif value is not None:
            places[name,] = value
    return places


def _is_shared(name: str, value: Any, arguments: dict[str, Any]) -> bool:
    """Whether this is one mean or spread for all rows."""
    if name in _SPREADS:
        return np.ndim(value) < np.ndim(arguments["y"])
    return name == "mean" and np.ndim(value) == 0


def _check_counts(counts: dict[str, int]) -> None:
    if len(set(counts.values())) > 1:
        listed = ", ".join(f"{name} has {count}" for name, count in counts.items())
        raise ValueError(f"the numbers of partitions differ ({listed}); {_ALIGN}")


def _aligned(arrays: dict[Place, Any]) -> list[Any]:
    """Whole rows, cut at the same places where those are known."""
    whole = [array.rechunk(dict.fromkeys(range(1, array.ndim), -1)) for array in arrays.values()]
    lengths = {place[0]: array.shape[0] for place, array in arrays.items()}
    if not whole or any(map(math.isnan, lengths.values())):
        return whole
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise ValueError(f"the numbers of rows differ ({listed}); give one value per row")
    # The largest array stays as it is, so that the least data moves and no task grows.
    chunks = max(whole, key=lambda array: (array.size, array.numblocks[0])).chunks[0]
    return [array.rechunk({0: chunks}) for array in whole]


def _blocks(array: Any) -> list[Delayed]:
    return list(array.to_delayed().ravel())


def _bundles(frames: dict[Place, Any]) -> list[Delayed]:
    """The partitions of all columns, from one expression.

    Optimised apart, each column would read the files again and might group them differently.
    """
    _check_counts({place[0]: frame.npartitions for place, frame in frames.items()})
    first, *others = frames.values()
    bundled = first.map_partitions(
        _bundle, *others, meta=(None, object), enforce_metadata=False, align_dataframes=False
    )
    return list(bundled.to_delayed())


def _bundle(*pieces: Any) -> Any:
    import pandas

    return pandas.Series([dict(enumerate(pieces))])


def _assemble(
    constants: dict[Place, Any], arrays: list[Place], frames: list[Place], *pieces: Any
) -> dict[str, Any]:
    values = constants | dict(zip(arrays, pieces, strict=False))
    if frames:
        values |= zip(frames, pieces[-1].item().values(), strict=True)
    arguments: dict[str, Any] = {}
    for (name, *key), value in values.items():
        if key:
            arguments.setdefault(name, {})[key[0]] = value
        else:
            arguments[name] = value
    return arguments
