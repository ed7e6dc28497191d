"""A predictor and a loss, put to a population."""

from collections.abc import Callable
from typing import Any

import numpy as np

from poprisk._inputs.factorize import factorize
from poprisk._populations.approximate import Approximate
from poprisk._populations.containers import row_text
from poprisk._populations.custom_loss import CustomLoss, LossLike, as_loss
from poprisk._populations.laws import Classes, ClassLaw, GaussianLaw, Law
from poprisk._populations.line import Line
from poprisk._populations.linear import LinearModel
from poprisk._populations.losses import ScoringRule
from poprisk._populations.points import OfX, Points
from poprisk._populations.predictions import check_callable, class_scores, numbers
from poprisk._types import Array, ArrayLike

type Predictor = Callable[[Any], Any]
type LawAt = Callable[[Any], Law]


def as_scorer(f: Predictor, classes: Classes | None, kind: str) -> OfX:
    """`f`, checked to give scores of this kind; or numbers if there are no classes."""
    check_callable(f, "f")
    if isinstance(f, LinearModel):
        f = f._scorer(classes, kind)
    if classes is None:
        return lambda x: numbers(f(x), x)
    return lambda x: class_scores(f(x), x, classes, kind)


class Question:
    """Risks under one loss."""

    def __init__(
        self,
        classes: Classes | None,
        measure: Points | Line,
        loss: LossLike,
        output: str = "probs",
        actions: ArrayLike = None,
        between: Any = None,
    ) -> None:
        self.classes, self.measure = classes, measure
        self.loss = as_loss(loss, output, actions, between)
        # Stands for the population's law where only its kind matters.
        self.kind: Law = GaussianLaw(np.zeros(1), np.ones(1))
        if classes is not None:
            self.kind = ClassLaw(np.eye(1, len(classes.labels)), classes)
        if not callable(loss):
            self.loss.best(self.kind)  # raises if the loss does not fit

    def chooser(self, f: Predictor) -> Predictor:
        """`f`, with its results checked and in the form that the loss computes with."""
        check_callable(f, "f")
        if isinstance(f, LinearModel):
            if not isinstance(self.loss, ScoringRule):
                return lambda x: self.loss.best(f._law_at(x, self.classes))
            self.loss = type(self.loss)("logits")
            return as_scorer(f, self.classes, "logits")
        return lambda x: self.loss.read(f(x), x, self.kind)

    def risk(self, f: Predictor) -> float:
        choose = self.chooser(f)
        return self.measure.expect(
            lambda x, law: [self.loss.mean(law, choose(x))],
            choose if self.loss.is_decision else None,
            lambda x: _as_table(choose(x)),
        )

    def least(self, law_at: LawAt) -> float:
        return self.measure.expect(
            lambda _, law: [self.loss.least(law)],
            (lambda x: self.loss.best(law_at(x))) if self.loss.is_decision else None,
        )

    def excess(self, f: Predictor, law_at: LawAt) -> float:
        choose = self.chooser(f)

        def terms(x: Any, law: Law) -> list[Array]:
            mean, least = self.loss.mean(law, choose(x)), self.loss.least(law)
            if isinstance(self.loss, CustomLoss):
                _check_searched(mean, least, x)
            return [mean, -least]

        def steps(x: Array) -> Array:
            best = self.loss.best(law_at(x))
            return np.stack([choose(x), best], 1)

        excess = self.measure.expect(
            terms, steps if self.loss.is_decision else None, lambda x: _as_table(choose(x))
        )
        if isinstance(excess, Approximate):
            return Approximate(max(float(excess), 0.0), excess.error)
        return max(excess, 0.0)


def _as_table(prediction: Any) -> Array:
    """Numbers that change where a prediction does."""
    parts = prediction if isinstance(prediction, tuple) else (prediction,)
    return np.column_stack(
        [p if p.dtype.kind in "biuf" else factorize(p, "f").codes for p in parts]
    )


def _check_searched(mean: Array, least: Array, x: Any) -> None:
    """A predictor that beats the search shows that it looked in the wrong place."""
    typical = np.abs(least[np.isfinite(least)]).max(initial=1e-3)
    if (beaten := mean < least - 1e-6 * typical).any():
        raise ValueError(
            f"at {row_text(x, int(beaten.argmax()))}, f does better than every prediction that was "
            "searched; say which are possible with actions=[...] or between=(low, high)"
        )
