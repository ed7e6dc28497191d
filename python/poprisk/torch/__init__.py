"""Losses with the signatures and conventions of `torch.nn.functional`, on the fused kernels.

A call that the kernels cannot serve goes to PyTorch's own function.
"""

from poprisk.torch._functional import (
    binary_cross_entropy_with_logits,
    cross_entropy,
    gaussian_nll_loss,
)

__all__ = ["binary_cross_entropy_with_logits", "cross_entropy", "gaussian_nll_loss"]
