from poprisk._core.totals import Totals
from poprisk._inputs import Batch
from poprisk._types import Array

def checked_outcomes(batch: Batch, ignored: float, outcomes: Array, /) -> Totals: ...
def place_steps(
    scores: Array, split: int, logits: bool, level: int, capacity: int, /
) -> tuple[Array, int, int]: ...
def combine_by_bin(
    bins: Array, bin_count: int, columns: list[tuple[str, Array, Array]], /
) -> list[Array]: ...
