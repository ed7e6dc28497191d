"""The losses and softmax at the sizes that have targets of their own."""

import numpy as np

from .. import inputs
from ..case import Array, Call, Case, Contest
from ..frameworks import (
    as_tensor,
    jax_call,
    jax_gradient_call,
    onnx_call,
    torch_call,
    torch_gradient_call,
)
from . import _formulas as formulas


def cross_entropy_contest(y: Array, logits: Array) -> Contest:
    """Classes lie along axis 1, in any precision and layout."""
    from scipy.special import logsumexp

    import poprisk as pr

    dtype = logits.dtype.name
    half = logits.itemsize == 2
    peers = {
        "PyTorch": torch_call(formulas.torch_cross_entropy(dtype), y, logits),
        "JAX": jax_call(formulas.jax_cross_entropy(), y, logits),
    }
    if not half:
        peers["SciPy"] = lambda: np.mean(
            logsumexp(logits, axis=1) - np.take_along_axis(logits, y[:, None], axis=1)[:, 0]
        )
        peers["ONNX Runtime"] = onnx_call(
            "result = SoftmaxCrossEntropyLoss(logits, y)", logits=np.ascontiguousarray(logits), y=y
        )
    # Users hold bfloat16 in tensors, since NumPy has no such type.
    held = as_tensor(logits) if dtype == "bfloat16" else logits
    return Contest(
        (lambda: pr.cross_entropy(y, logits=held))
        if logits.ndim == 2
        else (lambda: pr.cross_entropy(y, logits=held, axis=1)),
        peers,
        reads=[y, logits],
        tolerance=1e-2 if half else 1e-4,
    )


def pytorch_in_blocks(y: Array, logits: Array) -> dict[str, Call]:
    loss = formulas.torch_cross_entropy(logits.dtype.name, in_blocks=True)
    return {"PyTorch, 1 MB blocks": torch_call(loss, y, logits)}


def cross_entropy(rows: int, classes: int) -> Contest:
    return cross_entropy_contest(*inputs.class_logits(rows, classes))


def cross_entropy_against_blocks(rows: int, classes: int) -> Contest:
    import poprisk as pr

    y, logits = inputs.class_logits(rows, classes)
    peers = pytorch_in_blocks(y, logits)
    return Contest(lambda: pr.cross_entropy(y, logits=logits), peers, reads=[y, logits])


def cross_entropy_grad(rows: int, classes: int) -> Contest:
    import poprisk as pr

    y, logits = inputs.class_logits(rows, classes)
    peers = {
        "PyTorch": torch_gradient_call(formulas.torch_cross_entropy(), y, logits),
        "JAX": jax_gradient_call(formulas.jax_cross_entropy(), y, logits),
    }
    return Contest(
        lambda: pr.cross_entropy_grad(y, logits=logits),
        peers,
        reads=[y, logits],
        allocates=[logits],
    )


def softmax(rows: int, classes: int) -> Contest:
    import jax
    import scipy.special
    import torch

    import poprisk as pr

    x = inputs.normal(rows, classes)
    peers = {
        "PyTorch": torch_call(lambda x: torch.softmax(x, -1), x),
        "JAX": jax_call(jax.nn.softmax, x),
        "ONNX Runtime": onnx_call("result = Softmax(x)", x=x, reuse_buffers=False),
        "SciPy": lambda: scipy.special.softmax(x, axis=-1),
    }
    return Contest(lambda: pr.softmax(x), peers, reads=[x], allocates=[x])


def softmax_into(rows: int, classes: int) -> Contest:
    import jax
    import torch

    import poprisk as pr

    x = inputs.normal(rows, classes)
    out = np.empty_like(x)
    peers = {
        "PyTorch": torch_call(lambda x, out: torch.softmax(x, -1, out=out), x, np.empty_like(x)),
        "JAX": jax_call(jax.nn.softmax, x),
        "ONNX Runtime": onnx_call("result = Softmax(x)", x=x),
    }
    return Contest(lambda: pr.softmax(x, out=out), peers, reads=[x], overwrites=[out])


def binary_cross_entropy_from_logits(rows: int) -> Contest:
    from scipy.special import softplus

    import poprisk as pr

    y, logits = inputs.binary_logits(rows)
    float_y = y.astype(logits.dtype)
    peers = {
        "PyTorch": torch_call(formulas.torch_binary_cross_entropy(), float_y, logits),
        "JAX": jax_call(formulas.jax_binary_cross_entropy(), y, logits),
        "SciPy": lambda: np.mean(softplus(logits) - float_y * logits),
    }
    return Contest(lambda: pr.binary_cross_entropy(y, logits=logits), peers, reads=[y, logits])


def binary_cross_entropy_from_probs(rows: int) -> Contest:
    import jax.numpy as jnp
    from sklearn.metrics import log_loss
    from torch.nn.functional import binary_cross_entropy

    import poprisk as pr

    y, probs = inputs.binary_probs(rows, "float64")
    peers = {
        "PyTorch": torch_call(binary_cross_entropy, probs, y.astype(probs.dtype)),
        "JAX": jax_call(lambda y, p: -(y * jnp.log(p) + (1 - y) * jnp.log1p(-p)).mean(), y, probs),
        "scikit-learn": lambda: log_loss(y, probs),
    }
    return Contest(lambda: pr.binary_cross_entropy(y, probs=probs), peers, reads=[y, probs])


def gaussian_nll(rows: int) -> Contest:
    from scipy.stats import norm

    import poprisk as pr

    y, mean, var = inputs.gaussian_forecasts(rows)
    std = np.sqrt(var)
    peers = {
        "PyTorch": torch_call(formulas.torch_gaussian_nll(), y, mean, var),
        "JAX": jax_call(formulas.jax_gaussian_nll(), y, mean, var),
        "SciPy": lambda: -np.mean(norm.logpdf(y, mean, std)),
    }
    return Contest(lambda: pr.gaussian_nll(y, mean=mean, var=var), peers, reads=[y, mean, var])


TITLE = "Losses and softmax"
CASES = [
    Case("cross entropy", (32, 10), cross_entropy, target=2.5),
    Case("cross entropy", (256, 1_000), cross_entropy),
    Case("cross entropy", (1_000_000, 10), cross_entropy, target=4),
    Case("cross entropy", (50_000, 1_000), cross_entropy, target=8),
    Case("cross entropy", (1_024, 50_257), cross_entropy, target=8),
    Case("cross entropy, against blocks", (50_000, 1_000), cross_entropy_against_blocks),
    Case("cross entropy, against blocks", (1_024, 50_257), cross_entropy_against_blocks),
    Case("cross entropy and gradient", (50_000, 1_000), cross_entropy_grad, target=3.5),
    Case("softmax, new array", (50_000, 1_000), softmax, target=2.5),
    Case("softmax, `out=`", (50_000, 1_000), softmax_into, target=1.5),
    Case("softmax, `out=`", (1_000_000, 10), softmax_into),
    Case("binary cross entropy, logits", (10**7,), binary_cross_entropy_from_logits, target=4),
    Case(
        "binary cross entropy, float64 probabilities",
        (10**7,),
        binary_cross_entropy_from_probs,
        target=10,
    ),
    Case("Gaussian NLL", (10**7,), gaussian_nll, target=1.7),
]
