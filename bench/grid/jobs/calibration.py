"""Calibration errors, curves, decompositions and fitted calibrators."""

from functools import partial
from typing import Any

import numpy as np
import torch
from sklearn.calibration import calibration_curve
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from torchmetrics.functional import classification

import poprisk as pr

from ...peers.case import Array, Side
from ..data import binary, multiclass
from ..draw import Draw
from ..holding import FULL
from ..match import Job, Match, as_held, on_arrays, on_tensors, unpacked, widened


def _as_float64(array: Array) -> Array:
    return array.astype(np.float64, copy=False)


def binned_error(draw: Draw) -> Match:
    """Not in half precision, where many forecasts lie on edges that torchmetrics closes below."""
    bins, norm = draw.pick("bins", 15, 15, 100), draw.pick("norm", "l1", "l1", "l2", "max")
    theirs: Any
    if draw.pick("multiclass", False, True):
        data = multiclass(
            draw, "logits", "probs", weights=False, least_classes=3, dtypes=FULL, images=True
        )
        theirs = partial(classification.multiclass_calibration_error, num_classes=draw.shape[1])
    else:
        data = binary(draw, "probs", weights=False, dtypes=FULL)
        theirs = classification.binary_calibration_error
    peer = on_tensors(lambda y, x: theirs(x, y, n_bins=bins, norm=norm), data.columns)
    ours = data.ours(pr.calibration_error, bins=bins, norm=norm)
    # torchmetrics adds each bin's probabilities one by one in float32, so compare 1 + error.
    peers = {"torchmetrics": unpacked(peer, lambda error: 1 + error)}
    tolerance = 1e-4 if draw.shape[0] <= 10**5 else 3e-2
    return Match(Side(ours, lambda error: 1 + error), data.columns, peers, tolerance=tolerance)


def smooth_error(draw: Draw) -> Match:
    import relplot

    data = binary(draw, "probs", weights=False, least=100)
    peer = on_arrays(lambda y, p: 1 + relplot.smECE(p, y), data.columns, _as_float64)
    ours = Side(data.ours(pr.calibration_error, method="smooth"), lambda error: 1 + error)
    return Match(ours, data.columns, {"relplot": peer}, tolerance=2**-9)  # Its step of bandwidth.


def reliability(draw: Draw) -> Match:
    data = binary(draw, "probs", weights=False, dtypes=FULL)
    call = data.ours(pr.reliability, method="binned", level=None)
    theirs = partial(calibration_curve, n_bins=15, pos_label=data.options.get("pos_label"))
    ours = Side(call, lambda curve: (curve.observed, curve.predicted))
    return Match(ours, data.columns, {"scikit-learn": as_held(theirs, data.columns)})


def decompose(draw: Draw) -> Match:
    from model_diagnostics import scoring

    data = binary(draw, "probs")
    loss = draw.pick("loss", "brier_score", "cross_entropy")
    function = scoring.SquaredError() if loss == "brier_score" else scoring.LogLoss()

    def terms(table: Any) -> Array:
        return np.ravel([table[name] for name in pr.Decomposition._fields])

    theirs = partial(scoring.decompose, scoring_function=function)
    peers = {"model-diagnostics": unpacked(on_arrays(theirs, data.columns, _as_float64), terms)}
    ours = Side(data.ours(pr.decompose, loss=loss), lambda result: terms(result.to_dict()))
    return Match(ours, data.columns, peers)


def logistic_line(name: str, draw: Draw) -> Match:
    data = binary(draw, "logits", least=100, patterns=("random", "sorted", "reversed", "tied"))

    def regression(y: Array, logits: Array, weights: Array | None = None) -> tuple[float, float]:
        model = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-6)
        model.fit(logits[:, None], y, weights)
        return 1 + model.coef_[0, 0], 1 + model.intercept_[0]  # The intercept is near 0.

    def unpack(fit: Any) -> tuple[float, float]:
        found = fit.to_dict() if name == "calibration_line" else fit.parameters
        return 1 + found["slope"], 1 + found["intercept"]

    options = {} if name == "calibration_line" else {"method": "platt"}
    peers = {"scikit-learn": on_arrays(regression, data.columns, np.asarray, _as_float64)}
    return Match(Side(data.ours(getattr(pr, name), **options), unpack), data.columns, peers)


def isotonic(draw: Draw) -> Match:
    data = binary(draw, "probs", least=1_000, patterns=("random", "sorted", "reversed", "tied"))
    # At the ends only scikit-learn returns 0 and 1.
    inner = np.quantile(widened(data.x.array[:: draw.values // 500]), [0.4, 0.6], method="lower")
    fit = on_arrays(_isotonic_fit, data.columns, _as_float64)
    peers = {"scikit-learn": unpacked(fit, lambda model: model.predict(_as_float64(inner)))}
    call = data.ours(pr.fit_calibrator, method="isotonic")
    return Match(Side(call, lambda fitted: fitted.apply(probs=inner)), data.columns, peers)


def _isotonic_fit(y: Array, probs: Array, weights: Array | None = None) -> Any:
    return IsotonicRegression().fit(probs, y, weights)


def temperature(draw: Draw) -> Match:
    data = multiclass(draw, "logits", weights=False, least_classes=3, images=True)

    def by_lbfgs(y: Any, logits: Any) -> float:
        logits = logits.float() if data.holder.half else logits
        scale = torch.ones((), dtype=logits.dtype, requires_grad=True)
        optimiser: Any = torch.optim.LBFGS(
            [scale], tolerance_grad=1e-5, line_search_fn="strong_wolfe"
        )

        def closure() -> Any:
            optimiser.zero_grad()
            loss: Any = torch.nn.functional.cross_entropy(logits * scale, y)
            loss.backward()
            return loss

        optimiser.step(closure)
        return 1 / scale.item()

    ours = Side(data.ours(pr.fit_calibrator), lambda fitted: fitted.temperature)
    peers = {"PyTorch, L-BFGS": on_tensors(by_lbfgs, data.columns)}
    return Match(ours, data.columns, peers, tolerance=5e-3)  # Where L-BFGS stops in float32.


JOBS = {
    "calibration_error": Job(binned_error, share=3),
    "calibration_error.smooth": Job(smooth_error, slowness=10),
    "reliability": Job(reliability),
    "decompose": Job(decompose, slowness=10),
    "calibration_line": Job(partial(logistic_line, "calibration_line"), slowness=10),
    "fit_calibrator.platt": Job(partial(logistic_line, "fit_calibrator"), slowness=10),
    "fit_calibrator.isotonic": Job(isotonic, slowness=5),
    "fit_calibrator.temperature": Job(temperature, slowness=3),
}
