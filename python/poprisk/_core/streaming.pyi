from poprisk._core.totals import Totals
from poprisk._inputs import Batch
from poprisk._types import Array

def checked_outcomes(batch: Batch, ignored: float, outcomes: Array, /) -> Totals: ...

# A capacity of 0 keeps every score. Any other needs each run's highest scores as its last column.
def merge_runs(
    runs: list[list[Array]], counts: bool, logits: bool, level: int, capacity: int, /
) -> tuple[list[Array], int]: ...
