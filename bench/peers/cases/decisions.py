"""Confusions, threshold choice and score matrices."""

import numpy as np

from .. import inputs
from ..case import Array, Case, Contest
from ..frameworks import torch_call


def confusion(rows: int, classes: int) -> Contest:
    from sklearn.metrics import confusion_matrix
    from torchmetrics.functional.classification import multiclass_confusion_matrix

    import poprisk as pr

    y = inputs.class_labels(rows, classes=classes)
    predicted = np.where(inputs.normal(rows) < 0.5, y, y[::-1])
    peers = {
        "scikit-learn": lambda: confusion_matrix(y, predicted),
        "torchmetrics": torch_call(
            lambda p, t: multiclass_confusion_matrix(p, t, classes), predicted, y
        ),
    }
    return Contest(lambda: pr.confusion(y, predicted).matrix, peers, reads=[y, predicted])


def best_f1(rows: int) -> Contest:
    from sklearn.metrics import precision_recall_curve

    import poprisk as pr

    y, scores = inputs.binary_logits(rows)

    def by_scikit_learn() -> float:
        precision, recall, _ = precision_recall_curve(y, scores)
        return float(np.max(2 * precision * recall / np.maximum(precision + recall, 1e-300)))

    peers = {"scikit-learn": by_scikit_learn}
    return Contest(lambda: pr.sweep(y, scores).best("f1").f1, peers, reads=[y, scores])


def multiclass_auc(rows: int, classes: int) -> Contest:
    from sklearn.metrics import roc_auc_score
    from torchmetrics.functional.classification import multiclass_auroc

    import poprisk as pr

    y, probs = inputs.class_labels(rows, classes=classes), inputs.distributions(rows, classes)
    peers = {
        "scikit-learn": lambda: roc_auc_score(y, probs, multi_class="ovr"),
        "torchmetrics": torch_call(lambda p, t: multiclass_auroc(p, t, classes), probs, y),
    }
    return Contest(lambda: pr.roc_auc(y, probs=probs), peers, reads=[y, probs])


def multilabel_average_precision(rows: int, labels: int) -> Contest:
    import scors
    from sklearn.metrics import average_precision_score
    from torchmetrics.functional.classification import multilabel_average_precision as theirs

    import poprisk as pr

    y, probs = (array.reshape(rows, labels) for array in inputs.binary_probs(rows * labels))
    truth: Array = np.ascontiguousarray(y.T)
    columns = list(zip(truth, np.ascontiguousarray(probs.T), strict=True))
    peers = {
        "scors": lambda: np.mean([scors.average_precision(*column) for column in columns]),
        "scikit-learn": lambda: average_precision_score(y, probs),
        "torchmetrics": torch_call(lambda p, t: theirs(p, t, labels), probs, y),
    }
    return Contest(lambda: pr.average_precision(y, probs=probs), peers, reads=[y, probs])


TITLE = "Confusions, thresholds and score matrices"
CASES = [
    Case("confusion matrix", (10**3, 10), confusion),
    Case("confusion matrix", (10**6, 10), confusion),
    Case("confusion matrix", (10**6, 1000), confusion),
    Case("threshold with the best F1", (10**3,), best_f1),
    Case("threshold with the best F1", (10**6,), best_f1),
    Case("multiclass AUC", (10**5, 10), multiclass_auc),
    Case("multiclass AUC", (20_000, 1000), multiclass_auc),
    Case("multilabel average precision", (1000, 1000), multilabel_average_precision),
]
