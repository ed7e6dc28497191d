"""What all losses have in common."""

import numpy as np
import pytest

import poprisk as pr
from support import arrays
from support.arrays import misaligned, random_weights
from support.losses import ELEMENTWISE, LOSSES, MULTICLASS, convert
from support.tolerance import assert_close, assert_same_bits, result_dtype

every_loss = pytest.mark.parametrize("loss", LOSSES, ids=str)


@every_loss
def test_every_length_and_misalignment(isa, rng, dtype, loss):
    whole = loss.sample(rng, max(arrays.LENGTHS), dtype, classes=3)
    values, size = loss.expected(whole)
    for n in arrays.LENGTHS:
        # All 16 offsets at lengths either side of two vectors, and one at each other length.
        for offset in range(16) if n in (31, 33) else [n % 16]:
            data = {name: misaligned(x[:n], offset) for name, x in whole.items()}
            assert_close(loss(data, reduction="none"), values[:n], dtype, size=size[:n])
            assert_close(loss(data), values[:n].mean(), dtype, size=size[:n].mean(), note=f"{n=}")


@pytest.mark.parametrize("loss", MULTICLASS, ids=str)
def test_every_class_count(isa, rng, dtype, loss):
    for classes in arrays.CLASS_COUNTS:
        data = loss.sample(rng, 17 if classes < 52 else 2, dtype, classes)
        data = {name: misaligned(x, classes % 16) for name, x in data.items()}
        loss.check(data, dtype, reductions=["none"], note=f"{classes=}")


@pytest.mark.parametrize("loss", MULTICLASS, ids=str)
def test_streamed_row(rng, loss):
    data = loss.sample(rng, 1, np.float32, arrays.STREAMED_CLASSES)
    loss.check(data, np.float32, reductions=["mean"])


@every_loss
def test_weights_multiply(isa, rng, dtype, loss):
    for rows, classes in [(1, 3), (1031, 3), (19, 70)]:
        data = loss.sample(rng, rows, dtype, classes)
        loss.check(data, dtype, weights=random_weights(rng, rows))


@every_loss
def test_rescaled_weights_give_the_same_mean(rng, dtype, loss):
    data, weights = loss.sample(rng, 50, dtype), random_weights(rng, 50)
    # Beyond float32's range either way, since weights are float64 whatever the predictions are.
    for scale in (1e-60, 1e60):
        loss.check(data, dtype, reductions=["mean"], weights=scale * weights)


@every_loss
def test_rows_of_weight_zero_may_hold_anything(isa, rng, dtype, loss):
    for classes in (5, 70):
        data, weights = loss.sample(rng, 41, dtype, classes), random_weights(rng, 41)
        values, size = loss.expected(data)
        for junk in (np.nan, np.inf, -np.inf, -7):
            for x in data.values():
                x[weights == 0] = junk if x.dtype.kind == "f" else 10**6
            actual = loss(data, weights=weights, reduction="none")
            assert_close(actual, weights * values, dtype, size=weights * size)
            mean, mean_size = (np.average(x, weights=weights) for x in (values, size))
            assert_close(loss(data, weights=weights), mean, dtype, size=mean_size)


@every_loss
def test_no_weight_at_all_is_undefined(rng, loss):
    data = loss.sample(rng, 4)
    with pytest.warns(pr.UndefinedMetricWarning):
        assert np.isnan(loss(data, weights=np.zeros(4)))
    assert loss(data, weights=np.zeros(4), reduction="sum") == 0


@pytest.mark.parametrize("loss", MULTICLASS + ELEMENTWISE, ids=str)
def test_batch_dimensions_and_weights_per_sequence(rng, dtype, loss):
    data = loss.sample(rng, (4, 4, 7), dtype)
    loss.check(data, dtype)
    for shape in [(4,), (4, 4), (4, 4, 7)]:
        loss.check(data, dtype, weights=random_weights(rng, shape))


@pytest.mark.parametrize("loss", MULTICLASS, ids=str)
def test_classes_on_another_axis(isa, rng, dtype, loss):
    for classes in (5, 70):
        data = loss.sample(rng, (3, 19), dtype, classes)
        values, size = loss.expected(data)
        for axis in (0, 1, -2):
            moved = {
                name: np.moveaxis(x, -1, axis).copy() if x.ndim == 3 else x
                for name, x in data.items()
            }
            assert_close(loss(moved, axis=axis, reduction="none"), values, dtype, size=size)


@every_loss
@pytest.mark.parametrize("given", [np.float16, np.float32, np.float64])
def test_result_types_and_untouched_inputs(rng, loss, given):
    data = loss.sample(rng, 37, given)
    before = convert(data, np.copy)
    loss.check(data, given)
    assert type(loss(data)) is float
    assert type(loss(data, reduction="sum")) is float
    assert loss(data, reduction="none").dtype == result_dtype(given)
    for name in data:
        assert_same_bits(data[name], before[name])


@every_loss
def test_long_sums_do_not_drift(rng, dtype, loss):
    data = loss.sample(rng, 7, dtype, classes=3)
    values, size = loss.expected(data)
    repeated = convert(data, lambda x: np.tile(x, (30_011, 1)[: x.ndim]))
    assert_close(loss(repeated), values.mean(), dtype, size=size.mean())
