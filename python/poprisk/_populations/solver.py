"""SciPy's quasi-Newton methods, in coordinates where the curvature is near the identity.

So the columns' scales and correlations do not matter, and a few passes over the rows are enough.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from poprisk._populations.objectives import Objective
from poprisk._types import Array

_SAMPLE_ROWS = 2**15
# Below this many products in a Hessian, SciPy's own steps would be most of the time.
_SMALL_FIT, _NEWTON_STEPS = 2**22, 8
_MAX_ROUNDS = 30
# Of the whitened gradient. A last Newton step, which needs no pass, then goes well below it.
_TOLERANCE = 1e-6
_WELL_CURVED = 1e-8
_FLAT = 1e-13  # a direction with less of the curvature than this is one of collinear columns


class NoOptimumError(ValueError):
    """The likelihood has no maximum at finite parameters."""


class NotFiniteError(ValueError):
    """x holds NaN or infinity, or values whose squares overflow."""


class Whitening(NamedTuple):
    roots: Array  # for each output, R with R @ R.T the pseudo-inverse of its Hessian
    rank: int

    @classmethod
    def of(cls, hessians: Array) -> Whitening:
        if not np.isfinite(hessians).all():
            raise NotFiniteError
        sizes = np.sqrt(hessians.diagonal(0, 1, 2))
        scales = (sizes > 0) / np.where(sizes > 0, sizes, 1)
        scaled = hessians * scales[:, :, None] * scales[:, None, :]
        # Unlike eigenvectors, these leave BLAS's threads asleep, which would spin against our pool.
        values = np.linalg.eigvalsh(scaled)
        if (values[:, 0] > _WELL_CURVED * values[:, -1]).all():
            roots = np.linalg.inv(np.linalg.cholesky(scaled)).mT
            return cls(scales[:, :, None] * roots, values.size)
        values, vectors = np.linalg.eigh(scaled)
        curved = values > _FLAT * values[:, -1:]
        inverse_roots = curved / np.sqrt(np.where(curved, values, 1))
        return cls(scales[:, :, None] * vectors * inverse_roots[:, None, :], int(curved.sum()))

    def of_gradient(self, gradient: Array) -> Array:
        return np.asarray(np.einsum("kij,ik->kj", self.roots, gradient).ravel())

    def step(self, coordinates: Array) -> Array:
        return np.asarray(
            np.einsum("kij,kj->ik", self.roots, coordinates.reshape(self.roots.shape[:2]))
        )


def _descend(
    objective: Objective, start: Array, whitening: Whitening
) -> tuple[Array, float, float]:
    """Where it ends, and the size of the whitened gradient before and after."""
    from scipy.optimize import minimize

    first, gradient = objective(start)
    if not np.isfinite(first + gradient.sum()):
        raise NotFiniteError
    slope = whitening.of_gradient(gradient)
    before = float(np.abs(slope).max())
    if before <= _TOLERANCE:
        return start - whitening.step(slope), before, before
    # SciPy's first step has length 1, and in these units that is the Newton step.
    unit = min(float(np.linalg.norm(slope)), 1.0)

    def scaled(coordinates: Array) -> tuple[float, Array]:
        if not coordinates.any():
            return 0.0, slope / unit
        value, gradient = objective(start + whitening.step(coordinates * unit))
        return (value - first) / unit**2, whitening.of_gradient(gradient) / unit

    origin, options = np.zeros(len(slope)), {"gtol": _TOLERANCE / unit, "maxiter": 40}
    if len(slope) <= 64:  # L-BFGS-B wakes the BLAS threads however small the problem is
        result = minimize(scaled, origin, jac=True, method="BFGS", options=options)  # type: ignore[call-overload]
    else:
        options |= {"ftol": 0, "maxcor": 40}
        result = minimize(scaled, origin, jac=True, method="L-BFGS-B", options=options)  # type: ignore[call-overload]
    after = float(np.abs(result.jac).max()) * unit
    end = result.x - result.jac if after <= _TOLERANCE else result.x
    return start + whitening.step(end * unit), before, after


def _separates(objective: Objective, direction: Array, slack: float) -> bool | None:
    """Whether going on that way helps some rows and harms none; None if it hardly moves any."""
    low, high = objective.margins(direction)
    return None if max(-low, high) < 0.5 else low >= -slack * high


def _settles(objective: Objective, parameters: Array, rank: int) -> bool:
    """Newton steps shrink at an optimum. On the way to infinity they stay near one logit."""
    for _ in range(2):
        whitening = Whitening.of(objective.hessians(parameters))
        step = -whitening.step(whitening.of_gradient(objective(parameters)[1]))
        parameters = parameters + step
    return whitening.rank >= rank and _separates(objective, step, 0) is None


def _solve_in_rounds(objective: Objective, parameters: Array) -> tuple[Array, Whitening]:
    may_diverge, diverges = objective.has_classes and not objective.l2.any(), False
    separable = NoOptimumError(
        "x separates the classes, wholly or for some rows, so the likelihood grows without end; "
        "pass l2= above 0, or drop the columns that give y away"
    )
    rank = 0
    for _ in range(_MAX_ROUNDS):
        whitening = Whitening.of(objective.hessians(parameters))
        start, rank = parameters, max(rank, whitening.rank)
        parameters, before, after = _descend(objective, start, whitening)
        if may_diverge:
            if _separates(objective, parameters, 0):
                raise separable
            verdict = _separates(objective, parameters - start, 1e-4)
            diverges = diverges if verdict is None else verdict
        # A search that cannot improve on so small a gradient has met the rounding of the loss.
        if before <= _TOLERANCE or (after > _TOLERANCE and before < 100 * _TOLERANCE):
            if diverges and not _settles(objective, parameters, rank):
                raise separable
            return parameters, whitening
    if diverges:
        raise separable
    raise NoOptimumError(
        "the fit does not converge, so the likelihood may have no maximum, as when a variance can "
        "shrink to 0 on some rows; pass l2= above 0, or use fewer columns"
    )


def _newton(objective: Objective, start: Array) -> Array:
    """Where a few Newton steps come to rest, or else `start`. Small fits need no more."""
    parameters = start
    with suppress(np.linalg.LinAlgError, NotFiniteError):
        for _ in range(_NEWTON_STEPS):
            gradient, hessians = objective(parameters)[1], objective.hessians(parameters)
            step = np.linalg.solve(hessians[0], gradient)
            parameters = parameters - step
            if 0 <= np.vdot(step, gradient) <= _TOLERANCE**2:
                # On the way to infinity the gradient vanishes too, but the steps stay long.
                at_rest = _separates(objective, step, 0) is None
                unique = Whitening.of(hessians).rank == start.size
                return parameters if at_rest and unique else start
    return start


def solve(objective: Objective, start: Array) -> Array:
    """The parameters that minimise the objective."""
    if objective.outputs == 1 and len(objective.y) * start.size**2 <= _SMALL_FIT:
        start = _newton(objective, start)
    stride = len(objective.y) // max(_SAMPLE_ROWS, 200 * len(start))
    if stride >= 3:
        # A sample with a full-rank optimum shows that the whole has one, near it and as curved.
        with suppress(NoOptimumError):
            sample = objective.every(stride | 1)
            near, whitening = _solve_in_rounds(sample, start)
            if whitening.rank == start.size:
                start, _, after = _descend(objective, near, whitening)
                if after <= _TOLERANCE:
                    return start
    return _solve_in_rounds(objective, start)[0]
