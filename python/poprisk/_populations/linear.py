"""A fitted linear model, as a predictor under any loss that fits it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.groups import named_columns
from poprisk._inputs.labels import listing
from poprisk._inputs.precision import widened
from poprisk._populations.custom_loss import LossLike, as_loss
from poprisk._populations.laws import Classes, ClassLaw, GaussianLaw, Law, class_law
from poprisk._results import Result
from poprisk._transforms import softmax
from poprisk._types import Array, ArrayLike


def as_design(x: ArrayLike, names: list[Any] | None = None) -> tuple[Array, list[Any] | None]:
    """A matrix with a row per x, and its columns' names. A table is put in the order of `names`."""
    columns = named_columns(x)
    if columns is not None:
        if names is not None and (lacking := [name for name in names if name not in columns]):
            raise ValueError(f"x lacks the columns {listing(lacking)}")
        if not columns:
            raise ValueError("x has no columns")
        if isinstance(x, dict) or names not in (None, list(columns)):
            x = np.column_stack([as_numbers(columns[name], "x") for name in names or columns])
    values = widened(as_numbers(x, "x"))
    if values.ndim not in (1, 2):
        raise ValueError(f"x has shape {values.shape}; give one column or a table")
    return values[:, None] if values.ndim == 1 else values, columns and list(columns)  # type: ignore[return-value]


def require_finite(x: Array, given_row: Callable[[int], int] = int) -> None:
    if not (finite := np.isfinite(x)).all():
        row, column = np.unravel_index(finite.argmin(), x.shape)
        raise ValueError(
            f"x is {x[row, column]} at row {given_row(int(row))}, column {column}; drop or fill it"
        )


class LinearModel(Result):
    """What `fit_linear` returns. Calling it gives probabilities, or the means of a real y.

    `coef` has an entry per column of x, and a row per class if "categorical". A Gaussian model
    has `log_var = x @ log_var_coef + log_var_intercept`.
    """

    likelihood: str
    coef: Array
    intercept: Any
    log_var_coef: Array
    log_var_intercept: float
    columns: list[Any] | None
    _classes: Classes | None

    @property
    def classes(self) -> list[Any] | None:
        return None if self._classes is None else list(self._classes.labels)

    def __call__(self, x: ArrayLike) -> Array:
        law = self._law_at(x, self._classes)
        return law.posterior if isinstance(law, ClassLaw) else law.mean

    def logits(self, x: ArrayLike) -> Array:
        """`x @ coef.T + intercept`."""
        if self._classes is None:
            raise TypeError(f"a {self.likelihood} model has no logits; call it for the means")
        return np.asarray(self._design(x) @ self.coef.T + self.intercept)

    def predict(self, x: ArrayLike, loss: LossLike, **search: Any) -> Any:
        """The predictions that are best under `loss` if the model is right.

        `search` is `actions=` or `between=`, as for a population's `bayes_predictor`.
        """
        rule, law = as_loss(loss, **search), self._law_at(x, self._classes)
        return rule.show(rule.best(law), law)

    def _design(self, x: ArrayLike) -> Array:
        values = as_design(x, self.columns)[0]
        if values.shape[1] != self.coef.shape[-1]:
            raise ValueError(
                f"x has {values.shape[1]} columns, and the model {self.coef.shape[-1]}"
            )
        require_finite(values)
        return values

    def _logits_of(self, x: ArrayLike, classes: Classes | None) -> Array:
        """A column for each of a population's classes; -inf for one that the fit never saw."""
        if classes is None or self._classes is None:
            raise TypeError("of the model and the population, one has classes and one a real y")
        own = self._classes.labels
        if unknown := [label for label in own if label not in classes.labels]:
            raise ValueError(f"the population lacks the model's classes {listing(unknown)}")
        found = self.logits(x)
        logits = np.full((len(found), len(classes.labels)), -np.inf)
        logits[:, [classes.labels.index(label) for label in own]] = (
            found if found.ndim == 2 else np.column_stack([np.zeros(len(found)), found])
        )
        return logits

    def _law_at(self, x: ArrayLike, classes: Classes | None) -> Law:
        if classes is None and self._classes is None:
            values = self._design(x)
            log_var = values @ self.log_var_coef + self.log_var_intercept
            return GaussianLaw(values @ self.coef + self.intercept, np.exp(log_var / 2))
        logits = self._logits_of(x, classes)
        assert classes is not None
        return ClassLaw(softmax(logits), classes)

    def _scorer(self, classes: Classes | None, kind: str) -> Callable[[Any], Array]:
        def score(x: Any) -> Array:
            if kind == "logits":
                logits = self._logits_of(x, classes)
                return np.asarray(logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits)
            law = self._law_at(x, classes)
            return law.mean if classes is None else class_law(law, "a score").posterior

        return score
