"""Intervals and whole reports."""

from functools import partial

from .. import inputs
from ..case import Case, Contest
from ..frameworks import polars_call


def bootstrap(rows: int, metric: str = "roc_auc") -> Contest:
    from rapidstats import Bootstrap

    import poprisk as pr

    y, scores = inputs.binary_logits(rows, "float64")

    def ours() -> tuple[float, float, float]:
        found = pr.estimate(metric, y, scores, method="bootstrap", resamples=1000)
        return found.low, found.value, found.high

    theirs = polars_call(getattr(Bootstrap(iterations=1000, seed=0), metric), y, scores)
    # The two draw different resamples, so the ends agree only to about a quarter of an error.
    return Contest(ours, {"rapidstats": theirs}, reads=[y, scores], tolerance=0.5 / rows**0.5)


def evaluate(rows: int, dtype: str = "float64") -> Contest:
    """A whole report with its intervals, against just two of its values."""
    from sklearn.metrics import log_loss, roc_auc_score

    import poprisk as pr

    y, probs = inputs.binary_probs(rows, dtype)

    def ours() -> tuple[float, float]:
        entries = dict(pr.evaluate(y, probs=probs).items())  # each is computed when it is read
        return entries["roc_auc"].value, entries["cross_entropy"].value

    peers = {"scikit-learn": lambda: (roc_auc_score(y, probs), log_loss(y, probs))}
    return Contest(ours, peers, reads=[y, probs])


TITLE = "Intervals and reports"
_REPORT = "whole report, against AUC and log loss alone"
CASES = [
    Case("bootstrap AUC, 1,000 resamples, float64", (10**5,), bootstrap, target=100),
    Case("bootstrap AUC, 1,000 resamples, float64", (10**3,), bootstrap),
    Case(
        "bootstrap average precision, 1,000 resamples, float64",
        (10**4,),
        partial(bootstrap, metric="average_precision"),
    ),
    Case(f"{_REPORT}, float64", (10**6,), evaluate, target=1),
    Case(_REPORT, (10**6,), partial(evaluate, dtype="float32"), target=1),
    Case(f"{_REPORT}, float64", (10**3,), evaluate, target=1),
]
