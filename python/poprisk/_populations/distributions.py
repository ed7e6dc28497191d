"""SciPy's distributions, frozen or of its newer classes, behind the few calls that are needed."""

import math
from functools import cached_property
from itertools import chain, combinations
from typing import Any

import numpy as np

from poprisk._types import Array

MAX_OUTCOMES = 2**22
_LOG_TAIL = math.log(1e-34)


def _is_a(source: Any, name: str) -> bool:
    return any(kind.__name__ == name for kind in type(source).__mro__)


class Univariate:
    """A distribution of one number."""

    shape: tuple[int, ...] = ()

    def __init__(self, source: Any, name: str) -> None:
        self.source, self.name = source, name
        family = getattr(source, "dist", source)
        self.discrete = _is_a(family, "rv_discrete") or _is_a(source, "DiscreteDistribution")
        self._names = ("ppf", "isf", "sf") if hasattr(source, "ppf") else ("icdf", "iccdf", "ccdf")
        try:
            ends = np.array(source.support(), float)
        except TypeError:
            raise TypeError(f"{name} lacks its parameters; pass, say, stats.gamma(2)") from None
        if ends.shape != (2,):
            raise ValueError(
                f"{name} has arrays as parameters; for independent coordinates give a list of "
                "distributions"
            )
        self.ends, self.median = ends, float(self._call(0, 0.5))
        if not math.isfinite(self.median):
            raise ValueError(f"{name} has invalid parameters: its median is {self.median}")

    def _call(self, which: int, values: Any) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(getattr(self.source, self._names[which])(values), float)

    def log_density(self, x: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray((self.source.logpmf if self.discrete else self.source.logpdf)(x))

    def at_scores(self, z: Array) -> Array:
        """The quantiles of normal scores: inside the support, or NaN where SciPy has none."""
        from scipy.special import ndtr

        tail, upper, x = ndtr(-np.abs(z)), z > 0, np.empty(z.shape)
        for which, side in enumerate((~upper, upper)):
            if side.any():
                x[side] = self._call(which, tail[side])
        x[np.isinf(x)] = np.nan
        return np.asarray(x.clip(*np.nextafter(self.ends, self.median)))

    def tails(self, x: Array) -> tuple[Array, Array]:
        """The mass below each ascending point up to the median, and above each of the others."""
        cut = np.searchsorted(x, self.median, "right")
        with np.errstate(all="ignore"):
            return self.source.cdf(x[:cut]), self._call(2, x[cut:])

    def scores_at(self, x: Array) -> Array:
        from scipy.special import ndtri

        below, above = self.tails(x)
        return np.concatenate([ndtri(below), -ndtri(above)])

    def masses(self, cuts: Array) -> Array:
        """The probability of each of the intervals that ascending cuts make of the line."""
        below, above = self.tails(cuts)
        below, above = np.append(0, below), np.append(above, 0)
        parts = np.diff(below), [1 - below[-1] - above[0]], -np.diff(above)
        return np.asarray(np.concatenate(parts).clip(0))

    @cached_property
    def outcomes(self) -> Array | None:
        """The values that have all the probability but 1e-34 or so, if it is discrete."""
        if not self.discrete:
            return None
        listed = getattr(getattr(self.source, "dist", self.source), "xk", None)
        if listed is not None:
            return _whole_if_possible(listed + (self.ends[0] - listed[0]))
        if self.median + MAX_OUTCOMES - MAX_OUTCOMES != self.median:
            raise ValueError(
                f"{self.name} is shifted by a fraction, so SciPy cannot tell its values after "
                "rounding; give it a whole loc"
            )
        for reach in 2 ** np.arange(5, MAX_OUTCOMES.bit_length() - 1):
            x = self.median + np.arange(-reach, reach + 1)
            logs = self.log_density(x)
            missed = 1 - np.exp(logs).sum()
            if missed < 1e-6 and max(logs[0], logs[-1]) < _LOG_TAIL:
                break
        else:
            if missed > 1e-10:
                raise ValueError(
                    f"{self.name} spreads over more than {MAX_OUTCOMES:,} values; "
                    "truncate it, or use a continuous distribution"
                )
        return _whole_if_possible(x[logs > _LOG_TAIL])

    def from_unit(self, u: Array) -> Array:
        x = self._call(0, u)
        return _whole_if_possible(x) if self.discrete else x

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        if hasattr(self.source, "rvs"):
            return np.asarray(self.source.rvs(size=count, random_state=rng))
        x = np.asarray(self.source.sample(count, rng=rng))
        return _whole_if_possible(x) if self.discrete else x


def _whole_if_possible(x: Array) -> Array:
    return x.astype(np.int64) if (x == np.rint(x)).all() else x


class Multivariate:
    """A distribution of rows, made from `uniforms` independent uniform numbers each."""

    shape: tuple[int, ...]
    uniforms: int
    discrete: Any = False
    outcomes: Array | None = None

    def log_density(self, x: Array) -> Array:
        raise NotImplementedError

    def from_unit(self, u: Array) -> Array:
        raise NotImplementedError

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        return self.from_unit(rng.random((count, self.uniforms)).clip(2.0**-53))


class Independent(Multivariate):
    def __init__(self, parts: list[Univariate]) -> None:
        self.parts, self.shape, self.uniforms = parts, (len(parts),), len(parts)
        kinds = tuple(part.discrete for part in parts)
        self.discrete = kinds if len(set(kinds)) > 1 else kinds[0]
        axes = [part.outcomes for part in parts if part.outcomes is not None]
        if all(kinds) and math.prod(map(len, axes)) * len(axes) <= MAX_OUTCOMES:
            self.outcomes = np.stack([axis.ravel() for axis in np.meshgrid(*axes)], 1)

    def log_density(self, x: Array) -> Array:
        return np.asarray(sum(part.log_density(x[:, i]) for i, part in enumerate(self.parts)))

    def from_unit(self, u: Array) -> Array:
        return np.stack([part.from_unit(u[:, i]) for i, part in enumerate(self.parts)], 1)


class Elliptical(Multivariate):
    """The multivariate normal and t."""

    def __init__(self, source: Any, name: str) -> None:
        self.source, self.freedom = source, getattr(source, "df", math.inf)
        is_t = math.isfinite(self.freedom)
        self.centre, scatter = (source.loc, source.shape) if is_t else (source.mean, source.cov)
        self.shape, self.uniforms = (len(self.centre),), len(self.centre) + is_t
        try:
            self.root = np.linalg.cholesky(scatter)
        except np.linalg.LinAlgError:
            raise ValueError(f"{name} is singular, so it has no density; drop a column") from None

    def log_density(self, x: Array) -> Array:
        return np.reshape(self.source.logpdf(x), len(x))

    def from_unit(self, u: Array) -> Array:
        from scipy.special import chdtri, ndtri

        spread = ndtri(u[:, : len(self.centre)]) @ self.root.T
        if math.isfinite(self.freedom):
            spread /= np.sqrt(chdtri(self.freedom, u[:, -1:]) / self.freedom)
        return np.asarray(self.centre + spread)


class Dirichlet(Multivariate):
    def __init__(self, source: Any) -> None:
        self.source, self.shape, self.uniforms = source, source.alpha.shape, len(source.alpha)

    def log_density(self, x: Array) -> Array:
        return np.reshape(self.source.logpdf(x.T), len(x))

    def from_unit(self, u: Array) -> Array:
        from scipy.special import gammaincinv

        gammas = gammaincinv(self.source.alpha, u).clip(1e-300)
        return np.asarray(gammas / gammas.sum(1, keepdims=True))


class Multinomial(Multivariate):
    discrete = True

    def __init__(self, source: Any) -> None:
        self.source, self.trials, cells = source, int(source.n), len(source.p)
        self.shape, self.uniforms = (cells,), cells - 1
        slots = self.trials + cells - 1
        if math.comb(slots, cells - 1) * cells <= MAX_OUTCOMES:
            bars = np.fromiter(chain.from_iterable(combinations(range(slots), cells - 1)), np.int64)
            self.outcomes = np.diff(bars.reshape(-1, cells - 1), prepend=-1, append=slots) - 1

    def log_density(self, x: Array) -> Array:
        return np.reshape(self.source.logpmf(x), len(x))

    def from_unit(self, u: Array) -> Array:
        from scipy.stats import binom

        p = self.source.p
        shares = p / p[::-1].cumsum()[::-1].clip(1e-300)
        x, left = np.empty((len(u), len(p)), np.int64), np.full(len(u), self.trials)
        for cell in range(len(p) - 1):
            x[:, cell] = binom.ppf(u[:, cell], left, shares[cell])
            left -= x[:, cell]
        x[:, -1] = left
        return x


Distribution = Univariate | Multivariate


def as_distribution(source: Any, name: str) -> Distribution:
    if isinstance(source, (list, tuple)) and source:
        return Independent([_univariate(part, f"{name}[{i}]") for i, part in enumerate(source)])
    if _is_a(source, "multivariate_normal_frozen") or _is_a(source, "multivariate_t_frozen"):
        return Elliptical(source, name)
    if _is_a(source, "dirichlet_frozen"):
        return Dirichlet(source)
    if _is_a(source, "multinomial_frozen"):
        return Multinomial(source)
    return _univariate(source, name)


def _univariate(source: Any, name: str) -> Univariate:
    if isinstance(source, type) or not (hasattr(source, "support") and hasattr(source, "cdf")):
        raise TypeError(
            f"{name} is {type(source).__name__}; give a univariate scipy.stats distribution, "
            "a list of independent ones, or a multivariate_normal, multivariate_t, dirichlet or "
            "multinomial"
        )
    return Univariate(source, name)
