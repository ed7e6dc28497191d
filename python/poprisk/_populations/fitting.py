"""Maximum likelihood for linear models."""

import math
from typing import Any, Literal

import numpy as np

from poprisk._inputs.alignment import check_indexes
from poprisk._inputs.groups import group_sums
from poprisk._inputs.options import check_choice, real_number
from poprisk._populations.basis import basis_of
from poprisk._populations.least_squares import least_squares
from poprisk._populations.linear import LinearModel, as_design, require_finite
from poprisk._populations.objectives import Bernoulli, Categorical, Heteroscedastic
from poprisk._populations.outcomes import Rows, class_codes, present_rows, real_values
from poprisk._populations.solver import NoOptimumError, NotFiniteError, solve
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


def _check_size(x: Array, outputs: int) -> None:
    if outputs * (x.shape[1] + 1) ** 2 > MAX_CURVATURE_VALUES:
        raise ValueError(
            f"{x.shape[1]:,} columns and {outputs:,} outputs are too many: outputs times the "
            f"square of the columns may be at most {MAX_CURVATURE_VALUES:,}"
        )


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
    outputs = 1 if binary else count
    _check_size(x, outputs)
    masses = group_sums(codes, count, weights=rows.weights)[:, 0]
    if not masses.all():
        raise NoOptimumError(
            f"class {named.labels[masses.argmin()]!r} never occurs in y, so no fit is finite"
        )
    basis = basis_of(x, rows.weights, l2)
    start, problem = basis.zeros(outputs), (basis.x, codes, rows.weights, basis.centre, basis.l2)
    if binary:
        start[-1] = math.log(masses[1] / masses[0])
        coef, intercept = basis.restored(solve(Bernoulli(*problem, outputs), start))
        return {"coef": coef[0], "intercept": float(intercept[0]), "_classes": named}
    start[-1] = np.log(masses)
    found = solve(Categorical(*problem, outputs), start)
    coef, intercept = basis.restored(found - found.mean(1, keepdims=True))
    return {"coef": coef, "intercept": intercept, "_classes": named}


def _fit_reals(x: Array, rows: Rows, likelihood: str, l2: float) -> dict[str, Any]:
    y, weights = real_values(rows), rows.weights
    offset = np.average(y, weights=weights)
    y -= offset
    _check_size(x, 1)
    basis = basis_of(x, weights, l2)
    problem = basis.x, y, weights, basis.centre, basis.l2
    found, var = least_squares(*problem)
    found = np.column_stack([found, basis.zeros(1)])
    found[-1, 1] = np.log(var)
    if likelihood == "heteroscedastic":
        if var <= 1e-24 * np.average(y * y, weights=weights):
            raise NoOptimumError("y is linear in x without noise, so its variance has no fit")
        try:
            found = solve(Heteroscedastic(*problem, 2), found)
        except NotFiniteError:
            raise NoOptimumError(
                "the variance shrinks to 0 on some rows; pass l2= above 0, or use fewer columns"
            ) from None
    found[-1, 0] += offset
    coef, intercept = basis.restored(found)
    return {
        "coef": coef[0],
        "intercept": float(intercept[0]),
        "log_var_coef": coef[1],
        "log_var_intercept": float(intercept[1]),
        "_classes": None,
    }
