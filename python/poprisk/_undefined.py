"""What happens when a metric has no value."""

import math
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

_HUSHED = ContextVar("hushed", default=False)


class UndefinedMetricWarning(UserWarning):
    """A metric has no value on these rows, and NaN stands in for it."""


@contextmanager
def hushed() -> Iterator[None]:
    """Inside a table or a resample, undefined is a silent NaN."""
    token = _HUSHED.set(True)
    try:
        yield
    finally:
        _HUSHED.reset(token)


def warn_user(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    """Warn at the line that called into poprisk."""
    if _HUSHED.get():
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "poprisk":
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)


def undefined(what: str, reason: str) -> float:
    """Warn that `what` is undefined, and return NaN."""
    warn_user(f"{what} is undefined: {reason}")
    return math.nan
