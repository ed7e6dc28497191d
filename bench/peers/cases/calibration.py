"""Calibration error, reliability curves and the score decomposition."""

from functools import partial
from typing import Any, Literal

import numpy as np

from .. import inputs
from ..case import Array, Case, Contest, Side
from ..frameworks import torch_call


def overconfident(rows: int, dtype: str = "float32") -> tuple[Array, Array]:
    """Labels and probabilities with a calibration error of about 0.1."""
    y, logits = inputs.binary_logits(rows, "float64")
    return y, (1 / (1 + np.exp(-2 * logits))).astype(dtype)


def binned_error(rows: int) -> Contest:
    from torchmetrics.functional.classification import binary_calibration_error

    import poprisk as pr

    y, probs = overconfident(rows)
    peers = {"torchmetrics": torch_call(binary_calibration_error, probs, y)}
    # torchmetrics adds each bin's probabilities one by one in float32.
    tolerance = 1e-4 if rows <= 10**5 else 1e-3
    return Contest(
        lambda: pr.calibration_error(y, probs=probs), peers, reads=[y, probs], tolerance=tolerance
    )


def top_label_error(rows: int, classes: int) -> Contest:
    from torchmetrics.functional.classification import multiclass_calibration_error

    import poprisk as pr

    y, logits = inputs.class_logits(rows, classes)
    theirs = partial(multiclass_calibration_error, num_classes=classes)
    peers = {"torchmetrics": torch_call(theirs, logits, y)}
    return Contest(lambda: pr.calibration_error(y, logits=logits), peers, reads=[y, logits])


def smooth_error(rows: int) -> Contest:
    import relplot

    import poprisk as pr

    y, probs = overconfident(rows, "float64")
    return Contest(
        lambda: pr.calibration_error(y, probs=probs, method="smooth"),
        {"relplot": lambda: relplot.smECE(probs, y)},
        reads=[y, probs],
        tolerance=2**-10 / 0.1,  # relplot's step of bandwidth, over the error
    )


def decomposition(
    rows: int, loss: Literal["brier_score", "cross_entropy"] = "brier_score"
) -> Contest:
    from model_diagnostics.scoring import LogLoss, SquaredError, decompose

    import poprisk as pr

    y, probs = overconfident(rows, "float64")
    scoring = SquaredError() if loss == "brier_score" else LogLoss()

    def terms(table: Any) -> Array:
        return np.ravel([table[name] for name in pr.Decomposition._fields])

    ours = Side(lambda: pr.decompose(y, probs=probs, loss=loss), lambda r: terms(r.to_dict()))
    theirs = Side(lambda: decompose(y, probs, scoring_function=scoring), terms)
    return Contest(ours, {"model-diagnostics": theirs}, reads=[y, probs])


def binned_curve(rows: int) -> Contest:
    from sklearn.calibration import calibration_curve

    import poprisk as pr

    y, probs = overconfident(rows, "float64")
    ours = Side(
        lambda: pr.reliability(y, probs=probs, method="binned", level=None),
        lambda curve: (curve.observed, curve.predicted),
    )
    peers = {"scikit-learn": lambda: calibration_curve(y, probs, n_bins=15)}
    return Contest(ours, peers, reads=[y, probs])


TITLE = "Calibration"
CASES = [
    Case("binned calibration error", (10**3,), binned_error),
    Case("binned calibration error", (10**7,), binned_error, target=25),
    Case("top-label calibration error", (32, 10), top_label_error),
    Case("top-label calibration error", (10**6, 10), top_label_error),
    Case("top-label calibration error", (50_000, 1_000), top_label_error),
    Case("smooth calibration error, float64", (10**3,), smooth_error),
    Case("smooth calibration error, float64", (10**6,), smooth_error, target=20),
    Case("score decomposition, float64", (10**3,), decomposition),
    Case("score decomposition, float64", (10**6,), decomposition, target=10),
    Case(
        "log score decomposition, float64", (10**6,), partial(decomposition, loss="cross_entropy")
    ),
    Case("binned reliability curve, float64", (10**3,), binned_curve),
    Case("binned reliability curve, float64", (10**6,), binned_curve),
]
