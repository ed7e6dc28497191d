from poprisk._core.totals import Totals
from poprisk._inputs import Batch
from poprisk._types import Array

def binned_outcomes(
    batch: Batch,
    bins: int,
    span: float,
    edges: Array | None,
    groups: Array | None,
    group_count: int,
    detail: bool,
    with_ranges: bool,
    /,
) -> tuple[Totals, *tuple[Array, ...]]: ...
def top_outcomes(
    batch: Batch, as_logits: bool, confidence: Array, outcomes: Array, /
) -> Totals: ...
def isotonic_fit(positives: Array, negatives: Array, /) -> tuple[Array, Array, Array]: ...
def gaussian_cells(
    batch: Batch,
    spread: Array,
    spread_kind: int,
    cells: int,
    outputs: Array | None,
    output_count: int,
    /,
) -> tuple[Totals, Array]: ...
