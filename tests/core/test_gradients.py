"""The fused loss-and-gradient functions."""

import math

import numpy as np
import pytest

import poprisk as pr
from support import arrays
from support import reference as ref
from support.arrays import misaligned, random_weights
from support.losses import DIFFERENTIABLE
from support.tolerance import assert_close, assert_same_bits, result_dtype

every_loss = pytest.mark.parametrize("loss", DIFFERENTIABLE, ids=str)
logit_losses = pytest.mark.parametrize(
    "loss", [x for x in DIFFERENTIABLE if x.kind == "logits"], ids=str
)
multiclass_losses = pytest.mark.parametrize(
    "loss", [x for x in DIFFERENTIABLE if x.task == "multiclass"], ids=str
)


def expected_gradients(loss, data):
    """A (gradient of the sum, size) pair for each input that has one."""
    if loss.task == "real":
        d_mean, d_spread, size = ref.gaussian_nll_grad(**data)
        return [(d_mean, d_mean), (d_spread, size)]
    gradient, size = ref.cross_entropy_grad(*loss.target_and_log_probs(data))
    if loss.task == "binary":
        gradient, size = gradient[..., 1], size[..., 1]
    return [(gradient, size if loss.truth == "soft" else gradient)]


def check(loss, data, dtype, reduction="mean", weights=None):
    result = loss(data, grad=True, reduction=reduction, weights=weights)
    assert type(result) is tuple
    values, size = loss.expected(data)
    expected, size = (ref.reduce(x, reduction, weights) for x in (values, size))
    assert_close(result[0], expected, dtype, size=size)
    scale = ref.row_weights(weights, values.shape)
    scale = scale / scale.sum() if reduction == "mean" else scale
    for actual, (gradient, size) in zip(result[1:], expected_gradients(loss, data), strict=True):
        factor = ref.row_weights(scale, gradient.shape)
        assert actual.dtype == result_dtype(dtype)
        assert_close(actual, factor * gradient, dtype, size=factor * size)


@every_loss
def test_every_length(isa, rng, dtype, loss):
    for n in arrays.LENGTHS:
        data = loss.sample(rng, n, dtype, classes=3)
        check(loss, {name: misaligned(x, n % 16) for name, x in data.items()}, dtype)


@multiclass_losses
def test_every_class_count(isa, rng, dtype, loss):
    for classes in [2, *arrays.CLASS_COUNTS]:
        data = loss.sample(rng, 17 if classes < 52 else 2, dtype, classes)
        check(loss, {name: misaligned(x, classes % 16) for name, x in data.items()}, dtype)


@multiclass_losses
def test_streamed_row(rng, dtype, loss):
    check(loss, loss.sample(rng, 1, dtype, arrays.STREAMED_CLASSES), dtype)


@every_loss
@pytest.mark.parametrize("given", [np.float16, np.float32, np.float64])
def test_weights_and_reductions(isa, rng, given, loss):
    rows = (37,) if (loss.function, loss.task) == ("cross_entropy", "binary") else (5, 9)
    data = loss.sample(rng, rows, given)
    for reduction in ("mean", "sum", "none"):
        for weights in (None, random_weights(rng, rows), random_weights(rng, rows[0])):
            check(loss, data, given, reduction, weights)


@every_loss
def test_finite_differences(isa, rng, loss):
    data, options = loss.sample(rng, 6), {"weights": random_weights(rng, 6)}
    if loss.task == "multiclass":
        options |= {"class_weights": rng.uniform(0.5, 2, 5), "label_smoothing": 0.1}
    _, *gradients = loss(data, grad=True, **options)
    names = ["mean", loss.kind] if loss.task == "real" else ["logits"]
    for name, gradient in zip(names, gradients, strict=True):
        for at in np.ndindex(gradient.shape):
            step = np.zeros(gradient.shape)
            step[at] = 1e-5
            up, down = (loss(data | {name: data[name] + s}, **options) for s in (step, -step))
            assert gradient[at] == pytest.approx((up - down) / 2e-5, rel=1e-6, abs=1e-7)


