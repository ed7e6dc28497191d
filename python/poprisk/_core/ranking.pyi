from poprisk._core.totals import Ranked
from poprisk._inputs import Batch
from poprisk._types import Array

def rank(batch: Batch, keep: int, /) -> Ranked: ...
def rank_columns(
    scores: Array,
    axis: int,
    truth: Array,
    weights: Array | None,
    ignore: float | None,
    positive: float | None,
    with_precision: bool,
    /,
) -> Array: ...
def curve(positives: Array, negatives: Array, keep: int, /) -> Ranked: ...
def thin_curve(tp: Array, fp: Array, thresholds: Array, recall_only: bool, /) -> int: ...
