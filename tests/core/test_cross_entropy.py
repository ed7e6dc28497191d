"""Multiclass cross entropy, with its options and its relatives entropy and KL divergence."""

import math

import numpy as np
import pytest

import poprisk as pr
from support import reference as ref
from support.arrays import random_distributions, random_logits, random_weights
from support.tolerance import assert_close

INF, LN2 = np.inf, math.log(2)


@pytest.mark.parametrize(
    ("logits", "y", "expected"),
    [
        pytest.param([3e8] * 3, 0, math.log(3), id="large common offset"),
        pytest.param([20, 0], 0, 2.0611536e-9, id="tiny loss"),
        pytest.param([0] + [-10] * 128255, 0, 1.9202652534, id="long row"),
        pytest.param([-INF] * 4097 + [2, 2], 4098, LN2, id="masked classes"),
        pytest.param([1, -INF, 1], 1, INF, id="masked truth"),
        pytest.param([0, -1e30, 0], 1, 1e30, id="huge loss"),
    ],
)
def test_hard_rows(isa, logits, y, expected):
    logits = np.float32(logits)
    assert_close(pr.cross_entropy(y, logits=logits), expected, np.float32)
    assert_close(pr.cross_entropy_grad(y, logits=logits)[0], expected, np.float32)


@pytest.mark.parametrize("classes", [3, 70, 2100])
def test_tiny_losses_keep_their_digits(isa, rng, dtype, classes):
    logits, y = random_logits(rng, (20, classes), dtype), rng.integers(classes, size=20)
    logits[np.arange(20), y] = np.linspace(15, -np.log(np.finfo(dtype).tiny), 20)
    target, log_p = ref.one_hot(y, classes), ref.log_softmax(logits)
    options = {"logits": logits, "reduction": "none"}
    loss, gradient = pr.cross_entropy_grad(y, **options)
    assert_close(loss, ref.cross_entropy(target, log_p), dtype)
    assert_close(gradient, ref.cross_entropy_grad(target, log_p)[0], dtype)
    assert_close(pr.cross_entropy(y, **options), ref.cross_entropy(target, log_p), dtype)
    assert_close(pr.brier_score(y, **options), ref.squared_residuals(target, log_p).sum(1), dtype)
    assert_close(pr.entropy(**options), ref.entropy(log_p), dtype)


def test_zero_times_log_zero_is_zero(isa, dtype):
    target = np.array([[0.25, 0, 0.75]], dtype)
    own = -0.25 * math.log(0.25) - 0.75 * math.log(0.75)
    for kind, row in [("logits", [1, -INF, 1]), ("probs", [0.5, 0, 0.5])]:
        forecast = {kind: np.array([row], dtype)}
        assert_close(pr.cross_entropy(target, **forecast), LN2, dtype)
        assert_close(pr.entropy(**forecast), LN2, dtype)
        assert_close(pr.kl_divergence(target, **forecast), LN2 - own, dtype, size=LN2 + own)
        assert pr.cross_entropy([[0.5, 0.5, 0]], **forecast) == INF
        assert pr.kl_divergence([[0.5, 0.5, 0]], **forecast) == INF


def test_kl_divergence_is_never_negative(isa, rng, dtype):
    for classes in (3, 70):
        p = random_distributions(rng, (200, classes), dtype)
        for forecast in ({"probs": p}, {"logits": np.log(p)}):
            divergence = pr.kl_divergence(p, **forecast, reduction="none")
            assert (divergence >= 0).all()
            assert_close(divergence, np.zeros(200), dtype, size=2 * math.log(classes))


@pytest.mark.parametrize("y", [[0, 1], [[1, 0], [0, 1]]], ids=["indices", "one-hot"])
def test_class_weights_by_hand(y):
    loss = pr.cross_entropy(y, logits=[[0, 0], [0, 1]], class_weights=[1, 3])
    assert_close(loss, 0.40823306077865345)


@pytest.mark.parametrize("soft", [False, True], ids=["hard", "soft"])
@pytest.mark.parametrize(("smoothing", "weighted"), [(0, True), (0.1, False), (0.1, True)])
def test_class_weights_and_smoothing(isa, rng, dtype, soft, smoothing, weighted):
    for classes in (2, 5, 70, 2100):
        shape = (19 if classes < 100 else 3, classes)
        logits, weights = random_logits(rng, shape, dtype), random_weights(rng, shape[0])
        probs = random_distributions(rng, shape)
        y = random_distributions(rng, shape) if soft else rng.integers(classes, size=shape[0])
        target = y if soft else ref.one_hot(y, classes)
        class_weights = rng.uniform(0.5, 3, classes) if weighted else np.ones(classes)
        options = {"weights": weights, "label_smoothing": smoothing}
        options |= {"class_weights": class_weights} if weighted else {}
        scale = weights / (weights @ target @ class_weights)
        coefficients = scale[:, None] * ref.smoothed(target, smoothing, class_weights)

        expected = ref.cross_entropy(coefficients, ref.log(probs)).sum()
        assert_close(pr.cross_entropy(y, probs=probs, **options), expected)
        expected = ref.cross_entropy(coefficients, ref.log_softmax(logits)).sum()
        assert_close(pr.cross_entropy(y, logits=logits, **options), expected, dtype)
        loss, gradient = pr.cross_entropy_grad(y, logits=logits, **options)
        assert_close(loss, expected, dtype)
        expected, size = ref.cross_entropy_grad(coefficients, ref.log_softmax(logits))
        assert_close(gradient, expected, dtype, size=size if soft or smoothing else None)


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_options_agree_with_pytorch(rng, reduction):
    torch = pytest.importorskip("torch")
    logits, y = random_logits(rng, (4, 6, 9)), rng.integers(6, size=(4, 9))
    y[:, -2:] = -100
    class_weights = rng.uniform(0.5, 3, 6)
    options = {"label_smoothing": 0.2, "ignore_index": -100, "reduction": reduction}
    tensor = torch.tensor(logits, requires_grad=True)
    expected = torch.nn.functional.cross_entropy(
        tensor, torch.tensor(y), torch.tensor(class_weights), **options
    )
    expected.sum().backward()
    loss, gradient = pr.cross_entropy_grad(
        y, logits=logits, axis=1, class_weights=class_weights, **options
    )
    assert_close(loss, expected.detach().numpy())
    assert_close(gradient, tensor.grad.numpy(), size=np.abs(gradient).max())


def test_clipping_is_opt_in():
    probs = [[1.0, 0, 0], [1.0, 0, 0]]
    assert pr.cross_entropy([0, 1], probs=probs, reduction="none").tolist() == [0, INF]
    clipped = pr.cross_entropy([0, 1], probs=probs, clip=0.125, reduction="none")
    assert_close(clipped, -np.log([0.875, 0.125]))


def test_subnormal_probability(isa):
    assert_close(pr.cross_entropy([1], probs=[[0.5, 1e-310, 0.5]]), 713.8013788281542)


def test_half_precision_sums(isa):
    logits = np.zeros((100_000, 2), np.float16)
    assert_close(pr.cross_entropy(np.zeros(100_000, int), logits=logits), LN2, np.float16)


@pytest.mark.slow
def test_over_two_to_the_31_elements():
    # Zero pages that are only read take no real memory.
    logits = np.zeros((2**21 + 1, 1024), np.float16)
    logits[-1, 1:] = -INF
    losses = pr.cross_entropy(np.zeros(len(logits), int), logits=logits, reduction="none")
    assert losses[-1] == 0
    assert_close([losses[:-1].min(), losses[:-1].max()], [math.log(1024)] * 2, np.float16)
