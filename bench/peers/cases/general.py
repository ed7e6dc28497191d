"""Other functions, precisions and layouts, each at a small and a large size."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import inputs
from ..case import Array, Call, Case, Contest, Side
from ..frameworks import (
    jax_call,
    jax_gradient_call,
    onnx_call,
    polars_call,
    torch_call,
    torch_gradient_call,
)
from . import _formulas as formulas
from .losses import cross_entropy_contest, pytorch_in_blocks


def log_softmax(rows: int, classes: int) -> Contest:
    import jax
    import scipy.special
    import torch

    import poprisk as pr

    x = inputs.normal(rows, classes)
    peers = {
        "PyTorch": torch_call(lambda x: torch.log_softmax(x, -1), x),
        "JAX": jax_call(jax.nn.log_softmax, x),
        "ONNX Runtime": onnx_call("result = LogSoftmax(x)", x=x, reuse_buffers=False),
        "SciPy": lambda: scipy.special.log_softmax(x, axis=-1),
    }
    return Contest(lambda: pr.log_softmax(x), peers, reads=[x], allocates=[x])


def logsumexp(rows: int, classes: int) -> Contest:
    import jax
    import scipy.special
    import torch

    import poprisk as pr

    x = inputs.normal(rows, classes)
    peers = {
        "PyTorch": torch_call(lambda x: torch.logsumexp(x, -1), x),
        "JAX": jax_call(lambda x: jax.nn.logsumexp(x, axis=-1), x),
        "ONNX Runtime": onnx_call("result = ReduceLogSumExp<axes=[1], keepdims=0>(x)", x=x),
        "SciPy": lambda: scipy.special.logsumexp(x, axis=-1),
    }
    return Contest(lambda: pr.logsumexp(x), peers, reads=[x], allocates=[x[:, 0]])


def sigmoid(rows: int) -> Contest:
    import jax
    import torch
    from scipy.special import expit

    import poprisk as pr

    x = inputs.normal(rows)
    peers = {
        "PyTorch": torch_call(torch.sigmoid, x),
        "JAX": jax_call(jax.nn.sigmoid, x),
        "ONNX Runtime": onnx_call("result = Sigmoid(x)", x=x, reuse_buffers=False),
        "SciPy": lambda: expit(x),
    }
    return Contest(lambda: pr.sigmoid(x), peers, reads=[x], allocates=[x])


def binary_cross_entropy_grad(rows: int) -> Contest:
    import poprisk as pr

    y, logits = inputs.binary_logits(rows)
    float_y = y.astype(logits.dtype)
    peers = {
        "PyTorch": torch_gradient_call(formulas.torch_binary_cross_entropy(), float_y, logits),
        "JAX": jax_gradient_call(formulas.jax_binary_cross_entropy(), y, logits),
    }
    return Contest(
        lambda: pr.binary_cross_entropy_grad(y, logits=logits),
        peers,
        reads=[y, logits],
        allocates=[logits],
    )


def gaussian_nll_grad(rows: int) -> Contest:
    import poprisk as pr

    y, mean, var = inputs.gaussian_forecasts(rows)
    peers = {
        "PyTorch": torch_gradient_call(formulas.torch_gaussian_nll(), y, mean, var),
        "JAX": jax_gradient_call(formulas.jax_gaussian_nll(), y, mean, var),
    }
    return Contest(
        lambda: pr.gaussian_nll_grad(y, mean=mean, var=var),
        peers,
        reads=[y, mean, var],
        allocates=[mean, var],
    )


def cross_entropy_from_probs(rows: int, classes: int) -> Contest:
    """PyTorch and JAX read one probability per row, whereas poprisk checks them all."""
    import jax.numpy as jnp
    from sklearn.metrics import log_loss

    import poprisk as pr

    y, probs = inputs.class_labels(rows, classes=classes), inputs.distributions(rows, classes)
    labels = np.arange(classes)
    peers = {
        "PyTorch": torch_call(lambda y, p: -p.gather(1, y[:, None]).log().mean(), y, probs),
        "JAX": jax_call(
            lambda y, p: -jnp.log(jnp.take_along_axis(p, y[:, None], axis=1)).mean(), y, probs
        ),
        "scikit-learn": lambda: log_loss(y, probs, labels=labels),
    }
    return Contest(lambda: pr.cross_entropy(y, probs=probs), peers, reads=[y, probs])


def cross_entropy_of_soft_targets(rows: int, classes: int) -> Contest:
    import jax

    import poprisk as pr

    y, logits = inputs.distributions(rows, classes), inputs.normal(rows, classes)
    peers = {
        "PyTorch": torch_call(formulas.torch_cross_entropy(), y, logits),
        "JAX": jax_call(lambda y, x: -(y * jax.nn.log_softmax(x)).sum(axis=1).mean(), y, logits),
    }
    return Contest(lambda: pr.cross_entropy(y, logits=logits), peers, reads=[y, logits])


def cross_entropy(
    rows: int, classes: int, *pixels: int, dtype: str = "float32", fortran: bool = False
) -> Contest:
    y = inputs.class_labels(rows, *pixels, classes=classes)
    logits = inputs.normal(rows, classes, *pixels, dtype=dtype)
    if fortran:
        logits = np.asfortranarray(logits)
    contest = cross_entropy_contest(y, logits)
    if logits.nbytes <= formulas.BLOCK_BYTES:
        return contest
    return replace(contest, peers={**contest.peers, **pytorch_in_blocks(y, logits)})


def brier_score(rows: int) -> Contest:
    from rapidstats.metrics import brier_loss
    from sklearn.metrics import brier_score_loss
    from torch.nn.functional import mse_loss

    import poprisk as pr

    y, probs = inputs.binary_probs(rows)
    peers = {
        "PyTorch": torch_call(mse_loss, probs, y.astype(probs.dtype)),
        "JAX": jax_call(lambda y, p: ((p - y) ** 2).mean(), y, probs),
        "rapidstats": polars_call(brier_loss, y, probs),
        "scikit-learn": lambda: brier_score_loss(y, probs),
    }
    return Contest(lambda: pr.brier_score(y, probs=probs), peers, reads=[y, probs])


def squared_error(rows: int) -> Contest:
    import rapidstats.metrics
    import sklearn.metrics
    from torch.nn.functional import mse_loss

    import poprisk as pr

    y, mean, _ = inputs.gaussian_forecasts(rows)
    peers = {
        "PyTorch": torch_call(mse_loss, mean, y),
        "JAX": jax_call(lambda y, mean: ((y - mean) ** 2).mean(), y, mean),
        "rapidstats": polars_call(rapidstats.metrics.mean_squared_error, y, mean),
        "scikit-learn": lambda: sklearn.metrics.mean_squared_error(y, mean),
    }
    return Contest(lambda: pr.squared_error(y, mean=mean), peers, reads=[y, mean])


def crps(rows: int) -> Contest:
    import jax
    import scipy.special
    import torch

    import poprisk as pr

    y, mean, var = inputs.gaussian_forecasts(rows)
    std = np.sqrt(var)

    def closed_form(erf: Any, exp: Any, y: Any, mean: Any, std: Any) -> Any:
        z = (y - mean) / std
        twice_density = math.sqrt(2 / math.pi) * exp(-0.5 * z * z)
        return (std * (z * erf(z / math.sqrt(2)) + twice_density - 1 / math.sqrt(math.pi))).mean()

    peers: dict[str, Call] = {
        "PyTorch": torch_call(partial(closed_form, torch.erf, torch.exp), y, mean, std),
        "JAX": jax_call(partial(closed_form, jax.lax.erf, jax.lax.exp), y, mean, std),
        "SciPy": partial(closed_form, scipy.special.erf, np.exp, y, mean, std),
    }
    return Contest(lambda: pr.crps(y, mean=mean, std=std), peers, reads=[y, mean, std])


def accuracy(rows: int, classes: int) -> Contest:
    import poprisk as pr

    y, logits = inputs.class_logits(rows, classes)
    peers = {
        "PyTorch": torch_call(lambda y, x: (x.argmax(1) == y).float().mean(), y, logits),
        "JAX": jax_call(lambda y, x: (x.argmax(1) == y).mean(), y, logits),
        "NumPy": lambda: np.count_nonzero(logits.argmax(1) == y) / rows,
    }
    return Contest(lambda: pr.accuracy(y, logits=logits), peers, reads=[y, logits])


def entropy(rows: int, classes: int) -> Contest:
    import jax.scipy.special
    import scipy.special
    import torch

    import poprisk as pr

    probs = inputs.distributions(rows, classes)
    peers = {
        "PyTorch": torch_call(lambda p: torch.special.entr(p).sum() / rows, probs),
        "JAX": jax_call(lambda p: jax.scipy.special.entr(p).sum(axis=1).mean(), probs),
        "SciPy": lambda: scipy.special.entr(probs).sum() / rows,
    }
    return Contest(lambda: pr.entropy(probs=probs), peers, reads=[probs])


def kl_divergence(rows: int, classes: int) -> Contest:
    import jax.scipy.special
    import scipy.special
    from torch.nn.functional import kl_div

    import poprisk as pr

    target, logits = inputs.distributions(rows, classes), inputs.normal(rows, classes)

    def with_jax(target: Any, logits: Any) -> Any:
        terms = jax.scipy.special.xlogy(target, target) - target * jax.nn.log_softmax(logits)
        return terms.sum(axis=1).mean()

    peers = {
        "PyTorch": torch_call(
            lambda t, x: kl_div(x.log_softmax(1), t, reduction="batchmean"), target, logits
        ),
        "JAX": jax_call(with_jax, target, logits),
        "SciPy": lambda: (
            scipy.special.rel_entr(target, scipy.special.softmax(logits, axis=1)).sum() / rows
        ),
    }
    return Contest(lambda: pr.kl_divergence(target, logits=logits), peers, reads=[target, logits])


def confusion(rows: int) -> Contest:
    import rapidstats.metrics
    import sklearn.metrics

    import poprisk as pr

    y, logits = inputs.binary_logits(rows)
    predicted = (logits >= 0).astype(np.int64)

    def count_cells(y: Any, predicted: Any) -> Any:
        return (2 * y + predicted).bincount(minlength=4).reshape(2, 2)

    def as_matrix(counts: Any) -> Array:
        return np.array([[counts.tn, counts.fp], [counts.fn, counts.tp]])

    peers: dict[str, Call | Side] = {
        "PyTorch": torch_call(count_cells, y, predicted),
        "rapidstats": Side(
            polars_call(rapidstats.metrics.confusion_matrix, y, predicted), unpack=as_matrix
        ),
        "scikit-learn": lambda: sklearn.metrics.confusion_matrix(y, predicted),
    }
    return Contest(
        lambda: pr.confusion(y, predicted).matrix, peers, reads=[y, predicted], tolerance=0
    )


def average_precision(rows: int) -> Contest:
    import rapidstats.metrics
    import scors
    from sklearn.metrics import average_precision_score

    import poprisk as pr

    y, scores = inputs.binary_logits(rows)
    peers = {
        "scors": lambda: scors.average_precision(y, scores),
        "rapidstats": polars_call(rapidstats.metrics.average_precision, y, scores),
        "scikit-learn": lambda: average_precision_score(y, scores),
    }
    return Contest(lambda: pr.average_precision(y, scores), peers, reads=[y, scores])


def _at_sizes(job: str, setup: Callable[..., Contest], *sizes: tuple[int, ...]) -> list[Case]:
    return [Case(job, size, setup) for size in sizes]


_MATRICES = (64, 100), (10_000, 1_000)
_VECTORS = (10**3,), (10**7,)

TITLE = "Other functions, precisions and layouts"
CASES = [
    *_at_sizes("log-softmax", log_softmax, *_MATRICES),
    *_at_sizes("logsumexp", logsumexp, *_MATRICES),
    *_at_sizes("sigmoid", sigmoid, *_VECTORS),
    *_at_sizes("binary cross entropy and gradient", binary_cross_entropy_grad, *_VECTORS),
    *_at_sizes("Gaussian NLL and gradient", gaussian_nll_grad, *_VECTORS),
    *_at_sizes("cross entropy, probabilities", cross_entropy_from_probs, *_MATRICES),
    *_at_sizes("cross entropy, soft targets", cross_entropy_of_soft_targets, *_MATRICES),
    *_at_sizes("cross entropy, float64", partial(cross_entropy, dtype="float64"), *_MATRICES),
    *_at_sizes("cross entropy, float16", partial(cross_entropy, dtype="float16"), *_MATRICES),
    *_at_sizes("cross entropy, bfloat16", partial(cross_entropy, dtype="bfloat16"), *_MATRICES),
    *_at_sizes("cross entropy, Fortran order", partial(cross_entropy, fortran=True), *_MATRICES),
    *_at_sizes("cross entropy, channel-first", cross_entropy, (2, 21, 16, 16), (8, 21, 256, 256)),
    *_at_sizes("cross entropy, 3 classes", cross_entropy, (256, 3), (3_000_000, 3)),
    *_at_sizes("cross entropy, 17 classes", cross_entropy, (256, 17), (600_000, 17)),
    *_at_sizes("cross entropy, 100 classes", cross_entropy, (256, 100), (100_000, 100)),
    *_at_sizes("Brier score", brier_score, *_VECTORS),
    *_at_sizes("squared error", squared_error, *_VECTORS),
    *_at_sizes("CRPS", crps, *_VECTORS),
    *_at_sizes("accuracy", accuracy, *_MATRICES),
    *_at_sizes("entropy", entropy, *_MATRICES),
    *_at_sizes("KL divergence", kl_divergence, *_MATRICES),
    *_at_sizes("confusion", confusion, *_VECTORS),
    *_at_sizes("average precision", average_precision, (10**3,), (10**6,)),
]
