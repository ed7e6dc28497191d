"""Empirical risks and linear fits."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression

import poprisk as pr

from ...peers import inputs
from ...peers.case import Array, Side
from ..data import gaussian
from ..draw import Draw
from ..formulas import formula_peers, reduced
from ..holding import FULL, Holder
from ..match import Job, Match, as_held, unpacked


def empirical_risk(draw: Draw) -> Match:
    data = gaussian(draw)
    weights = data.weights and data.weights.held
    ours = partial(pr.empirical_risk, data.y.held, data.x.held, "squared_error", weights=weights)
    formula = reduced(lambda _, y, mean: (y - mean) ** 2, data, "mean")
    return Match(ours, data.columns, formula_peers(formula, data, data.columns))


def fit_linear(draw: Draw) -> Match:
    likelihood = draw.pick("likelihood", "bernoulli", "gaussian")
    features = draw.pick("features", 5, 2, 30)
    rows = draw.rows(features, least=50 * features)
    holder = Holder.drawn(draw, dtypes=FULL)
    inputs_by_row = inputs.normal(rows, features)
    noisy = 1 + inputs_by_row.sum(axis=1) / features**0.5 + 2 * inputs.normal(rows, seed=9)
    y = holder.floats(noisy) if likelihood == "gaussian" else holder.column((noisy > 0) * 1)
    x = holder.floats(inputs_by_row)

    def coefficients(coef: Array, intercept: Any) -> Array:
        return np.append(coef, intercept)

    def by_scikit_learn(y: Any, x: Any) -> Any:
        if likelihood == "gaussian":
            return LinearRegression().fit(x, y)
        return LogisticRegression(alpha=0, solver="newton-cholesky").fit(x, y)

    call = partial(pr.fit_linear, y.held, x=x.held, likelihood=likelihood)
    peer = unpacked(
        as_held(by_scikit_learn, [y, x]), lambda fit: coefficients(fit.coef_, fit.intercept_)
    )
    ours = Side(call, lambda fit: coefficients(fit.coef, fit.intercept))
    # The tolerance is where scikit-learn stops by default.
    return Match(ours, [y, x], {"scikit-learn": peer}, tolerance=1e-2)


JOBS = {"empirical_risk": Job(empirical_risk), "fit_linear": Job(fit_linear, slowness=3)}
