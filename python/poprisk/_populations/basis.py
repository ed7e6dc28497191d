"""The columns of x in a form whose squares and products keep enough digits for a fit."""

from typing import NamedTuple

import numpy as np

from poprisk._populations.objectives import rows_per_product
from poprisk._results import frozen
from poprisk._types import Array

_SAMPLE_ROWS, _BLOCK_ROWS = 512, 2048
# Spreads along a direction, relative to the widest. A solver sees their squares.
_NARROW = 1e-5
_NEVER_ROUNDING, _ALWAYS_ROUNDING = 1e-6, 1e-13
_FAINT = 1e-140  # the squares of a smaller range come near underflow


class Basis(NamedTuple):
    x: Array
    centre: Array  # to subtract from the rows, where a column's offset would swamp its spread
    l2: Array  # the penalty of each column
    # If x is not as given, it is (given - mean) @ mixing.
    mean: Array | None = None
    mixing: Array | None = None

    def zeros(self, outputs: int) -> Array:
        return np.zeros((len(self.centre) + 1, outputs))

    def restored(self, parameters: Array) -> tuple[Array, Array]:
        """The coefficients of the given columns, a row per output, and the intercepts."""
        coef, intercept = parameters[:-1], parameters[-1] - self.centre @ parameters[:-1]
        if self.mixing is not None:
            coef = self.mixing @ coef
            intercept -= self.mean @ coef
        return frozen(coef.T.copy()), frozen(intercept)


def basis_of(x: Array, weights: Array | None, l2: float) -> Basis:
    """x as it is, unless some of its columns are nearly collinear."""
    stride = len(x) // max(_SAMPLE_ROWS, 4 * x.shape[1]) + 1
    sample = x[::stride].astype(np.float64, order="F")
    if not l2 and (faint := np.ptp(sample, axis=0) < _FAINT).any():
        _check_range(x, np.flatnonzero(faint))
    centre = np.where(np.abs(sample.mean(0)) > 10 * sample.std(0), sample[0], 0)
    given = Basis(x, centre, np.full(x.shape[1], l2))
    if not _may_be_narrow(_design(sample, centre, weights, slice(None, None, stride)), l2):
        return given
    return _decorrelated(given, weights) or given


def _check_range(x: Array, columns: Array) -> None:
    if x.dtype != np.float64:
        return
    ranges = np.ptp(x[:, columns], axis=0)
    if (faint := columns[(ranges > 0) & (ranges < _FAINT)]).size:
        raise ValueError(f"column {faint[0]} of x varies by less than {_FAINT:g}; scale it up")


def _design(x: Array, centre: Array, weights: Array | None, rows: slice) -> Array:
    """A column of ones and then the centred x, times the root of each row's weight."""
    design = np.ones((len(x), x.shape[1] + 1), order="F")
    np.subtract(x, centre, out=design[:, 1:])
    return design if weights is None else design * np.sqrt(weights[rows, None])


def _may_be_narrow(design: Array, l2: float) -> bool:
    step = rows_per_product(design.shape[1])
    blocks = np.split(design, range(step, len(design), step))
    products = np.asarray(sum(block.T @ block for block in blocks))
    products += np.diag([0, *[l2 * products[0, 0]] * (len(products) - 1)])
    if not (np.isfinite(products).all() and products.any()):
        return False
    sizes = np.sqrt(products.diagonal())
    scaled = (products / sizes / sizes[:, None])[sizes > 0][:, sizes > 0]
    squares = np.linalg.eigvalsh(scaled)
    return bool(squares[0] < _NARROW**2 * squares[-1])


def _decorrelated(given: Basis, weights: Array | None) -> Basis | None:
    """From a QR factorisation, which squares nothing. None if the given columns will do."""
    x, size = given.x, given.x.shape[1]
    origin = x[0 if weights is None else weights.argmax()].astype(np.float64)
    factor, step = np.zeros((0, size + 1)), max(_BLOCK_ROWS, 4 * size)
    for start in range(0, len(x), step):
        rows = slice(start, start + step)
        block = np.vstack([factor, _design(x[rows], origin, weights, rows)])
        factor = np.asarray(np.linalg.qr(block, mode="r"))
    factor /= factor[0, 0]
    mean, root = origin + factor[0, 1:], np.vstack([factor[1:, 1:], np.diag(np.sqrt(given.l2))])
    sizes = np.linalg.norm(root, axis=0)
    if not (np.isfinite(sizes).all() and sizes.any()):
        return None
    scales = np.where(sizes > 0, 1 / sizes, 0)
    _, spreads, directions = np.linalg.svd(root * scales, full_matrices=False)
    # What the rounding of x alone puts between columns that are meant to be collinear.
    precision = np.finfo(x.dtype if x.dtype.kind == "f" else np.float64).eps
    rounding = 2 * precision * np.linalg.norm(directions * np.hypot(mean * scales, 1), axis=1)
    kept = spreads > rounding.clip(_ALWAYS_ROUNDING * spreads[0], _NEVER_ROUNDING * spreads[0])
    off_centre = np.abs((mean - given.centre) * scales).max() * _NARROW > 1
    if spreads[kept][-1] > _NARROW * spreads[0] and not off_centre:
        return None
    mixing = scales[:, None] * directions[kept].T / spreads[kept]
    # Turned so that the penalty is again a sum of squares.
    l2, turn = np.linalg.eigh(mixing.T * given.l2 @ mixing)
    mixing = mixing @ turn
    return Basis((x - mean) @ mixing, np.zeros(len(l2)), l2.clip(0), mean, mixing)