@every_loss
def test_fused_loss_equals_the_separate_one(isa, rng, dtype, loss):
    for classes in (5, 70):
        data = loss.sample(rng, 67, dtype, classes)
        options = {"weights": random_weights(rng, 67), "reduction": "none"}
        size = options["weights"] * loss.expected(data)[1]
        fused = loss(data, grad=True, **options)[0]
        assert_close(fused, loss(data, **options), dtype, size=size, factor=2)


@every_loss
def test_rows_of_weight_zero_have_no_gradient(isa, rng, dtype, loss):
    for classes in (5, 70):
        data, weights = loss.sample(rng, 41, dtype, classes), random_weights(rng, 41)
        clean = loss(data, grad=True, weights=weights)
        data[loss.kind][weights == 0] = np.nan
        for actual, expected in zip(loss(data, grad=True, weights=weights), clean, strict=True):
            assert_close(actual, expected, dtype, size=np.abs(expected).max())
        assert not actual[weights == 0].any()


def test_tiny_gradient(isa):
    _, gradient = pr.cross_entropy_grad(0, logits=np.float32([20, 0]))
    assert_close(gradient, [-2.0611536e-9, 2.0611536e-9], np.float32)


def test_masked_classes(isa, dtype):
    _, gradient = pr.cross_entropy_grad(4098, logits=np.array([-np.inf] * 4097 + [2, 2], dtype))
    assert_close(gradient, [0] * 4097 + [0.5, -0.5], dtype)
    logits = np.array([[1, -np.inf, 1]], dtype)
    loss, gradient = pr.cross_entropy_grad([[0.25, 0, 0.75]], logits=logits)
    assert_close(loss, math.log(2), dtype)
    assert_close(gradient, [[0.25, 0, -0.25]], dtype)


def test_junk_in_ignored_rows(isa, dtype):
    logits = np.array([[np.nan, np.nan], [0, 0]], dtype)
    loss, gradient = pr.cross_entropy_grad([-100, 1], logits=logits, ignore_index=-100)
    assert_close(loss, math.log(2), dtype)
    assert_close(gradient, [[0, 0], [0.5, -0.5]], dtype)


def test_gradient_has_the_shape_of_the_logits():
    for function in (pr.cross_entropy_grad, pr.binary_cross_entropy_grad):
        assert_close(function([1, 0], logits=[[0.0], [0.0]])[1], [[-0.25], [0.25]])


@logit_losses
def test_out_in_place_and_strided(isa, rng, dtype, loss):
    for rows, classes in [(37, 5), (3, 70), (2, 4100)]:
        data = loss.sample(rng, rows, dtype, classes)
        ((expected, size),) = expected_gradients(loss, data)
        for layout in (np.copy, arrays.strided, np.asfortranarray):
            out = layout(data["logits"].copy())
            for logits in (out, data["logits"]):
                value, gradient = loss(data | {"logits": logits}, grad=True, out=out)
                assert gradient is out
                assert_close(out, expected / rows, dtype, size=size / rows)
                assert_close(value, loss.expected(data)[0].mean(), dtype)


@logit_losses
def test_bad_out_is_refused_before_any_write(rng, loss):
    data = loss.sample(rng, 9)
    memory = data["logits"]
    data = {name: x[:8] for name, x in data.items()}
    for out in (memory[1:], memory[:8].astype(np.float32), memory.copy()):
        before = out.copy()
        with pytest.raises((ValueError, TypeError), match="out"):
            loss(data, grad=True, out=out)
        assert_same_bits(out, before)


@logit_losses
@pytest.mark.parametrize("name", ["logits", "y"])
def test_failed_in_place_call_leaves_the_logits(rng, loss, name):
    data = loss.sample(rng, 5000)
    data[name][-1] = np.nan if name == "logits" else 99
    before = data["logits"].copy()
    with pytest.raises(ValueError, match=rf"\b{name}\b"):
        loss(data, grad=True, out=data["logits"])
    assert_same_bits(data["logits"], before)
