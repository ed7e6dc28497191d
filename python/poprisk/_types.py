"""Type names that every layer shares."""

from collections.abc import Hashable
from typing import Any, Literal, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
# Lists, NumPy, pandas, polars, Arrow, PyTorch and JAX have no type in common.
ArrayLike: TypeAlias = Any
Label: TypeAlias = Hashable
Reduction: TypeAlias = Literal["mean", "sum", "none"]
# A float, or an array under reduction="none".
Reduced: TypeAlias = Any
