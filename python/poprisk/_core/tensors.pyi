from typing import Any

import numpy as np

from poprisk._types import Array

def tensor_view(exchange: object, bfloat16: np.dtype[Any], tensor: object, /) -> Array | None: ...
