"""Telling whose array an argument is, without importing anyone."""

_NAMES = ("torch", "pandas", "polars", "pyarrow", "numpy.ma")


class _Libraries(dict[type, str | None]):
    def __missing__(self, kind: type) -> str | None:
        modules = [f"{base.__module__}." for base in kind.__mro__]
        found = (name for name in _NAMES if any(m.startswith(f"{name}.") for m in modules))
        return self.setdefault(kind, next(found, None))


# For any class, the library that defines it or a base of it, if such arrays need special care.
LIBRARY = _Libraries()
