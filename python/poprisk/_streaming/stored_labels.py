"""Class names and group keys as strict JSON, and back."""

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

# By tag: the type, and how it is written and read. A datetime is also a date, so it comes first.
_TAGGED: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "datetime64": (np.datetime64, str, np.datetime64),
}


def encoded(label: Any) -> Any:
    """A JSON value that `decoded` turns into an equal label."""
    if isinstance(label, np.generic) and label.dtype.kind not in "Mm":
        label = label.item()
    if label is None or isinstance(label, (str, int)):
        return label
    if isinstance(label, tuple):
        return [encoded(part) for part in label]
    for tag, (kind, write, read) in _TAGGED.items():
        if isinstance(label, kind) and read(text := write(label)) == label:
            return {tag: text}
    raise TypeError(
        f"the group or class {label!r} is a {type(label).__name__}, which a saved accumulator "
        "cannot hold; use strings, numbers or dates, or pickle the accumulator"
    )


def decoded(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(decoded, value))
    if isinstance(value, dict):
        ((tag, text),) = value.items()
        return _TAGGED[tag][2](text)
    return value
