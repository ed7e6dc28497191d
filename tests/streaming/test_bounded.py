"""What `exact=False` promises once the scores outnumber its bins."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import rankdata

import poprisk as pr


def rank_sum_auc(y, scores):
    positives = y.sum()
    return (rankdata(scores)[y].mean() - (positives + 1) / 2) / (len(y) - positives)


def forecasts(rng, count, centre=0.0, spread=1.0):
    """Labels that the logits barely predict, which is the hard case for bins."""
    z = rng.standard_normal(count)
    return rng.random(count) < expit(z / 4), centre + spread * z


@pytest.mark.parametrize(
    ("kind", "centre", "spread"),
    [
        ("logits", 0, 1),
        ("logits", -6.9, 0.01),
        ("logits", 30, 10),
        ("probs", 0, 2),
        ("probs", -6.9, 0.01),
        ("probs", -6.9, 2),
        ("probs", 15, 3),
        ("scores", 1, 0.1),
    ],
)
def test_bounds_are_close_and_hold(rng, streamed, kind, centre, spread):
    y, z = forecasts(rng, 500_000, centre, spread)
    values = expit(z) if kind == "probs" else z
    auc = streamed({"y": y, kind: values}, 5, exact=False).result()["roc_auc"]
    low, high = auc.bounds
    assert low < rank_sum_auc(y, values) < high < low + 1e-4
    assert low < auc.value < high


def test_bounds_meet_below_100_000_distinct_scores(rng, streamed):
    y, z = forecasts(rng, 300_000)
    scores = rng.choice(z[:99_999], len(z))
    low, high = streamed({"y": y, "scores": scores}, 6, exact=False).result()["roc_auc"].bounds
    assert low == high == pytest.approx(rank_sum_auc(y, scores), rel=1e-12)


def test_batch_sizes_and_order_change_no_bin(rng, streamed, assert_same):
    y, z = forecasts(rng, 60_000)
    options = {"exact": False, "auc_tolerance": 1e-2}
    once = streamed({"y": y, "logits": z}, 1, **options).result()
    for order, batches in (np.argsort(z), 300), (np.argsort(-abs(z)), 5):
        parts = [
            streamed({"y": y[i], "logits": z[i]}, batches, **options) for i in np.split(order, 4)
        ]
        report = (parts[2] + parts[0]).merge(parts[3] + parts[1]).result()
        assert report["roc_auc"].bounds == once["roc_auc"].bounds
        np.testing.assert_equal(report.sweep.to_dict(), once.sweep.to_dict())
        assert_same(report, once)


def test_what_stays_exact(rng, streamed):
    y, z = forecasts(rng, 300_000)
    rows = {"y": y, "probs": expit(z), "weights": rng.random(len(y))}
    report, whole = (
        streamed(rows, 3, exact=False, threshold=0.3).result(),
        pr.evaluate(**rows, threshold=0.3),
    )
    assert "pooled" in " ".join(report.notes)
    low, high = report["roc_auc"].bounds
    assert low < whole["roc_auc"].value < high
    assert report["cross_entropy"].value == pytest.approx(whole["cross_entropy"].value, rel=1e-12)
    np.testing.assert_allclose(report.confusion.matrix, whole.confusion.matrix, rtol=1e-12)
    at_the_same = pr.sweep(**rows, thresholds=report.sweep.thresholds)
    np.testing.assert_allclose(report.sweep.tp, at_the_same.tp, rtol=1e-10)
    for name in ("average_precision", "calibration_error"):
        assert report[name].value == pytest.approx(whole[name].value, abs=1e-4)


@pytest.mark.parametrize(("tolerance", "limit"), [(1e-4, 8e6), (1e-3, 2e6)])
def test_memory_stays_bounded(rng, tolerance, limit):
    accumulator, most = pr.Accumulator(exact=False, auc_tolerance=tolerance), 0
    for _ in range(100):
        y, z = forecasts(rng, 4_000)
        accumulator.update(y, logits=np.column_stack([-z, z]), weights=rng.random(len(y)))
        most = max(most, accumulator.nbytes)
    assert limit / 2 < most < limit


def test_loose_bounds_still_hold_and_say_so(rng, streamed):
    y, z = forecasts(rng, 40_000)
    z[::2] = 3 + 1e-9 * z[::2]
    accumulator = streamed({"y": y, "logits": z}, 2, exact=False, auc_tolerance=1e-2)
    with pytest.warns(UserWarning, match="more than auc_tolerance=0.01"):
        low, high = accumulator.result()["roc_auc"].bounds
    assert low < rank_sum_auc(y, z) < high
