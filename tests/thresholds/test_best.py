"""`best` against a search in exact fractions."""

from fractions import Fraction

import numpy as np
import pytest

import poprisk as pr


def signed_square_of_mcc(tp, fp, fn, tn):
    cross = tp * tn - fp * fn
    return cross * abs(cross) / ((tp + fp) * (fn + tn) * (tp + fn) * (fp + tn))


# Each is to be maximised.
OBJECTIVES = {
    "recall": lambda tp, fp, fn, tn: tp / (tp + fn),
    "fpr": lambda tp, fp, fn, tn: -fp / (fp + tn),
    "precision": lambda tp, fp, fn, tn: tp / (tp + fp),
    "npv": lambda tp, fp, fn, tn: tn / (tn + fn),
    "f1": lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn),
    "fbeta": lambda tp, fp, fn, tn: 5 * tp / (5 * tp + fp + 4 * fn),
    "accuracy": lambda tp, fp, fn, tn: tp + tn,
    "balanced_accuracy": lambda tp, fp, fn, tn: tp / (tp + fn) + tn / (fp + tn),
    "youden_j": lambda tp, fp, fn, tn: tp / (tp + fn) - fp / (fp + tn),
    "mcc": signed_square_of_mcc,
    pr.Costs(fp=0.1, fn=0.3): lambda tp, fp, fn, tn: -fp - 3 * fn,
    pr.Costs(fp=1, fn=2, tp=-1, tn=-2): lambda tp, fp, fn, tn: tp + 2 * tn - fp - 2 * fn,
    pr.Costs(fp=-1, fn=-2): lambda tp, fp, fn, tn: fp + 2 * fn,
}
CONSTRAINTS = {
    "min_precision": lambda limit, tp, fp, fn, tn: tp + fp > 0 and tp >= limit * (tp + fp),
    "min_recall": lambda limit, tp, fp, fn, tn: tp >= limit * (tp + fn),
    "max_fpr": lambda limit, tp, fp, fn, tn: fp <= limit * (fp + tn),
    "max_positive_rate": lambda limit, tp, fp, fn, tn: tp + fp <= limit * (tp + fp + fn + tn),
}


def cells(y, selected, weights):
    masks = y & selected, ~y & selected, y & ~selected, ~y & ~selected
    return [Fraction(int(weights[mask].sum())) for mask in masks]


def search(y, scores, weights, objective, limits):
    candidates = []
    for threshold in [np.inf, *np.unique(scores)]:
        counts = cells(y, scores >= threshold, weights)
        if all(CONSTRAINTS[name](limit, *counts) for name, limit in limits.items()):
            try:
                candidates.append((OBJECTIVES[objective](*counts), threshold))
            except ZeroDivisionError:
                continue
    return max(candidates)[1] if candidates else None


@pytest.mark.parametrize("objective", OBJECTIVES, ids=str)
@pytest.mark.parametrize("scale", [None, 0.1, 1e-200, 1e200])
def test_agrees_with_brute_force(rng, objective, scale):
    for _ in range(120):
        rows = rng.integers(2, 25)
        y = np.r_[True, False, rng.random(rows - 2) < 0.5]
        scores = (rng.integers(-6, 6, rows) / 10).astype(rng.choice(["f2", "f4", "f8"]))
        weights = np.ones(rows, int) if scale is None else rng.integers(1, 4, rows)
        limits = {n: Fraction(int(rng.integers(11)), 10) for n in CONSTRAINTS if rng.random() < 0.3}
        sweep = pr.sweep(y, scores, weights=scale and weights * scale)
        options = {**limits, "beta": 2 if objective == "fbeta" else None}
        expected = search(y, scores, weights, objective, limits)
        if expected is None:
            with pytest.raises(ValueError, match=r"no threshold meets|undefined at every"):
                sweep.best(objective, **options)
            continue
        best = sweep.best(objective, **options)
        assert best.threshold == expected
        counts = [count * (scale or 1) for count in cells(y, scores >= best.threshold, weights)]
        assert [best.tp, best.fp, best.fn, best.tn] == pytest.approx(counts, rel=1e-12, abs=0)


def test_ties_along_a_long_weighted_curve():
    y = np.arange(400_000) % 2
    sweep = pr.sweep(y, np.arange(400_000), weights=np.full(400_000, 0.1))
    for objective in ("accuracy", "youden_j", pr.Costs()):
        assert sweep.best(objective).threshold == 399_999


def test_a_common_cost_hides_no_difference():
    costs = pr.Costs(fp=1, fn=1e15 + 1, tp=1e15)
    assert pr.sweep([0, 0, 1, 1], [1, 2, 3, 4]).best(costs).threshold == 3


def test_given_thresholds_are_the_only_candidates():
    sweep = pr.sweep([0, 0, 1, 1], [1, 2, 5, 6], thresholds=[3, 4.5, 0, 4])
    assert sweep.best("f1").threshold == 4.5


def test_selecting_nothing_above_infinite_scores():
    scores = np.array([np.inf, 0])
    best = pr.sweep([0, 1], scores).best("fpr")
    assert best.fp == (scores >= best.threshold).sum() == 0


def test_an_infinite_ratio_is_best():
    assert pr.sweep([0, 1, 1], [1, 2, 3]).best("positive_likelihood_ratio").threshold == 3


def test_unmet_constraints_name_the_nearest_point():
    sweep = pr.sweep([0, 1, 1, 0], [1, 2, 3, 4])
    with pytest.raises(ValueError, match=r"nearest is 2\.0, with precision 0\.666667"):
        sweep.best("recall", min_precision=0.9)
    with pytest.raises(ValueError, match="min_recall is 90"):
        sweep.best("precision", min_recall=90)
    with pytest.raises(ValueError, match="choose from"):
        sweep.best("auc")
    with pytest.raises(ValueError, match="no row is positive"):
        pr.sweep([0, 0], [1, 2]).best("precision", min_recall=0.5)
