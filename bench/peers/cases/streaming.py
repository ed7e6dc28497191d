"""Updates of a bounded accumulator, which also sums every loss, against a binned AUC alone."""

from typing import Any

from .. import inputs
from ..case import Case, Contest, Side
from ..frameworks import as_tensor

THRESHOLDS = 1_000
WARM_ROWS = 3 * 10**5


def bounded_updates(updates: int, rows: int) -> Contest:
    """A call makes all the updates: enough to fill our buffer twice, so its cost is included.

    Both sides have seen enough rows beforehand to put all our bins in use, as in a long stream.
    """
    from torchmetrics.classification import BinaryAUROC

    import poprisk as pr

    y, probs = inputs.binary_probs(updates * rows)
    batches = list(zip(y.reshape(updates, rows), probs.reshape(updates, rows), strict=True))
    tensors = [(as_tensor(p), as_tensor(labels)) for labels, p in batches]

    warm_y, warm_probs = inputs.binary_probs(WARM_ROWS)
    accumulator = pr.Accumulator(exact=False)
    accumulator.update(warm_y, probs=warm_probs)
    metric = BinaryAUROC(thresholds=THRESHOLDS, validate_args=False)
    metric.update(as_tensor(warm_probs), as_tensor(warm_y))

    def ours() -> Any:
        for labels, p in batches:
            accumulator.update(labels, probs=p)
        return accumulator

    def theirs() -> Any:
        for p, labels in tensors:
            metric.update(p, labels)
        return metric

    return Contest(
        Side(ours, unpack=lambda done: done.result()["roc_auc"].value),
        {"torchmetrics": Side(theirs, unpack=lambda done: done.compute().item())},
        reads=[y, probs],
    )


TITLE = "Streaming"
CASES = [
    Case("bounded updates x rows", (10, 10**5), bounded_updates, target=50),
    Case("bounded updates x rows", (4096, 256), bounded_updates, target=10),
]
