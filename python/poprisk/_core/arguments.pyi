from typing import Any

import numpy as np

from poprisk._inputs import Batch
from poprisk._inputs.labels import Labels
from poprisk._inputs.wrappers import Wrapper
from poprisk._types import Array, ArrayLike

def one_of(**given: ArrayLike) -> tuple[str, ArrayLike]: ...
def use_inputs(
    batch: type[Batch],
    labels: type[Labels],
    wrappers: dict[type, Wrapper],
    bfloat16: np.dtype[Any],
    /,
) -> None: ...
def is_table(columns: tuple[object, ...], /) -> bool: ...
def new_result(values: Array, dtype: np.dtype[Any], /) -> Array: ...
def plain_batch(
    truth: ArrayLike, kind: str, values: ArrayLike, weights: ArrayLike, argument: str | None, /
) -> Batch | None: ...
