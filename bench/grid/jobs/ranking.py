"""Areas, curves and confusions, and the intervals, reports and streams built on them."""

from functools import partial
from typing import Any

import numpy as np
import pandas
import rapidstats
import scors
from sklearn import metrics
from torchmetrics import classification

import poprisk as pr

from ...peers.case import Array, Side
from ..data import Data, binary, groups, hard_labels, multiclass
from ..draw import Draw
from ..holding import ARRAYS, FULL
from ..match import (
    Function,
    Job,
    Match,
    Peer,
    as_held,
    on_arrays,
    on_series,
    on_tensors,
    unpacked,
    up_to,
    widened,
)

_KINDS = ("scores", "probs", "logits")
_RESAMPLES = 200
_UPDATES = 8


def _packed(array: Array) -> Array:
    return np.ascontiguousarray(widened(array))


def _scikit_learn(function: Function, data: Data, **options: Any) -> Peer:
    def call(y: Any, x: Any, weights: Any = None) -> Any:
        return function(y, x, sample_weight=weights, **options)

    return as_held(call, data.columns)


def _positive(data: Data) -> dict[str, Any]:
    return {"pos_label": data.options.get("pos_label", 1)}


def area(name: str, draw: Draw) -> Match:
    if draw.sometimes("multiclass"):
        return _mean_area(name, draw)
    data = binary(draw, *_KINDS)
    options = _positive(data) if name == "average_precision" else {}
    by_scikit_learn = _scikit_learn(getattr(metrics, f"{name}_score"), data, **options)
    peers = {
        "scors": on_arrays(getattr(scors, name), data.columns, _packed),
        "rapidstats": up_to(3e6, draw, on_series(getattr(rapidstats.metrics, name), data.columns)),
        "scikit-learn": up_to(1e5, draw, by_scikit_learn),
    }
    return Match(data.ours(getattr(pr, name)), data.columns, peers)


def _mean_area(name: str, draw: Draw) -> Match:
    data = multiclass(draw, "probs", every_class=True, least_classes=3)
    of_one_class = getattr(scors, name)

    def by_scors(y: Array, probs: Array, *weights: Array) -> Any:
        columns = enumerate(np.ascontiguousarray(probs.T))
        return np.mean([of_one_class(y == k, column, *weights) for k, column in columns])

    peers = {"scors": on_arrays(by_scors, data.columns, _packed)}
    return Match(data.ours(getattr(pr, name)), data.columns, peers)


def sweep(draw: Draw) -> Match:
    data = binary(draw, *_KINDS)
    call = data.ours(pr.sweep)

    def ours() -> tuple[Array, Array, Array]:
        curve = call()
        return curve.fpr, curve.tpr, curve.thresholds

    peer = _scikit_learn(metrics.roc_curve, data, drop_intermediate=False, **_positive(data))
    return Match(ours, data.columns, {"scikit-learn": peer})


def best_f1(draw: Draw) -> Match:
    data = binary(draw, *_KINDS)
    call = data.ours(pr.sweep)

    def best(*arguments: Any, **options: Any) -> Any:
        precision, recall, _ = metrics.precision_recall_curve(*arguments, **options)
        return np.max(2 * precision * recall / np.maximum(precision + recall, 1e-300))

    peers = {"scikit-learn": _scikit_learn(best, data, **_positive(data))}
    return Match(lambda: call().best("f1").f1, data.columns, peers)


