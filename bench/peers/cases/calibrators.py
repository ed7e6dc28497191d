"""Fitting calibrators, and calibration by group."""

from functools import partial
from typing import Any

import numpy as np

from .. import inputs
from ..case import Array, Call, Case, Contest, Side
from ..frameworks import as_tensor

OVERCONFIDENCE = 1.5


def temperature(rows: int, classes: int) -> Contest:
    import torch

    import poprisk as pr

    # Raising the true class's standard normal logit by s makes s times the logits calibrated.
    y, logits = inputs.class_logits(rows, classes)
    logits[np.arange(rows), y] += 3
    logits *= 3 * OVERCONFIDENCE
    labels, scores = as_tensor(y), as_tensor(logits)

    def lbfgs() -> float:
        log_temperature = torch.zeros((), requires_grad=True)
        optimiser: Any = torch.optim.LBFGS(
            [log_temperature], tolerance_grad=1e-5, line_search_fn="strong_wolfe"
        )

        def closure() -> Any:
            optimiser.zero_grad()
            loss: Any = torch.nn.functional.cross_entropy(scores / log_temperature.exp(), labels)
            loss.backward()
            return loss

        optimiser.step(closure)
        return float(log_temperature.detach().exp())

    return Contest(
        lambda: pr.fit_calibrator(y, logits=logits).temperature,
        {"PyTorch L-BFGS": lbfgs},
        reads=[y, logits],
        tolerance=1e-3,  # where L-BFGS stops on a float32 loss
    )


def platt(rows: int) -> Contest:
    from sklearn.calibration import _sigmoid_calibration
    from sklearn.linear_model import LogisticRegression

    import poprisk as pr

    y, logits = inputs.binary_logits(rows, "float64")
    logits = OVERCONFIDENCE * logits + 1

    def ours() -> tuple[float, float]:
        parameters = pr.fit_calibrator(y, logits=logits, method="platt").parameters
        return parameters["slope"], parameters["intercept"]

    def regression() -> tuple[float, float]:
        model = LogisticRegression(alpha=0, solver="newton-cholesky").fit(logits[:, None], y)
        return model.coef_[0, 0], model.intercept_[0]

    peers: dict[str, Call | Side] = {
        # What CalibratedClassifierCV runs. Its smoothed targets move the fit by about 10 / rows.
        "scikit-learn": Side(
            lambda: _sigmoid_calibration(logits, y), unpack=lambda fit: (-fit[0], -fit[1])
        ),
        "scikit-learn LogisticRegression": regression,
    }
    return Contest(ours, peers, reads=[y, logits], tolerance=2e-3)


def isotonic(rows: int) -> Contest:
    from sklearn.isotonic import IsotonicRegression

    import poprisk as pr

    y, probs = inputs.binary_probs(rows, "float64")
    inner = np.linspace(0.05, 0.8, 100)  # at the ends, only scikit-learn returns 0 and 1
    ours = Side(
        lambda: pr.fit_calibrator(y, probs=probs, method="isotonic"),
        unpack=lambda calibrator: calibrator.apply(probs=inner),
    )
    peer = Side(lambda: IsotonicRegression().fit(probs, y), unpack=lambda fit: fit.predict(inner))
    return Contest(ours, {"scikit-learn": peer}, reads=[y, probs])


def many_groups(rows: int, groups: int) -> Contest:
    import poprisk as pr

    y, probs = inputs.binary_probs(rows)

    def side(codes: Array) -> Side:
        call = partial(pr.group_calibration, y, probs=probs, groups=codes)
        return Side(call, unpack=lambda table: np.average(table.observed, weights=table.rows))

    many, few = (inputs.class_labels(rows, classes=count) for count in (groups, 10))
    return Contest(side(many), {"poprisk, 10 groups": side(few)}, reads=[y, probs, many])


TITLE = "Calibrators and calibration by group"
CASES = [
    Case("temperature fit", (50_000, 1_000), temperature, target=10),
    Case("temperature fit", (10_000, 10), temperature),
    Case("Platt fit, float64", (10**4,), platt),
    Case("Platt fit, float64", (10**6,), platt),
    Case("isotonic fit, float64", (10**4,), isotonic),
    Case("isotonic fit, float64", (10**6,), isotonic),
    Case("calibration by group, rows x groups", (10**6, 10**4), many_groups, target=1 / 3),
]
