from poprisk._core.totals import Totals
from poprisk._types import Array

def logistic_gradient(
    x: Array,
    positive: Array,
    weights: Array | None,
    centre: Array,
    parameters: Array,
    logits: Array | None,
    with_hessian: bool,
    /,
) -> tuple[Totals, Array]: ...
