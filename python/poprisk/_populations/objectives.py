"""The mean negative log-likelihood of a linear model, with its gradient and its curvature.

Parameters have a column per output, and a row per column of x and then one for the intercept.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from poprisk import _core
from poprisk._losses import cross_entropy_grad, gaussian_nll_grad
from poprisk._transforms import sigmoid, softmax
from poprisk._types import Array

_BLOCK_VALUES = 2**16  # a block of x is still in cache when its gradient is taken
# BLAS keeps a product this small on one thread. Its others would spin against our pool afterwards.
_UNTHREADED_PRODUCT = 2**18
_NATIVE_HESSIAN = 80  # beyond this many parameters BLAS is quicker
_LOG_VAR_LIMIT = 600  # keeps a wild trial step finite


def rows_per_product(size: int) -> int:
    """How many rows of this many columns to multiply by their own transpose at once."""
    return _UNTHREADED_PRODUCT // size**2 if size <= 32 else 2048


@dataclass(frozen=True)
class Objective:
    x: Array
    y: Array
    weights: Array | None
    centre: Array  # subtracted from the rows of x
    l2: Array  # the penalty of each column
    outputs: int

    has_classes: ClassVar[bool] = False

    def _loss(self, y: Array, z: Array, weights: Array | None) -> tuple[float, Array]:
        """The summed loss of some rows, and its gradient in their outputs."""
        raise NotImplementedError

    def _curvature(self, z: Array) -> Array:
        """The Fisher information of each output."""
        raise NotImplementedError

    def every(self, stride: int) -> Self:
        weights = None if self.weights is None else self.weights[::stride]
        return replace(self, x=self.x[::stride].copy(), y=self.y[::stride].copy(), weights=weights)

    @cached_property
    def total_weight(self) -> float:
        return len(self.y) if self.weights is None else float(self.weights.sum())

    def blocks(self, parameters: Array, rows: int = 0) -> Iterator[tuple[slice, Array, Array]]:
        """Some rows at a time, their centred x and their outputs."""
        rows = rows or max(_BLOCK_VALUES // max(parameters.shape), 256)
        plain = self.x.dtype == np.float64 and not self.centre.any()
        for start in range(0, len(self.y), rows):
            part = slice(start, start + rows)
            x = self.x[part] if plain else self.x[part] - self.centre
            yield part, x, x @ parameters[:-1] + parameters[-1]

    def _summed(self, parameters: Array) -> tuple[float, Array]:
        total, gradient = 0.0, np.zeros(parameters.shape)
        for part, x, z in self.blocks(parameters):
            if not np.isfinite(z).all():
                return np.nan, gradient
            weights = None if self.weights is None else self.weights[part]
            loss, slopes = self._loss(self.y[part], z, weights)
            total += loss
            gradient[:-1] += x.T @ slopes
            gradient[-1] += slopes.sum(0)
        return total, gradient

    def __call__(self, parameters: Array) -> tuple[float, Array]:
        total, gradient = self._summed(parameters)
        gradient /= self.total_weight
        coef = parameters[:-1]
        pull = self.l2[:, None] * coef
        gradient[:-1] += pull
        return total / self.total_weight + float(np.vdot(pull, coef)) / 2, gradient

    def hessians(self, parameters: Array) -> Array:
        """One matrix per output. How the outputs interact is left to the optimiser."""
        penalty = np.diag(np.append(self.l2, 0))
        return np.asarray(self._summed_hessians(parameters) / self.total_weight + penalty)

    def _summed_hessians(self, parameters: Array) -> Array:
        size = len(parameters)
        hessians = np.zeros((self.outputs, size, size))
        for part, x, z in self.blocks(parameters, rows_per_product(size)):
            curvature = self._curvature(z)
            if self.weights is not None:
                curvature = curvature * self.weights[part, None]
            design = np.ones((size, len(x)))
            design[:-1] = x.T
            for hessian, column in zip(hessians, curvature.T, strict=True):
                scaled = design * np.sqrt(column)
                hessian += scaled @ scaled.T  # of itself, which BLAS takes in half the time
        return hessians

    def margins(self, direction: Array) -> tuple[float, float]:
        """The least and most that a direction raises a row's true logit above another."""
        low, high = np.inf, -np.inf
        for part, _, z in self.blocks(direction):
            true = np.arange(self.outputs) == self.y[part, None]
            gaps = (z[true][:, None] - z)[~true]
            low, high = min(low, gaps.min()), max(high, gaps.max())
        return low, high


class Bernoulli(Objective):
    has_classes = True

    def _pass(self, parameters: Array, logits: Array | None, hessian: bool) -> tuple[float, Array]:
        totals, sums = _core.logistic_gradient(
            self.x, self.y, self.weights, self.centre, parameters.ravel(), logits, hessian
        )
        return totals[3], sums

    def _summed(self, parameters: Array) -> tuple[float, Array]:
        total, gradient = self._pass(parameters, None, False)
        return total, gradient[:, None]

    def _summed_hessians(self, parameters: Array) -> Array:
        size = len(parameters)
        if size > _NATIVE_HESSIAN:
            return super()._summed_hessians(parameters)
        lower = self._pass(parameters, None, True)[1][size:].reshape(size, size)
        return np.asarray(lower + np.tril(lower, -1).T)[None]

    def margins(self, direction: Array) -> tuple[float, float]:
        gaps = np.empty(len(self.y))
        self._pass(direction, gaps, False)
        gaps *= 2.0 * self.y - 1
        return gaps.min(), gaps.max()

    def _curvature(self, z: Array) -> Array:
        rarer = sigmoid(-np.abs(z))
        return np.asarray(rarer * (1 - rarer))


class Categorical(Objective):
    has_classes = True

    def _loss(self, y: Array, z: Array, weights: Array | None) -> tuple[float, Array]:
        return cross_entropy_grad(y, logits=z, weights=weights, reduction="sum")

    def _curvature(self, z: Array) -> Array:
        probs = softmax(z)
        return np.asarray(probs * (1 - probs))


class Heteroscedastic(Objective):
    """The outputs are the mean and the log of the variance."""

    def _loss(self, y: Array, z: Array, weights: Array | None) -> tuple[float, Array]:
        log_var = z[:, 1].clip(-_LOG_VAR_LIMIT, _LOG_VAR_LIMIT)
        loss, *slopes = gaussian_nll_grad(
            y, mean=z[:, 0], log_var=log_var, weights=weights, reduction="sum"
        )
        return loss, np.column_stack(slopes)

    def _curvature(self, z: Array) -> Array:
        return np.column_stack([np.exp(-z[:, 1].clip(-_LOG_VAR_LIMIT)), np.full(len(z), 0.5)])
