"""Telling whose array an argument is, without importing anyone."""

from functools import lru_cache
from typing import Any

_LIBRARIES = ("torch", "pandas", "polars", "pyarrow", "numpy.ma")


def library_of(source: Any) -> str | None:
    """The library that defines its class or a base of that, if such arrays need special care."""
    return _library_of_class(source.__class__)


@lru_cache
def _library_of_class(kind: type) -> str | None:
    modules = [f"{base.__module__}." for base in kind.__mro__]
    return next(
        (name for name in _LIBRARIES if any(m.startswith(f"{name}.") for m in modules)), None
    )
