"""The plain array inside a container, where there is one: no copy, no missing values, no work."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

from poprisk import _core
from poprisk._inputs.libraries import LIBRARY
from poprisk._inputs.precision import BFLOAT16


class Wrapper(NamedTuple):
    """How to open containers of one class. The bindings know the fields by position."""

    # Anything but an array means that there is none. The array may last only as long as the call.
    array_of: Callable[[Any], Any]
    index_of: Callable[[Any], Any] | None = None


def _tensor_wrapper(exchange: object) -> Wrapper:
    view = _core.tensor_view
    # DLPack cannot say that PyTorch has yet to negate the values.
    return Wrapper(lambda tensor: None if tensor.is_neg() else view(exchange, BFLOAT16, tensor))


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
        case "torch", "Tensor" | "Parameter" if hasattr(kind, "__dlpack_c_exchange_api__"):
            return _tensor_wrapper(kind.__dlpack_c_exchange_api__)
        # These private names take a fraction of the time of to_numpy.
        case "pandas", "Series" if hasattr(kind, "_values"):
            return Wrapper(attrgetter("_values"), attrgetter("index"))
        case "pandas", "DataFrame" if hasattr(kind, "_can_fast_transpose"):
            return Wrapper(_single_block, attrgetter("index"))
        case "polars", "Series":
            return Wrapper(_polars_column)
    return Wrapper(lambda _: None)


WRAPPERS = _Wrappers()
