"""Every loss and kind of input, with sample data and its reference, for shared suites."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import poprisk as pr
from support import reference as ref
from support.arrays import random_distributions, random_logits
from support.tolerance import assert_close


@dataclass(frozen=True)
class Loss:
    """`data` is a dict of the call's arrays: the truth as "y", and predictions by keyword."""

    function: str
    task: str  # "binary", "multiclass" or "real"
    truth: str | None  # "hard", "soft" or "real"
    kind: str  # the keyword of the predictions, or of their spread
    formula: Callable

    def __str__(self):
        return "-".join(filter(None, [self.function, self.task, self.truth, self.kind]))

    def sample(self, rng, rows, dtype=np.float64, classes=5):
        rows = (rows,) if np.isscalar(rows) else rows
        if self.task == "real":
            data = {name: random_logits(rng, rows, dtype) for name in ("y", "mean")}
            if self.kind != "mean":
                low = -3 if self.kind == "log_var" else 0.1
                data[self.kind] = rng.uniform(low, 3, rows).astype(dtype)
            return data
        if self.task == "binary":
            shape, classes = rows, 2
            probs, soft = rng.uniform(0.01, 0.99, (2, *rows)).astype(dtype)
        else:
            shape = (*rows, classes)
            probs, soft = random_distributions(rng, (2, *shape), dtype)
        data = {self.kind: probs if self.kind == "probs" else random_logits(rng, shape, dtype)}
        if self.truth:
            data["y"] = soft if self.truth == "soft" else rng.integers(classes, size=rows)
        return data

    def __call__(self, data, *, grad=False, **options):
        truth = [data["y"]] if self.truth else []
        predictions = {name: x for name, x in data.items() if name != "y"}
        function = getattr(pr, self.function + "_grad" * grad)
        return function(*truth, **predictions, **options)

    def target_and_log_probs(self, data):
        predictions, y = {self.kind: data[self.kind]}, data.get("y", 0)
        if self.task == "binary":
            return ref.binary_target(y), ref.binary_log_probs(**predictions)
        log_p = ref.log_probs(**predictions)
        return ref.one_hot(y, log_p.shape[-1]) if self.truth == "hard" else ref.wide(y), log_p

    def expected(self, data):
        """Each row's loss, and its size."""
        if self.task == "real":
            result = self.formula(**data)
        else:
            result = self.formula(*self.target_and_log_probs(data))
        return result if isinstance(result, tuple) else (result, result)

    def check(self, data, dtype, *, reductions=("none", "sum", "mean"), weights=None, note=""):
        values, size = self.expected(data)
        for reduction in reductions:
            assert_close(
                self(data, reduction=reduction, weights=weights),
                ref.reduce(values, reduction, weights),
                dtype,
                size=ref.reduce(size, reduction, weights),
                note=f"{self} {reduction} {note}",
            )


def _brier(task, truth):
    def formula(target, log_p):
        squares = ref.squared_residuals(target, log_p)
        # Against a soft target, p - y cancels.
        size = squares if truth == "hard" else (np.exp(log_p) + target) ** 2
        if task == "binary":
            return squares[..., 1], size[..., 1]
        return squares.sum(-1), size.sum(-1)

    return formula


def _classification_losses(task, kind):
    for truth in ("hard", "soft"):
        yield Loss("cross_entropy", task, truth, kind, ref.cross_entropy)
        yield Loss("brier_score", task, truth, kind, _brier(task, truth))
        if task == "binary":
            yield Loss("binary_cross_entropy", task, truth, kind, ref.cross_entropy)
    yield Loss("kl_divergence", task, "soft", kind, ref.kl_divergence)
    yield Loss("entropy", task, None, kind, lambda _, log_p: ref.entropy(log_p))


KINDS = ("logits", "probs")
SPREADS = ("var", "std", "log_var")
BINARY = [loss for kind in KINDS for loss in _classification_losses("binary", kind)]
MULTICLASS = [loss for kind in KINDS for loss in _classification_losses("multiclass", kind)]
REAL = [
    *(Loss("gaussian_nll", "real", "real", kind, ref.gaussian_nll) for kind in SPREADS),
    *(Loss("crps", "real", "real", kind, ref.crps) for kind in SPREADS),
    Loss("squared_error", "real", "real", "mean", lambda y, mean: (ref.wide(y) - mean) ** 2),
]
LOSSES = BINARY + MULTICLASS + REAL
ELEMENTWISE = [loss for loss in BINARY if loss.function == "binary_cross_entropy"] + REAL
DIFFERENTIABLE = [
    loss
    for loss in LOSSES
    if hasattr(pr, loss.function + "_grad") and loss.kind in ("logits", *SPREADS)
]


def convert(data, function):
    return {name: function(x) for name, x in data.items()}
