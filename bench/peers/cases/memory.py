"""Peak memory beyond the input and the output."""

from functools import partial

import numpy as np

from .. import inputs
from ..case import MemoryCase, Workload
from ..frameworks import as_tensor

REDUCED_LOSS_BYTES = 16 * 10**6
AUC_MULTIPLE_OF_SCORES = 1.25


def cross_entropy(
    rows: int, classes: int, dtype: str = "float32", fortran: bool = False
) -> Workload:
    import poprisk as pr

    y, logits = inputs.class_logits(rows, classes, dtype)
    if fortran:
        logits = np.asfortranarray(logits)
    held = as_tensor(logits) if dtype == "bfloat16" else logits
    return Workload(lambda: pr.cross_entropy(y, logits=held), REDUCED_LOSS_BYTES)


def cross_entropy_of_frame(rows: int, classes: int) -> Workload:
    import polars

    import poprisk as pr

    y, logits = inputs.class_logits(rows, classes)
    frame = polars.DataFrame(logits, orient="row")
    return Workload(lambda: pr.cross_entropy(y, logits=frame), REDUCED_LOSS_BYTES)


def next_token_loss(sequences: int, length: int, vocabulary: int) -> Workload:
    import poprisk as pr

    tokens = inputs.class_labels(sequences, length, classes=vocabulary)
    logits = inputs.normal(sequences, length, vocabulary)
    return Workload(
        lambda: pr.cross_entropy(tokens[:, 1:], logits=logits[:, :-1]), REDUCED_LOSS_BYTES
    )


def binary_cross_entropy(rows: int, dtype: str = "float32") -> Workload:
    import poprisk as pr

    y, logits = inputs.binary_logits(rows, dtype)
    return Workload(lambda: pr.binary_cross_entropy(y, logits=logits), REDUCED_LOSS_BYTES)


def gaussian_nll(rows: int) -> Workload:
    import poprisk as pr

    y, mean, var = inputs.gaussian_forecasts(rows)
    return Workload(lambda: pr.gaussian_nll(y, mean=mean, var=var), REDUCED_LOSS_BYTES)


def roc_auc(rows: int, dtype: str = "float32") -> Workload:
    import poprisk as pr

    y, scores = inputs.binary_logits(rows, dtype)
    return Workload(lambda: pr.roc_auc(y, scores), int(AUC_MULTIPLE_OF_SCORES * scores.nbytes))


_LARGE = (50_000, 1_000)

TITLE = "Peak memory"
CASES = [
    MemoryCase("cross entropy", _LARGE, cross_entropy),
    MemoryCase("cross entropy", (1_024, 50_257), cross_entropy),
    MemoryCase("cross entropy", (10**7, 3), cross_entropy),
    MemoryCase("cross entropy, float64", _LARGE, partial(cross_entropy, dtype="float64")),
    MemoryCase("cross entropy, float16", _LARGE, partial(cross_entropy, dtype="float16")),
    MemoryCase("cross entropy, bfloat16", _LARGE, partial(cross_entropy, dtype="bfloat16")),
    MemoryCase("cross entropy, Fortran order", _LARGE, partial(cross_entropy, fortran=True)),
    MemoryCase(
        "cross entropy, Fortran order", (400, 128_256), partial(cross_entropy, fortran=True)
    ),
    MemoryCase("cross entropy, polars frame", (10**6, 17), cross_entropy_of_frame),
    MemoryCase("cross entropy, `logits[:, :-1]`", (4, 256, 50_257), next_token_loss),
    MemoryCase("binary cross entropy", (10**7,), binary_cross_entropy),
    MemoryCase(
        "binary cross entropy, float16", (10**7,), partial(binary_cross_entropy, dtype="float16")
    ),
    MemoryCase("Gaussian NLL", (10**7,), gaussian_nll),
    MemoryCase("exact AUC", (10**7,), roc_auc),
    MemoryCase("exact AUC, float64", (10**7,), partial(roc_auc, dtype="float64")),
]
