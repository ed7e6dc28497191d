"""The peers' losses that several cases share, written as their users would. Truth comes first."""

import math
from collections.abc import Callable
from typing import Any

Loss = Callable[..., Any]

BLOCK_BYTES = 2**20


def torch_cross_entropy(dtype: str = "float32", *, in_blocks: bool = False) -> Loss:
    from torch.nn.functional import cross_entropy

    half = dtype in {"float16", "bfloat16"}

    def total(y: Any, logits: Any) -> Any:
        if half:  # A sum in half precision overflows or stalls.
            return cross_entropy(logits, y, reduction="none").float().sum()
        return cross_entropy(logits, y, reduction="sum")

    def mean_of_blocks(y: Any, logits: Any) -> Any:
        # PyTorch's temporary array then stays in cache, and costs no page faults.
        rows = max(1, BLOCK_BYTES // logits[0].nbytes)
        blocks = zip(y.split(rows), logits.split(rows), strict=True)
        return sum(total(*block).item() for block in blocks) / y.numel()

    if in_blocks:
        return mean_of_blocks
    if half:
        return lambda y, logits: total(y, logits) / y.numel()
    return lambda y, logits: cross_entropy(logits, y)


def jax_cross_entropy() -> Loss:
    """Classes lie along axis 1."""
    import jax
    import jax.numpy as jnp

    def loss(y: Any, logits: Any) -> Any:
        wide = jnp.promote_types(logits.dtype, jnp.float32)
        chosen = jnp.take_along_axis(logits, y[:, None], axis=1)[:, 0].astype(wide)
        return (jax.nn.logsumexp(logits.astype(wide), axis=1) - chosen).mean()

    return loss


def torch_binary_cross_entropy() -> Loss:
    """The labels must be floats."""
    from torch.nn.functional import binary_cross_entropy_with_logits

    return lambda y, logits: binary_cross_entropy_with_logits(logits, y)


def jax_binary_cross_entropy() -> Loss:
    import jax

    return lambda y, logits: (jax.nn.softplus(logits) - y * logits).mean()


def torch_gaussian_nll() -> Loss:
    from torch.nn.functional import gaussian_nll_loss

    return lambda y, mean, var: gaussian_nll_loss(mean, y, var, full=True)


def jax_gaussian_nll() -> Loss:
    import jax.numpy as jnp

    def loss(y: Any, mean: Any, var: Any) -> Any:
        return 0.5 * ((jnp.log(var) + (y - mean) ** 2 / var).mean() + math.log(2 * math.pi))

    return loss
