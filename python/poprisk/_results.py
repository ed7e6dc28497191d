"""What result objects have in common."""

from typing import Any

import numpy as np

from poprisk._types import Array


class Result:
    """A frozen object whose `_fields` make its `repr` and its `to_dict()`."""

    _fields: tuple[str, ...] = ()

    def __init__(self, **values: Any) -> None:
        self.__dict__.update(values)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is read-only")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{type(self).__name__} is read-only")

    def to_dict(self) -> dict[str, Any]:
        """The fields by name. Those of a table are its columns, ready for `pandas.DataFrame`."""
        return {name: getattr(self, name) for name in self._fields}

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={brief(value)}" for name, value in self.to_dict().items())
        return f"{type(self).__name__}({fields})"


def brief(value: object) -> str:
    """A value in few characters."""
    if isinstance(value, np.ndarray):
        text = np.array2string(value, precision=4, threshold=8, edgeitems=2, separator=", ")
        return " ".join(text.split())
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


def frozen(array: Array) -> Array:
    """Make an array that a result owns read-only."""
    array.setflags(write=False)
    return array
