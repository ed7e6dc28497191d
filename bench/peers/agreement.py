"""Checks that two sides computed the same thing."""

from typing import Any

import numpy as np

from .case import Array

_CHUNK = 2**16  # Keeps the temporaries of a comparison in cache.


class DisagreementError(Exception):
    pass


def require_agreement(peer: str, ours: Any, theirs: Any, tolerance: float) -> None:
    our_parts, their_parts = _as_arrays(ours), _as_arrays(theirs)
    our_shapes = [part.shape for part in our_parts]
    their_shapes = [part.shape for part in their_parts]
    if our_shapes != their_shapes:
        raise DisagreementError(f"poprisk gives shapes {our_shapes}, {peer} {their_shapes}")
    for index, (our_part, their_part) in enumerate(zip(our_parts, their_parts, strict=True)):
        our_values, their_values = our_part.ravel(), their_part.ravel()
        position = _first_difference(our_values, their_values, tolerance)
        if position is not None:
            raise DisagreementError(
                f"result {index}, element {position}: poprisk gives {our_values[position]}, "
                f"{peer} {their_values[position]}"
            )


def _as_arrays(result: Any) -> list[Array]:
    parts = result if isinstance(result, tuple | list) else [result]
    return [np.asarray(part) for part in parts]


def _first_difference(ours: Array, theirs: Array, tolerance: float) -> int | None:
    # Where terms cancel, as in a gradient, an element is only as exact as a typical one.
    sample = theirs[:_CHUNK]
    finite = sample[np.isfinite(sample)]
    typical = float(np.abs(finite).mean()) if finite.size else 0.0
    for start in range(0, ours.size, _CHUNK):
        chunk = slice(start, start + _CHUNK)
        close = np.isclose(ours[chunk], theirs[chunk], rtol=tolerance, atol=tolerance * typical)
        if not close.all():
            return start + int(close.argmin())
    return None
