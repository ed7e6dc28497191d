"""Long rows that lie class by class are read many at a time, a few classes after another."""

import numpy as np
import pytest

import poprisk as pr
from support import reference as ref
from support.arrays import random_logits, random_weights
from support.tolerance import assert_close, assert_same_bits

CLASSES = 2 * 2048 + 5  # the last segment is shorter than a vector


def as_images(x):
    return np.ascontiguousarray(np.moveaxis(x.reshape(3, -1, x.shape[-1]), -1, 1))


@pytest.mark.parametrize("stored", [np.float16, np.float32, np.float64, ">f4"])
@pytest.mark.parametrize("rows", [9, 139])
def test_values(isa, rng, stored, rows):
    logits = np.asfortranarray(random_logits(rng, (rows, CLASSES), stored))
    y, weights = rng.integers(CLASSES, size=rows), random_weights(rng, rows)
    y[:2] = 0, CLASSES - 1
    target, log_p = ref.one_hot(y, CLASSES), ref.log_softmax(logits)
    losses = ref.cross_entropy(target, log_p)
    assert_close(pr.log_softmax(logits), log_p, stored)
    assert_close(pr.cross_entropy(y, logits=logits, reduction="none"), losses, stored)
    loss, gradient = pr.cross_entropy_grad(y, logits=logits, weights=weights, reduction="sum")
    assert_close(loss, losses @ weights, stored)
    assert_close(gradient, (np.exp(log_p) - target) * weights[:, None], stored)
    assert_close(pr.accuracy(y, logits=logits, top_k=999), ref.top_k_hits(y, logits, 999).mean())


def test_every_function_of_images_equals_that_of_rows(isa, dtype, rng):
    probs = pr.softmax(random_logits(rng, (33, CLASSES), dtype))
    y, soft = rng.integers(CLASSES, size=33), np.ascontiguousarray(probs[::-1])
    images, pixels = as_images(probs), y.reshape(3, -1)
    for function in (pr.cross_entropy, pr.brier_score, pr.kl_divergence):
        assert function(pixels, probs=images, axis=1) == function(y, probs=probs)
        assert function(as_images(soft), probs=images, axis=1) == function(soft, probs=probs)
        assert function(soft, probs=np.asfortranarray(probs)) == function(soft, probs=probs)
    assert pr.calibration_error(pixels, probs=images, axis=1) == pytest.approx(
        pr.calibration_error(y, probs=probs), rel=1e-12
    )
    assert_same_bits(pr.confusion(pixels, probs=images, axis=1).fp, pr.confusion(y, probs=probs).fp)


def test_results_go_to_any_layout_or_over_the_input(isa, dtype, rng):
    logits, y = random_logits(rng, (21, CLASSES), dtype), rng.integers(CLASSES, size=21)
    apart = np.asfortranarray(logits)
    assert_same_bits(pr.softmax(apart, out=np.empty_like(logits)), pr.softmax(logits))
    expected = ref.softmax(logits) - ref.one_hot(y, CLASSES)
    for out in (np.empty_like(logits), apart):
        pr.cross_entropy_grad(y, logits=apart, reduction="sum", out=out)
        assert_close(out, expected, dtype)


def test_a_half_precision_gradient_does_not_hold_the_exponentials(rng):
    torch = pytest.importorskip("torch")
    from poprisk.torch import cross_entropy

    logits, y = random_logits(rng, (21, CLASSES), np.float16), rng.integers(CLASSES, size=21)
    tensor = torch.from_numpy(np.asfortranarray(logits)).requires_grad_()
    cross_entropy(tensor, torch.from_numpy(y), reduction="sum").backward()
    expected = ref.softmax(logits) - ref.one_hot(y, CLASSES)
    np.testing.assert_allclose(tensor.grad, expected.astype(float), rtol=2**-10, atol=2**-24)


@pytest.mark.parametrize("column", [0, 2047, 2048, CLASSES - 1])
def test_the_first_bad_row_is_named(isa, dtype, column):
    logits = np.zeros((150, CLASSES), dtype, order="F")
    logits[[131, 140], column] = np.nan
    with pytest.raises(ValueError, match=r"NaN .* at row 131"):
        pr.cross_entropy(np.ones(150, int), logits=logits)
    assert np.flatnonzero(np.isnan(pr.logsumexp(logits))).tolist() == [131, 140]


@pytest.mark.parametrize("shape", [(300, CLASSES), (4500, 130), (40_000, 5)])
def test_sums_keep_their_bits_on_any_thread_count(set_threads, rng, shape):
    logits, y = random_logits(rng, shape), rng.integers(shape[1], size=shape[0])
    weights = random_weights(rng, shape[0])
    expected = pr.cross_entropy(y, logits=logits, weights=weights)
    for threads in (1, 3):
        set_threads(threads)
        assert pr.cross_entropy(y, logits=np.asfortranarray(logits), weights=weights) == expected
