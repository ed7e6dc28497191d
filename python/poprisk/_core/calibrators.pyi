from poprisk._core.totals import Totals
from poprisk._inputs import Batch
from poprisk._types import Array

def logit_masses(
    batch: Batch, logits: Array, positives: Array | None, negatives: Array | None, /
) -> Totals: ...
def logistic_loss(
    features: tuple[Array, ...], positives: Array, negatives: Array, coefficients: Array, /
) -> tuple[float, Array, Array]: ...
def logistic_newton(
    features: tuple[Array, ...], positives: Array, negatives: Array, start: Array, /
) -> tuple[Array, float, Array] | None: ...
def interpolate(values: Array, knots: Array, heights: Array, output: Array, /) -> None: ...
def shortfalls(batch: Batch, inverse_temperature: float, /) -> Totals: ...
def cumulative_walks(
    probs: Array,
    outcomes: Array,
    counts: Array | None,
    starts: Array | None,
    weights: Array | None,
    groups: Array | None,
    group_count: int,
    clusters: Array | None,
    cluster_count: int,
    /,
) -> Array: ...
