"""Maximum likelihood for linear models."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from poprisk._inputs.alignment import check_indexes
from poprisk._inputs.groups import group_sums
from poprisk._inputs.options import check_choice, real_number
from poprisk._populations.least_squares import least_squares
from poprisk._populations.linear import LinearModel, as_design, require_finite
from poprisk._populations.objectives import Bernoulli, Categorical, Heteroscedastic
from poprisk._populations.outcomes import Rows, class_codes, present_rows, real_values
from poprisk._populations.solver import NoOptimumError, NotFiniteError, solve
from poprisk._results import frozen
from poprisk._types import Array, ArrayLike, Label

MAX_CURVATURE_VALUES = 2**26
MAX_CLASSES, _FEW_CLASSES = 10_000, 100


def fit_linear(
    y: ArrayLike,
    *,
    x: ArrayLike,
    likelihood: Literal["bernoulli", "categorical", "gaussian", "heteroscedastic"] = "bernoulli",
    l2: float = 0.0,
    weights: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
) -> LinearModel:
    """Minimise the mean negative log-likelihood plus `l2 / 2 * sum(coef ** 2)`.

    The logits, the mean, or the mean and the log of the variance are linear in `x`. "gaussian"
    minimises half the mean squared error in its place, and then takes the residuals' variance.
    Classes that `x` separates have no finite fit without `l2`, and raise `ValueError`.

    >>> model = pr.fit_linear([0, 1, 0, 1, 1, 1], x=[0, 0, 1, 1, 1, 1])
    >>> model([0, 1]).round(4)
    array([0.5 , 0.75])
    """
    check_choice(
        likelihood, "likelihood", ("bernoulli", "categorical", "gaussian", "heteroscedastic")
    )
    penalty = real_number(l2, "l2", 0, 1e300)
    check_indexes(x=x, y=y, weights=weights)
    design, columns = as_design(x)
    if not design.shape[1]:
        raise ValueError("x has no columns")
    rows = present_rows(y, weights, ignore_index, len(design))
    if rows.kept is not None:
        design = design[rows.kept]
    if rows.weights is not None:
        rows = rows._replace(weights=rows.weights / rows.weights.max())
    try:
        with np.errstate(all="ignore"):
            if likelihood in ("bernoulli", "categorical"):
                fitted = _fit_classes(design, rows, likelihood, penalty, classes, pos_label)
            elif classes is not None or pos_label is not None:
                raise TypeError(f"classes= and pos_label= do not apply to a {likelihood} fit")
            else:
                fitted = _fit_reals(design, rows, likelihood, penalty)
    except NotFiniteError:
        pass
    else:
        fields = tuple(name for name in fitted if name != "_classes")
        return LinearModel(
            likelihood=likelihood, columns=columns, _fields=("likelihood", *fields), **fitted
        )
    require_finite(design, rows.given_row)
    raise ValueError("the fit overflows; scale x or y down")


def _origin(x: Array, outputs: int) -> tuple[Array, Array]:
    """A centre for the columns whose offset would swamp their spread, and zero parameters."""
    if outputs * (x.shape[1] + 1) ** 2 > MAX_CURVATURE_VALUES:
        raise ValueError(
            f"{x.shape[1]:,} columns and {outputs:,} outputs are too many: outputs times the "
            f"square of the columns may be at most {MAX_CURVATURE_VALUES:,}"
        )
    sample = x[:: len(x) // 512 + 1].astype(np.float64, order="F")
    centre = np.where(np.abs(sample.mean(0)) > 10 * sample.std(0), sample[0], 0)
    return centre, np.zeros((x.shape[1] + 1, outputs))


def _uncentred(parameters: Array, centre: Array) -> tuple[Array, Array]:
    return frozen(parameters[:-1].T.copy()), frozen(parameters[-1] - centre @ parameters[:-1])


def _fit_classes(
    x: Array, rows: Rows, likelihood: str, l2: float, classes: ArrayLike, pos_label: Label | None
) -> dict[str, Any]:
    binary = likelihood == "bernoulli"
    codes, named = class_codes(rows, classes, pos_label, needs_positive=binary)
    count = len(named.labels)
    if binary and count != 2:
        raise ValueError(
            f'y has {count:,} labels; pass likelihood="categorical", or "gaussian" for a quantity'
        )
    if count > (limit := min(MAX_CLASSES, max(len(codes) // 2, _FEW_CLASSES))):
        raise ValueError(
            f"y has {count:,} classes, but a fit to {len(codes):,} rows takes at most {limit:,}; "
            'pass likelihood="gaussian" if y is a quantity'
        )
    centre, start = _origin(x, 1 if binary else count)
    masses = group_sums(codes, count, weights=rows.weights)[:, 0]
    if not masses.all():
        raise NoOptimumError(
            f"class {named.labels[masses.argmin()]!r} never occurs in y, so no fit is finite"
        )
    if binary:
        start[-1] = math.log(masses[1] / masses[0])
        coef, intercept = _uncentred(
            solve(Bernoulli(x, codes, rows.weights, centre, l2, 1), start), centre
        )
        return {"coef": coef[0], "intercept": float(intercept[0]), "_classes": named}
    start[-1] = np.log(masses)
    found = solve(Categorical(x, codes, rows.weights, centre, l2, count), start)
    coef, intercept = _uncentred(found - found.mean(1, keepdims=True), centre)
    return {"coef": coef, "intercept": intercept, "_classes": named}


def _fit_reals(x: Array, rows: Rows, likelihood: str, l2: float) -> dict[str, Any]:
    y, weights = real_values(rows), rows.weights
    offset = np.average(y, weights=weights)
    y -= offset
    centre, start = _origin(x, 1)
    found, var = least_squares(x, y, weights, centre, l2)
    found = np.column_stack([found, start])
    found[-1, 1] = np.log(var)
    if likelihood == "heteroscedastic":
        if var <= 1e-24 * np.average(y * y, weights=weights):
            raise NoOptimumError("y is linear in x without noise, so its variance has no fit")
        try:
            found = solve(Heteroscedastic(x, y, weights, centre, l2, 2), found)
        except NotFiniteError:
            raise NoOptimumError(
                "the variance shrinks to 0 on some rows; pass l2= above 0, or use fewer columns"
            ) from None
    found[-1, 0] += offset
    coef, intercept = _uncentred(found, centre)
    return {
        "coef": coef[0],
        "intercept": float(intercept[0]),
        "log_var_coef": coef[1],
        "log_var_intercept": float(intercept[1]),
        "_classes": None,
    }
