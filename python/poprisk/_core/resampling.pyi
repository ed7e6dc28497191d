from poprisk._types import Array

RESAMPLE_BLOCK: int

def moments(columns: list[Array], weights: Array | None, /) -> Array: ...
def placement_squares(
    columns: list[Array], positives: float, negatives: float, auc: float, /
) -> tuple[float, float]: ...
def row_slopes(
    order: Array, starts: Array, of_positive: Array, of_negative: Array, outcomes: Array, /
) -> Array: ...
def unit_sums(values: Array, weights: Array | None, units: Array, count: int, /) -> Array: ...

# `blocks` holds the seed, the first block of resamples and the number of blocks.
def resampled_counts(blocks: tuple[int, int, int], units: int, /) -> Array: ...
def resampled_sums(blocks: tuple[int, int, int], table: Array, /) -> Array: ...
def resampled_area(
    blocks: tuple[int, int, int],
    units: Array,
    positives: Array,
    negatives: Array,
    ends_step: Array,
    precision: bool,
    max_fpr: float,
    /,
) -> Array: ...
