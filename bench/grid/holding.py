"""The ways in which users hold an array: precision, layout, kind of label and container."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..peers.case import Array
from ..peers.frameworks import as_tensor
from .draw import Draw

FULL = ("float32", "float64")
DTYPES = (*FULL, *FULL, "float16", "bfloat16")
ARRAYS = ("numpy", "numpy", "tensor")
CONTAINERS = (*ARRAYS, "numpy", "numpy", "list", "pandas", "polars")

_MAX_OBJECTS = 10**6  # Nobody holds more values than this as Python objects.
_MAX_FRAME_COLUMNS = 1_001


@dataclass(frozen=True)
class Column:
    """One argument: `array` in numbers, and `held` as the user has it.

    Reading a list or coding strings is most of a job, so a peer that takes neither calls `read` on
    the clock. Every other conversion is made for it beforehand.
    """

    array: Array
    held: Any
    read: Callable[[], Array] | None = None


@dataclass(frozen=True)
class Holder:
    container: str
    dtype: str
    layout: str

    @classmethod
    def drawn(
        cls,
        draw: Draw,
        dtypes: tuple[str, ...] = DTYPES,
        containers: tuple[str, ...] = CONTAINERS,
        images: bool = False,
    ) -> Holder:
        """Call it once the shape is drawn."""
        matrix = len(draw.shape) > 1
        unfit = {"list"} if draw.values > _MAX_OBJECTS else set()
        if matrix and draw.shape[1] > _MAX_FRAME_COLUMNS:
            unfit |= {"pandas", "polars"}
        container = draw.pick("container", *(name for name in containers if name not in unfit))
        if container == "list":
            return cls(container, "float64", "C")
        if container in ("pandas", "polars"):
            return cls(container, draw.pick("dtype", *(d for d in dtypes if d in FULL)), "C")
        dtype = draw.pick("dtype", *dtypes)
        if dtype == "bfloat16":  # NumPy has no such type.
            container = draw.note("container", "tensor")
        layouts = ["C", "C", "C", "strided", *["Fortran"] * matrix, *["channel-first"] * images]
        return cls(container, dtype, draw.pick("layout", *layouts))

    @property
    def half(self) -> bool:
        return self.dtype not in FULL

    def floats(self, values: Array) -> Column:
        if self.dtype == "bfloat16":
            import ml_dtypes

            return self.column(values.astype(ml_dtypes.bfloat16))
        return self.column(values.astype(self.dtype, copy=False))

    def column(self, values: Array) -> Column:
        array = self._laid_out(values)
        held = self._contained(array)
        return Column(array, held, (lambda: np.asarray(held)) if self.container == "list" else None)

    def labels(self, draw: Draw, codes: Array, classes: int, text: bool) -> tuple[Column, Any]:
        """The labels, and the names of the classes if they are strings."""
        kinds = ["int64"] * 3 + ["int32"] + ["uint8"] * (classes <= 256)
        if classes == 2 and len(draw.shape) == 1:
            kinds += ["bool", "signs"]
        if text and codes.ndim == 1 and self.container != "tensor" and codes.size <= _MAX_OBJECTS:
            kinds += ["strings"] + ["categorical"] * (self.container in ("pandas", "polars"))
        kind = draw.pick("labels", *kinds)
        if kind == "signs":
            signs = self.column(2 * codes - 1)
            return Column(codes, signs.held, signs.read and (lambda: np.equal(signs.held, 1))), None
        if kind in ("strings", "categorical"):
            return self.strings(codes, classes, categorical=kind == "categorical")
        return self.column(codes.astype(kind, copy=False)), None

    def strings(self, codes: Array, count: int, categorical: bool = False) -> tuple[Column, Any]:
        import pandas
        import polars

        names = [f"c{code:06}" for code in range(count)]
        held = self._contained(np.array(names)[codes])
        if categorical:
            pandas_held = self.container == "pandas"
            held = held.astype("category") if pandas_held else held.cast(polars.Categorical)
        index = pandas.Index(names)

        def read() -> Array:
            if count == 2:
                return np.asarray((np.asarray(held) if type(held) is list else held) == names[1])
            return np.asarray(index.get_indexer(held))

        return Column(codes, held, read), names

    def _laid_out(self, array: Array) -> Array:
        if self.layout == "Fortran":
            return np.asfortranarray(array)
        if self.layout == "strided":
            return np.repeat(array, 2, axis=-1)[..., ::2]
        return array

    def _contained(self, array: Array) -> Any:
        if self.container == "tensor":
            return as_tensor(array)
        if self.container == "list":
            return array.tolist()
        if self.container == "pandas":
            import pandas

            return pandas.Series(array) if array.ndim == 1 else pandas.DataFrame(array)
        if self.container == "polars":
            import polars

            if array.ndim == 1:
                return polars.Series(array)
            return polars.DataFrame(array, orient="row")
        return array
