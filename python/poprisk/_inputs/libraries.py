"""Telling whose array an argument is, without importing anyone."""

from functools import lru_cache

_LIBRARIES = ("torch", "pandas", "polars", "pyarrow", "numpy.ma")


@lru_cache
def library_of(kind: type) -> str | None:
    """The library that defines this class or a base of it, if its arrays need special care."""
    modules = [f"{base.__module__}." for base in kind.__mro__]
    return next(
        (name for name in _LIBRARIES if any(m.startswith(f"{name}.") for m in modules)), None
    )
