"""The quick paths, on both sides of the conditions that choose them."""

import numpy as np
import pytest
from scipy.special import log_softmax
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import poprisk as pr
from poprisk._inputs import class_batch
from poprisk._ranking import ranking_of
from support import reference as ref
from support.tolerance import assert_close

ROWS = 2048  # whole tiles, which the sums by products need
TOLERANCE = {np.float32: 1e-5, np.float64: 1e-12}


@pytest.mark.parametrize("miss", [1e-30, 1e-7, 1e-3, 0.04, 0.5])
@pytest.mark.parametrize("right", [True, False], ids=["tiny losses", "tiny products"])
def test_log_loss_by_products(isa, dtype, rng, miss, right):
    p = (miss * rng.uniform(0.5, 1, ROWS)).astype(dtype)
    exact = -np.log1p(-p.astype(np.longdouble)) if right else -np.log(p.astype(np.longdouble))
    loss = pr.binary_cross_entropy(np.full(ROWS, not right), probs=p)
    assert loss == pytest.approx(float(exact.mean()), rel=TOLERANCE[dtype], abs=0)


def test_one_sure_miss_among_products(isa, dtype):
    y, p = np.ones(ROWS, int), np.full(ROWS, 0.5, dtype)
    p[700] = 0
    assert pr.binary_cross_entropy(y, probs=p) == np.inf
    clipped = pr.binary_cross_entropy(y, probs=p, clip=2**-10, reduction="sum")
    assert clipped == pytest.approx((ROWS + 9) * np.log(2), rel=TOLERANCE[dtype])


@pytest.mark.parametrize("decades", [0.1, 3, 5, 12])
@pytest.mark.parametrize("kind", ["var", "std"])
def test_gaussian_nll_by_products(isa, dtype, rng, decades, kind):
    spread = (10 ** rng.uniform(-decades, decades, ROWS)).astype(dtype)
    std = spread.astype(float) ** (0.5 if kind == "var" else 1)
    y = (std * rng.normal(size=ROWS)).astype(dtype)
    terms = norm.logpdf(y.astype(float), scale=std)
    size = (np.abs(np.log(std)) + 0.9 + (y / std) ** 2 / 2).mean()
    loss = pr.gaussian_nll(y, mean=np.zeros_like(y), **{kind: spread})
    assert abs(loss + terms.mean()) <= TOLERANCE[dtype] * size


@pytest.mark.parametrize("kind", ["var", "std"])
def test_negative_spreads_do_not_cancel_in_a_product(isa, dtype, kind):
    zeros, spread = np.zeros(ROWS, dtype), np.ones(ROWS, dtype)
    spread[512:1024] = -1
    with pytest.raises(ValueError, match=f"{kind}.*row 512"):
        pr.gaussian_nll(zeros, mean=zeros, **{kind: spread})


@pytest.mark.parametrize("classes", [5, 300, 5000])
@pytest.mark.parametrize("gap", [20, 29.9, 30, 30.1, 200])
def test_label_far_below_the_peak(isa, dtype, rng, classes, gap):
    logits = rng.normal(size=(20, classes)).astype(dtype)
    y = np.full(20, classes - 2)
    logits[7, [0, classes - 2]] = gap, 0
    exact = log_softmax(logits.astype(float), axis=1)
    slopes = np.exp(exact)
    slopes[np.arange(20), y] -= 1
    losses, gradient = pr.cross_entropy_grad(y, logits=logits, reduction="none")
    np.testing.assert_allclose(losses, -exact[np.arange(20), y], TOLERANCE[dtype])
    np.testing.assert_allclose(gradient, slopes, TOLERANCE[dtype], np.finfo(dtype).tiny)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("shift", [0, -50], ids=["both signs", "negative"])
def test_rows_that_come_in_order(isa, dtype, rng, step, shift):
    scores = (np.linspace(-3, 3, 20_000) + shift).astype(dtype)[::step]
    y, weights = rng.random(20_000) < 0.3, rng.random(20_000)
    for given in (None, weights):
        expected = roc_auc_score(y, scores, sample_weight=given)
        assert pr.roc_auc(y, scores, weights=given) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("stray", [False, True], ids=["ordered", "one row out of order"])
def test_many_tied_rows_that_come_in_order(isa, dtype, rng, step, stray):
    scores = np.sort(rng.normal(size=70_000).round(3)).astype(dtype)[::step]
    scores[1001] *= 1 - 2 * stray
    y = rng.random(70_000) < 0.3
    curve = pr.sweep(y, scores)
    np.testing.assert_array_equal(curve.thresholds[1:], np.unique(scores)[::-1])
    assert pr.roc_auc(y, scores) == pytest.approx(roc_auc_score(y, scores), rel=1e-12)


