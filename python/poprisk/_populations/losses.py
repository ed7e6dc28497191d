"""Each named loss under a law of y: its mean, its best prediction and its least mean."""

from typing import Any

import numpy as np

from poprisk._inputs.options import check_choice
from poprisk._losses import binary_cross_entropy, brier_score, entropy, gaussian_nll
from poprisk._populations.laws import ClassLaw, Law, class_law, weigh
from poprisk._populations.predictions import choices, class_scores, numbers, spreads
from poprisk._thresholds.costs import Costs
from poprisk._transforms import log_softmax, sigmoid, softmax
from poprisk._types import Array


class Loss:
    """A prediction has the form that the loss computes with; `read` and `show` translate it."""

    # The predictions are positions among a few options, so a predictor is a step function.
    is_decision = False

    def read(self, output: Any, x: Any, law: Law) -> Any:
        raise NotImplementedError

    def show(self, prediction: Any, law: Law) -> Any:
        return prediction

    def mean(self, law: Law, prediction: Any) -> Array:
        raise NotImplementedError

    def best(self, law: Law) -> Any:
        raise NotImplementedError

    def least(self, law: Law) -> Array:
        return self.mean(law, self.best(law))


class Decision(Loss):
    """A choice of one of the classes, or of the actions of some costs."""

    is_decision = True

    def __init__(self, costs: Costs | None = None) -> None:
        self.costs = costs

    def options(self, law: Law) -> list[Any]:
        labels = class_law(law, "a decision").classes.labels
        if self.costs is None:
            return labels
        classes, actions = self.costs.matrix.shape
        if classes != len(labels):
            raise ValueError(f"the costs have {classes} classes, and the population {len(labels)}")
        return labels if actions == classes else list(range(actions))

    def read(self, output: Any, x: Any, law: Law) -> Array:
        return choices(output, x, self.options(law))

    def show(self, prediction: Array, law: Law) -> Array:
        classes = class_law(law, "a decision").classes
        return classes.array[prediction] if self.options(law) is classes.labels else prediction

    def mean(self, law: Law, prediction: Array) -> Array:
        probs = class_law(law, "a decision").probs
        if self.costs is None:
            return np.asarray((probs * (np.arange(probs.shape[1]) != prediction[:, None])).sum(1))
        return np.asarray((probs * self.costs.matrix.T[prediction]).sum(1))

    def best(self, law: Law) -> Array:
        law = class_law(law, "a decision")
        if self.costs is not None:
            self.options(law)
            return np.asarray(self.costs.decide(probs=law.posterior))
        if law.is_binary:
            return np.asarray(law.probs[:, 1] >= law.probs[:, 0], np.int64)
        return np.asarray(law.probs.argmax(1))


class SquaredError(Loss):
    def __init__(self, factor: float) -> None:
        self.factor = factor

    def read(self, output: Any, x: Any, law: Law) -> Array:
        if isinstance(law, ClassLaw) and np.ndim(output) == 2 and np.shape(output)[1] > 1:
            law.mean  # noqa: B018 - raises for three classes or more
            return class_scores(output, x, law.classes, "probs")
        return numbers(output, x)

    def mean(self, law: Law, prediction: Array) -> Array:
        return np.asarray(self.factor * (law.var + (law.mean - prediction) ** 2))

    def best(self, law: Law) -> Array:
        return np.array(law.mean)


class ScoringRule(Loss):
    """A loss of probabilities or logits that the posterior minimises."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def read(self, output: Any, x: Any, law: Law) -> Array:
        return class_scores(output, x, class_law(law, "this loss").classes, self.kind)

    def best(self, law: Law) -> Array:
        return class_law(law, "this loss").posterior


class CrossEntropy(ScoringRule):
    def mean(self, law: Law, prediction: Array) -> Array:
        probs = class_law(law, "this loss").probs
        truth: Array
        if prediction.ndim == 1:
            prediction, truth = prediction[:, None], np.array([False, True])
        elif self.kind == "logits":
            return np.asarray(weigh(probs, -log_softmax(prediction)).sum(1))
        else:
            truth = np.array(True)
        truth, prediction = np.broadcast_arrays(truth, prediction)
        given: dict[str, Any] = {self.kind: prediction}
        return np.asarray(
            binary_cross_entropy(truth, **given, weights=probs, reduction="none").sum(1)
        )

    def least(self, law: Law) -> Array:
        return np.asarray(entropy(probs=class_law(law, "this loss").probs, reduction="none"))


class BrierScore(ScoringRule):
    def mean(self, law: Law, prediction: Array) -> Array:
        law = class_law(law, "this loss")
        if self.kind == "logits":
            prediction = sigmoid(prediction) if law.is_binary else softmax(prediction)
        distance = brier_score(law.posterior, probs=prediction, reduction="none")
        return np.asarray(self.least(law) + distance)

    def least(self, law: Law) -> Array:
        law = class_law(law, "this loss")
        return law.var if law.is_binary else np.asarray((law.probs * (1 - law.probs)).sum(1))


class GaussianNll(Loss):
    def read(self, output: Any, x: Any, law: Law) -> tuple[Array, Array]:
        if not isinstance(output, (tuple, list)) or len(output) != 2:
            raise TypeError('under "gaussian_nll", f must return the pair (mean, std)')
        return numbers(output[0], x), spreads(output[1], x)

    def mean(self, law: Law, prediction: tuple[Array, Array]) -> Array:
        (mean, std), (true_mean, true_std) = prediction, self.best(law)
        at_mean = gaussian_nll(true_mean, mean=mean, std=std, reduction="none")
        return np.asarray(at_mean + (true_std / std) ** 2 / 2)

    def best(self, law: Law) -> tuple[Array, Array]:
        if isinstance(law, ClassLaw):
            raise TypeError('"gaussian_nll" needs a real-valued y; for classes use "cross_entropy"')
        return np.array(law.mean), np.sqrt(law.var)

    def least(self, law: Law) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.best(law)[1] * np.sqrt(2 * np.pi * np.e)))


_SCORING_RULES = {"cross_entropy": CrossEntropy, "brier_score": BrierScore}
_OTHERS = {
    "zero_one": Decision(),
    "squared_error": SquaredError(1),
    "half_squared_error": SquaredError(0.5),
    "gaussian_nll": GaussianNll(),
}
LOSS_NAMES = (*_OTHERS, *_SCORING_RULES)


def named_loss(loss: str | Costs, output: str = "probs") -> Loss:
    """`output` is what predictors return under a scoring rule."""
    check_choice(output, "output", ("probs", "logits"))
    if not isinstance(loss, Costs):
        check_choice(loss, "loss", LOSS_NAMES)
        if loss in _SCORING_RULES:
            return _SCORING_RULES[loss](output)
    if output != "probs":
        raise TypeError('output= is for "cross_entropy" and "brier_score"')
    return Decision(loss) if isinstance(loss, Costs) else _OTHERS[loss]
