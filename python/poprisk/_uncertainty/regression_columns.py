"""The per-row values of real outcomes against a mean and a spread."""

from collections.abc import Callable
from functools import cached_property
from statistics import NormalDist

import numpy as np

from poprisk import _core
from poprisk._inputs import Spread
from poprisk._inputs.options import positive_number
from poprisk._inputs.precision import FLOAT64, widened
from poprisk._types import Array
from poprisk._uncertainty.columns import Columns

COVERAGES = {f"coverage_{percent}": percent / 100 for percent in (50, 90, 95)}


class RegressionColumns(Columns):
    def reported(self) -> tuple[str, ...]:
        if self.costs is not None or self.options.get("threshold") is not None:
            raise TypeError("threshold= and costs= are for classes, not for mean=")
        if self.spread is None:
            return "squared_error", "weight"
        return "gaussian_nll", "crps", "squared_error", "weight", "z_square", *COVERAGES

    def check(self, hard: bool) -> None:
        self.column("squared_error" if self.spread is None else "gaussian_nll")

    def kept(self) -> dict[str, Array]:
        kept = {"y": self._flat(self.batch.truth), "mean": self._flat(self.batch.values)}
        return kept if self.spread is None else kept | {"std": self._std}

    def column(self, name: str) -> Array:
        if name not in COVERAGES:
            return super().column(name)
        return self.z_square <= NormalDist().inv_cdf((1 + COVERAGES[name]) / 2) ** 2

    @cached_property
    def squared_error(self) -> Array:
        return self._losses(_core.squared_error, None, 0, 0.0, wide=True)

    @cached_property
    def gaussian_nll(self) -> Array:
        return self._gaussian(_core.gaussian_nll)

    @property
    def crps(self) -> Array:
        return self._gaussian(_core.crps)

    @cached_property
    def z_square(self) -> Array:
        return np.asarray(self.squared_error / self._std / self._std)

    @cached_property
    def _std(self) -> Array:
        spread = self._given_spread()
        values = self._flat(spread.values).astype(FLOAT64, copy=False)
        if spread.kind == "std":
            return values
        if spread.kind == "var":
            return np.asarray(np.sqrt(values))
        return np.asarray(np.exp(values.clip(-1400, 1400) / 2))

    def _gaussian(self, kernel: Callable[..., _core.Totals]) -> Array:
        spread, floor = self._given_spread(), self.options.get("min_var")
        floor = positive_number(floor, "min_var") if floor else 0.0
        return self._losses(kernel, spread.values, spread.code, floor, wide=True)

    def _given_spread(self) -> Spread:
        if self.spread is None:
            raise TypeError("pass one of var=, std=, log_var=")
        return self.spread

    def _flat(self, values: Array | None) -> Array:
        assert values is not None
        return np.broadcast_to(widened(values), self.batch.shape).reshape(-1)
