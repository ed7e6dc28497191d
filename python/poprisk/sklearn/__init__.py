"""Metrics with the signatures, rules and values of `sklearn.metrics` 1.10, on poprisk's kernels."""

from poprisk.sklearn._areas import average_precision_score, roc_auc_score
from poprisk.sklearn._counts import confusion_matrix, f1_score, precision_score, recall_score
from poprisk.sklearn._curves import precision_recall_curve, roc_curve
from poprisk.sklearn._losses import brier_score_loss, log_loss

__all__ = [
    "average_precision_score",
    "brier_score_loss",
    "confusion_matrix",
    "f1_score",
    "log_loss",
    "precision_recall_curve",
    "precision_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
]