@pytest.mark.parametrize("run", [1, 2, 5, 63, 64, 65, 127, 128, 129, 300])
def test_ties_around_the_window_of_counted_keys(isa, dtype, rng, run):
    for rows in (run + 1, 64, 65, 640, 777):
        scores = rng.permutation((np.arange(rows) + rng.integers(run)) // run - 2).astype(dtype)
        y = rng.permutation(np.arange(rows) % 3 == 0)
        pairs = np.sign(scores[y][:, None] - scores[~y]).astype(float)
        assert pr.roc_auc(y, scores) == (pairs + 1).sum() / (2 * pairs.size)


@pytest.mark.parametrize("classes", [3, 64, 65, 71, 96, 97, 127, 1001, 2048, 2049, 4103])
@pytest.mark.parametrize("rows", [16, 50, 333])
def test_class_major_input_changes_no_bit(isa, dtype, rng, classes, rows):
    logits = rng.normal(size=(rows, classes)).astype(dtype)
    y, soft = rng.integers(classes, size=rows), pr.softmax(logits[::-1])
    calls = [
        pr.softmax,
        pr.log_softmax,
        lambda z: pr.entropy(logits=z, reduction="none"),
        lambda z: pr.brier_score(y, logits=z, reduction="none"),
        lambda z: pr.cross_entropy(y, logits=z),
        lambda z: pr.cross_entropy_grad(y, logits=z, label_smoothing=0.1)[1],
        lambda z: pr.cross_entropy_grad(soft, logits=z)[1],
        lambda z: pr.softmax(copy := z.copy("K"), out=copy),
    ]
    for call in calls:
        np.testing.assert_array_equal(call(np.asfortranarray(logits)), call(logits))


@pytest.mark.parametrize("classes", [64, 2048, 5000])
def test_equal_terms_whose_rounding_adds_up(isa, dtype, classes):
    gaps = np.linspace(10, 30, 400).astype(dtype)
    logits = np.where(np.arange(classes) == 0, 0, -gaps[:, None])
    losses = pr.cross_entropy(np.zeros(400, int), logits=logits, reduction="none")
    exact = np.log1p((classes - 1) * np.exp(-gaps.astype(np.longdouble)))
    np.testing.assert_allclose(losses, exact.astype(float), TOLERANCE[dtype])


@pytest.mark.parametrize("rows", [255, 256, 3000, 8192, 8193, 40_000])
@pytest.mark.parametrize("spread", [1, 1e-6, 1e-13], ids=["apart", "crowded", "nearly tied"])
def test_float64_scores_that_share_their_leading_bits(isa, rng, rows, spread):
    scores = rng.choice([1.0, 3.0, -1e-200], rows) * (1 + spread * rng.random(rows))
    scores[:2] = 0, np.inf
    y, weights = rng.random(rows) < 0.3, rng.random(rows)
    for given in (None, weights):
        curve = pr.sweep(y, scores, weights=given)
        np.testing.assert_array_equal(curve.thresholds[1:], np.unique(scores)[::-1])
        expected = roc_auc_score(y, scores.clip(max=9), sample_weight=given)
        assert curve.auc() == pytest.approx(expected, rel=1e-12)


def test_division_and_roots_are_rounded_once(isa, dtype):
    for bins in range(1, 60):
        # With every edge in the bin below it, no bin holds both an over- and an underestimate.
        p = np.arange(1, bins + 1, dtype=dtype) / dtype(bins)
        y = np.arange(bins) % 2
        expected = np.abs(p.astype(float) - y).mean()
        assert pr.calibration_error(y, probs=p, bins=bins) == pytest.approx(expected, rel=1e-6)
    std, zeros = np.arange(1, 200, dtype=dtype), np.zeros(199, dtype)
    by_var, by_std = (
        pr.crps(zeros, mean=zeros, reduction="none", **spread)
        for spread in ({"var": std * std}, {"std": std})
    )
    np.testing.assert_array_equal(by_var, by_std)


@pytest.mark.parametrize("own", [np.inf, np.nan, -np.inf, -50])
def test_an_odd_logit_at_the_label_of_a_short_row(isa, dtype, own):
    logits = np.zeros((20, 5), dtype)
    logits[7, 2] = own
    if own < 0:
        expected = ref.cross_entropy(ref.one_hot(np.full(20, 2), 5), ref.log_softmax(logits))
        assert_close(pr.cross_entropy([2] * 20, logits=logits, reduction="none"), expected, dtype)
    else:
        with pytest.raises(ValueError, match="at row 7"):
            pr.cross_entropy([2] * 20, logits=logits)


def test_negative_zero_is_a_label_and_a_probability(isa, dtype):
    y, probs = np.array([-0.0] * 16, dtype), np.array([[0.5, -0.0, 0.5]] * 16, dtype, order="F")
    assert_close(pr.cross_entropy(y, probs=probs), np.log(2), dtype)
    assert_close(pr.cross_entropy(y, logits=probs * 0), np.log(3), dtype)


@pytest.mark.parametrize("gap", [1, 2.0**-50])
@pytest.mark.parametrize("run", [1, 3, 700])
def test_rising_scores_keep_tied_rows_in_their_order(isa, rng, gap, run):
    scores = 1 + gap * np.repeat(np.arange(2100 // run), run)
    y, weights = rng.random(2100) < 0.3, rng.random(2100)
    ranking = ranking_of(class_batch(y, "scores", scores, weights), ordered=True)
    np.testing.assert_array_equal(ranking.order, np.argsort(-scores, kind="stable"))
    assert_close(ranking.positives, (y * weights).reshape(-1, run).sum(1)[::-1])