def confusion(draw: Draw) -> Match:
    many = draw.pick("multiclass", False, True)
    data = hard_labels(draw) if many else binary(draw, "probs", dtypes=FULL).decided()
    classes, call = draw.choices.get("classes", 2), data.ours(pr.confusion)

    def by_pytorch(y: Any, predicted: Any, weights: Any = None) -> Any:
        cells = classes * y + predicted
        masses = None if weights is None else weights.double()
        return cells.bincount(masses, minlength=classes**2).reshape(classes, classes)

    def by_numpy(y: Array, predicted: Array, weights: Array | None = None) -> Array:
        cells = classes * y.astype(np.intp, copy=False) + predicted
        return np.bincount(cells, weights, minlength=classes**2).reshape(classes, classes)

    peers = {
        "PyTorch": on_tensors(by_pytorch, data.columns),
        "NumPy": on_arrays(by_numpy, data.columns, np.asarray),
        "scikit-learn": up_to(1e4, draw, _scikit_learn(metrics.confusion_matrix, data)),
    }
    return Match(lambda: call().matrix, data.columns, peers)


def bootstrap(draw: Draw) -> Match:
    """The sides draw different resamples, so only their values are compared."""
    patterns = ("random", "sorted", "reversed", "tied")
    data = binary(draw, "probs", weights=False, least=100, patterns=patterns)
    names = {"roc_auc": "roc_auc", "average_precision": "average_precision"}
    names["brier_score"] = "brier_loss"
    metric = draw.note("metric", draw.pick("metric", *names))
    ours = data.ours(partial(pr.estimate, metric), method="bootstrap", resamples=_RESAMPLES)
    theirs = getattr(rapidstats.Bootstrap(_RESAMPLES, seed=0), names[metric])
    peers = {"rapidstats": unpacked(on_series(theirs, data.columns), lambda interval: interval[1])}
    return Match(Side(ours, lambda estimate: estimate.value), data.columns, peers)


def evaluate(draw: Draw) -> Match:
    """Three of the report's metrics for each group. The peer gives no intervals."""
    data = binary(draw, "probs", weights=False, least=200, patterns=("random", "tied"))
    by = groups(data)

    def headline(y: Any, p: Any) -> list[float]:
        return [
            f(y, p) for f in (metrics.roc_auc_score, metrics.log_loss, metrics.brier_score_loss)
        ]

    def by_group(y: Array, p: Array, keys: Array) -> Array:
        parts = pandas.DataFrame({"y": y, "p": p}).groupby(keys)
        return np.array([headline(y, p), *(headline(part.y, part.p) for _, part in parts)])

    call = data.ours(pr.evaluate, groups=by.held)

    def ours() -> Array:
        report = call()
        reports = [report, *(report.groups[key] for key in sorted(report.groups))]
        names = ("roc_auc", "cross_entropy", "brier_score")
        return np.array([[part[name].value for name in names] for part in reports])

    columns = [*data.columns, by]
    peers = {"scikit-learn, by pandas group": on_arrays(by_group, columns, widened)}
    return Match(ours, columns, peers)


def accumulator(draw: Draw) -> Match:
    """The peer gives the AUC alone."""
    data = binary(draw, "probs", weights=False, text=False, containers=ARRAYS, dtypes=FULL)
    rows = draw.shape[0]
    batches = [slice(rows * k // _UPDATES, rows * (k + 1) // _UPDATES) for k in range(_UPDATES)]

    def ours() -> Any:
        total = pr.Accumulator()
        for batch in batches:
            total.update(data.y.held[batch], probs=data.x.held[batch])
        return total.result()["roc_auc"].value

    def theirs(y: Any, probs: Any) -> Any:
        metric = classification.BinaryAUROC()
        for batch in batches:
            metric.update(probs[batch], y[batch])
        return metric.compute()

    return Match(ours, data.columns, {"torchmetrics": on_tensors(theirs, data.columns)})


JOBS = {
    "roc_auc": Job(partial(area, "roc_auc"), share=5),
    "average_precision": Job(partial(area, "average_precision"), share=2),
    "sweep": Job(sweep, slowness=3, share=2),
    "Sweep.best": Job(best_f1, slowness=3),
    "confusion": Job(confusion, share=3),
    "estimate": Job(bootstrap, slowness=500),
    "evaluate": Job(evaluate, slowness=20),
    "Accumulator": Job(accumulator, slowness=3),
}
