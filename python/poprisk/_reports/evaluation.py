"""A full evaluation."""

from poprisk._progress import progress
from poprisk._reports.build import report_of
from poprisk._reports.report import Report
from poprisk._thresholds.costs import Costs
from poprisk._types import ArrayLike, Label
from poprisk._uncertainty.intervals import checked_level
from poprisk._uncertainty.rows import read_rows, split_rows, with_moderate_weights
from poprisk._uncertainty.summary import summarize


def evaluate(
    y: ArrayLike,
    scores: ArrayLike = None,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    mean: ArrayLike = None,
    var: ArrayLike = None,
    std: ArrayLike = None,
    log_var: ArrayLike = None,
    groups: ArrayLike = None,
    threshold: float | None = None,
    costs: Costs | None = None,
    weights: ArrayLike = None,
    clusters: ArrayLike = None,
    level: float = 0.95,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> Report:
    """Losses, ranking, decisions and calibration with their intervals, overall and by group.

    It takes binary, multiclass and Gaussian predictions; bare `scores` get what their order
    allows. Binary decisions are taken at `threshold`, else at that of `costs`, else at probability
    0.5. Nothing is resampled. Rows that share a value of `clusters` count as one draw.

    >>> report = pr.evaluate([0, 0, 1, 1], probs=[0.1, 0.4, 0.35, 0.8])
    >>> report["roc_auc"].value, report.confusion.tp
    (0.75, 1)
    """
    level = checked_level(level)
    predictions = {"scores": scores, "probs": probs, "logits": logits, "mean": mean}
    rows = with_moderate_weights(
        read_rows(
            y,
            predictions | {"var": var, "std": std, "log_var": log_var},
            weights=weights,
            clusters=clusters,
            groups=groups,
            threshold=threshold,
            costs=costs,
            classes=classes,
            pos_label=pos_label,
            ignore_index=ignore_index,
            axis=axis,
        )
    )
    parts, summaries = split_rows(rows), {}
    with progress(1 + len(parts), "summaries") as advance:
        whole = summarize(rows)
        advance(1)
        for key, part in parts.items():
            summaries[key] = summarize(with_moderate_weights(part))
            advance(1)
    return report_of(whole, summaries, level)
