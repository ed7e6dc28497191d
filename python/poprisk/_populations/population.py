"""The questions that every population answers."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from poprisk._inputs.options import as_generator, check_choice, flag, real_number, whole_number
from poprisk._populations.approximate import Approximate
from poprisk._populations.calibration import Pools, pools_of
from poprisk._populations.curves import amended, confusion_of, sweep_of
from poprisk._populations.custom_loss import LossLike
from poprisk._populations.laws import Classes, Law, class_law
from poprisk._populations.line import Line
from poprisk._populations.points import Points
from poprisk._populations.predictions import check_callable
from poprisk._populations.predictors import Predictor, Question, as_scorer
from poprisk._populations.rates import as_base_rates
from poprisk._results import Result, frozen
from poprisk._thresholds.costs import Costs
from poprisk._thresholds.sweep import Sweep
from poprisk._types import Array, ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type Output = Literal["probs", "logits"]
type Kind = Literal["top_label", "classwise"]

MAX_SAMPLE = 10**9


class Population(Result):
    """A joint distribution of x and y.

    A loss is "zero_one", "squared_error", "half_squared_error", "cross_entropy", "brier_score",
    "gaussian_nll", a `Costs`, or a function of arrays `(y, prediction)`. A predictor `f` maps an
    array of x to what the loss takes: labels or actions, numbers, probabilities, or `(mean, std)`.
    """

    _classes: Classes | None
    _measure: Points | Line

    def _law_at(self, x: Any) -> Law:
        """For values of x as `_values` gives them."""
        raise NotImplementedError

    def _values(self, x: ArrayLike) -> Any:
        raise NotImplementedError

    def _draw(self, count: int, rng: np.random.Generator) -> tuple[Any, Array]:
        raise NotImplementedError

    def _reweighted(self, rates: Array) -> Self:
        raise NotImplementedError

    def where(self, condition: Callable[[Any], Any]) -> Self:
        """The part of the population whose x satisfies `condition`."""
        raise NotImplementedError

    def plot(self, ax: Axes | None = None) -> Axes:
        raise NotImplementedError

    def _need_classes(self, what: str, binary: bool = False) -> Classes:
        if self._classes is None:
            raise TypeError(f"{what} needs classes, and y is real-valued here")
        if binary and len(self._classes.labels) != 2:
            raise TypeError(f"{what} needs two classes, not {len(self._classes.labels)}")
        return self._classes

    def _at(self, x: ArrayLike, answer: Callable[[Law], Any]) -> Any:
        """An answer for each x, or for one x that is given alone."""
        found = answer(self._law_at(self._values([x] if _is_scalar(x) else x)))
        if not _is_scalar(x):
            return found
        if isinstance(found, tuple):
            return tuple(part.item() for part in found)
        return found.item() if found.ndim == 1 else found[0]

    @property
    def classes(self) -> list[Any]:
        """The labels in the order of every column and rate. Of two, the second is positive."""
        return list(self._need_classes("classes").labels)

    @cached_property
    def base_rates(self) -> Array:
        """`P(y)` for each class."""
        self._need_classes("base_rates")
        points = self._measure.points()
        probs = class_law(points.law, "base_rates").probs
        return frozen(np.array([(points.mass * column).sum() for column in probs.T]))

    def posterior(self, x: ArrayLike) -> Any:
        """`P(y | x)`: of the positive class if there are two, else a row for each x."""
        return self._at(x, lambda law: class_law(law, "the posterior").posterior)

    def likelihood_ratio(self, x: ArrayLike, *, log: bool = False) -> Any:
        """`p(x | positive) / p(x | negative)`, or its logarithm."""
        self._need_classes("the likelihood ratio", binary=True)
        with np.errstate(all="ignore"):
            logs = self._log_ratio(self._values([x] if _is_scalar(x) else x))
            ratios = logs if flag(log, "log") else np.exp(logs)
        return ratios.item() if _is_scalar(x) else ratios

    def _log_ratio(self, x: Any) -> Array:
        if not self.base_rates.all():
            raise ValueError("the likelihood ratio needs both classes to occur")
        logs = np.log(class_law(self._law_at(x), "the likelihood ratio").probs / self.base_rates)
        return np.asarray(logs[:, 1] - logs[:, 0])

    def regression_function(self, x: ArrayLike) -> Any:
        """`E[y | x]`. Two classes count as 0 and 1."""
        return self._at(x, lambda law: np.array(law.mean))

    def bayes_predictor(
        self, loss: LossLike, *, actions: ArrayLike = None, between: Any = None
    ) -> Predictor:
        """The function of x with the least risk.

        For a callable loss it chooses among `actions`, or `between=(low, high)`; by default among
        the classes, or the real numbers.
        """
        rule = Question(self._classes, self._measure, loss, "probs", actions, between).loss
        return lambda x: self._at(x, lambda law: rule.show(rule.best(law), law))

    def risk(self, f: Predictor, loss: LossLike, *, output: Output = "probs") -> float:
        """`E[loss(y, f(x))]`. `output="logits"` says that `f` returns those for a scoring rule."""
        return Question(self._classes, self._measure, loss, output).risk(f)

    def bayes_risk(
        self, loss: LossLike, *, actions: ArrayLike = None, between: Any = None
    ) -> float:
        """The least risk that any function of x has. The options are `bayes_predictor`'s."""
        question = Question(self._classes, self._measure, loss, "probs", actions, between)
        return question.least(self._law_at)

    def excess_risk(
        self,
        f: Predictor,
        loss: LossLike,
        *,
        output: Output = "probs",
        actions: ArrayLike = None,
        between: Any = None,
    ) -> float:
        """`risk - bayes_risk`, taken x by x; never negative."""
        question = Question(self._classes, self._measure, loss, output, actions, between)
        return question.excess(f, self._law_at)

    def confusion(
        self, f: Predictor, *, threshold: float | None = None, costs: Costs | None = None
    ) -> Any:
        """The probability of each truth and decision, as `poprisk.confusion` holds counts.

        `f` returns labels, or the actions of `costs`, or scores to be cut at `threshold`.
        """
        classes = self._need_classes("a confusion", binary=threshold is not None)
        if threshold is None:
            question = Question(classes, self._measure, "zero_one" if costs is None else costs)
            options = len(classes.labels) if costs is None else costs.matrix.shape[1]
            return confusion_of(self._measure, question.chooser(f), options)
        if costs is not None:
            raise TypeError("pass threshold= or costs=, not both")
        return self._confusion_at(as_scorer(f, classes, "scores"), threshold, "scores")

    def _confusion_at(self, score: Predictor, threshold: float, kind: str) -> Any:
        cut = real_number(threshold, "threshold")
        counts = confusion_of(self._measure, lambda x: (score(x) >= cut).view(np.int8), 2)
        return amended(counts, threshold=cut, kind=kind)

    def sweep(
        self,
        f: Predictor | None = None,
        *,
        output: Literal["scores", "probs", "logits"] = "scores",
        thresholds: ArrayLike = None,
    ) -> Sweep:
        """The probabilities of `f(x) >= threshold`. Without `f`, those of the posterior."""
        classes = self._need_classes("a sweep", binary=True)
        check_choice(output, "output", ("scores", "probs", "logits"))
        if f is None:
            if output == "logits":
                raise TypeError("output= describes f; without f the thresholds are probabilities")
            f, output = self.posterior, "probs"
        score = as_scorer(f, classes, output)
        return sweep_of(
            self._measure, score, output, thresholds, lambda t: self._confusion_at(score, t, output)
        )

    def _pools(self, f: Predictor, groups: Predictor | None, kind: Kind) -> list[Pools]:
        check_choice(kind, "kind", ("top_label", "classwise"))
        if groups is not None:
            check_callable(groups, "groups")
        forecast = as_scorer(f, self._classes, "probs")
        return pools_of(self._measure, forecast, groups, kind == "classwise")

    def calibration_error(
        self, f: Predictor, *, groups: Predictor | None = None, kind: Kind = "top_label"
    ) -> float:
        """The mean of `|E[y | f, group] - f|`, without bins. `groups` is a function of x.

        Three or more classes are judged by the top label, or "classwise" by the mean over classes.
        """
        errors = [pools.calibration_error() for pools in self._pools(f, groups, kind)]
        mean = sum(errors) / len(errors)
        doubts = [error.error for error in errors if isinstance(error, Approximate)]
        return Approximate(mean, sum(doubts) / len(errors)) if doubts else mean

    def reliability(
        self,
        f: Predictor,
        *,
        groups: Predictor | None = None,
        kind: Kind = "top_label",
        bins: int | None = None,
    ) -> Any:
        """`E[y | f]` at each forecast, or in `bins`; with `groups`, a dict of such curves.

        "classwise" gives a list, with an entry for each of three or more classes.
        """
        self._need_classes("a reliability curve")
        results = [
            pools.reliability(0, bins)
            if groups is None
            else {key: pools.reliability(code, bins) for code, key in enumerate(pools.keys)}
            for pools in self._pools(f, groups, kind)
        ]
        return results if len(results) > 1 else results[0]

    def with_base_rates(self, rates: ArrayLike) -> Self:
        """The same `p(x | y)` under other base rates: one per class, or the positive class's."""
        return self._reweighted(
            as_base_rates(rates, self._need_classes("with_base_rates"), "rates")
        )

    def _factors(self, rates: Array) -> Array:
        """What each class's mass is multiplied by to reach these rates."""
        if (absent := (rates > 0) & (self.base_rates == 0)).any():
            label = self.classes[absent.argmax()]
            raise ValueError(f"class {label!r} never occurs here, so its rate must be 0")
        return np.asarray(rates / np.where(rates > 0, self.base_rates, 1))

    def sample(self, n: int, *, seed: Any = 0) -> tuple[Any, Array]:
        """`n` independent draws, as `x, y`."""
        return self._draw(whole_number(n, "n", 1, MAX_SAMPLE), as_generator(seed))


def _is_scalar(x: Any) -> bool:
    return isinstance(x, str) or getattr(x, "ndim", None) == 0 or not hasattr(x, "__len__")
