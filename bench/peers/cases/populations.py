"""Building a population, one-dimensional risks and the linear fit."""

from functools import partial
from typing import Any

import numpy as np

from .. import inputs
from ..case import Array, Call, Case, Contest, Side


def build(rows: int, distinct: int, target: str = "classes") -> Contest:
    import pandas as pd

    import poprisk as pr

    y = inputs.binary_logits(rows, "float64")[0 if target == "classes" else 1]
    x = inputs.class_labels(rows, classes=distinct)
    table = pd.DataFrame({"x": x, "y": y})
    ours = Side(
        lambda: pr.DiscretePopulation(table["x"], table["y"], target=target),
        unpack=lambda pop: pop.regression_function(pop.support),
    )
    return Contest(ours, {"pandas": lambda: table.groupby("x")["y"].mean()}, reads=[x, y])


def risk(_dimensions: int, loss: str) -> Contest:
    """Both sides get the same distributions and predictor, and neither is told of its jump."""
    from scipy import integrate, special, stats

    import poprisk as pr

    parts, rate = [stats.norm(0, 1), stats.norm(1.5, 2)], inputs.POSITIVE_RATE
    pop = pr.MixturePopulation(parts, rate)

    def predict(x: Any) -> Any:
        return x >= 1.3 if loss == "zero_one" else special.expit(x - 1.3)

    def integrand(x: float) -> float:
        p = float(predict(x))
        on_negative, on_positive = (p, 1 - p) if loss == "zero_one" else -np.log([1 - p, p])
        return (1 - rate) * parts[0].pdf(x) * on_negative + rate * parts[1].pdf(x) * on_positive

    peers = {"SciPy quad": lambda: integrate.quad(integrand, -20, 20)[0]}
    return Contest(lambda: pop.risk(predict, loss), peers, reads=[], tolerance=1e-7)


def logistic_fit(rows: int, columns: int) -> Contest:
    from sklearn.linear_model import LogisticRegression

    import poprisk as pr

    x = inputs.normal(rows, columns, dtype="float64")
    logits = x @ np.linspace(-0.5, 0.5, columns) - 1
    y = (np.random.default_rng(1).logistic(size=rows) < logits).astype(np.int64)

    # scikit-learn stops sooner at its default tolerance, so the losses reached are compared.
    def loss_of(coef: Array, intercept: Any) -> float:
        return pr.cross_entropy(y, logits=x @ coef.ravel() + intercept)

    peers: dict[str, Call | Side] = {
        f"scikit-learn, {solver}": Side(
            partial(LogisticRegression(alpha=0, solver=solver).fit, x, y),
            unpack=lambda model: loss_of(model.coef_, model.intercept_),
        )
        for solver in ("lbfgs", "newton-cholesky")
    }
    ours = Side(lambda: pr.fit_linear(y, x=x), lambda model: loss_of(model.coef, model.intercept))
    return Contest(ours, peers, reads=[x, y], tolerance=1e-6)


TITLE = "Populations"
CASES = [
    Case("population, rows x distinct values", (10**7, 10**5), build, target=1),
    Case("population of a real y", (10**7, 10**5), partial(build, target="real"), target=1),
    Case("risk of a threshold, by dimensions", (1,), partial(risk, loss="zero_one")),
    Case("cross entropy risk, by dimensions", (1,), partial(risk, loss="cross_entropy")),
    Case("logistic regression, float64", (10**6, 20), logistic_fit, target=2),
]
