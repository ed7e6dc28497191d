"""Type names that every layer shares."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np

type Array = np.ndarray[Any, np.dtype[Any]]
# Lists, NumPy, pandas, polars, Arrow, PyTorch and JAX have no type in common.
type ArrayLike = Any
type Label = Hashable
type Reduction = Literal["mean", "sum", "none"]
# A float, or an array under reduction="none".
type Reduced = Any
