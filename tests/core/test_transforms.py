"""softmax, log_softmax, logsumexp and sigmoid."""

import numpy as np
import pytest

import poprisk as pr
from support import arrays
from support import reference as ref
from support.arrays import misaligned, random_logits
from support.tolerance import assert_close, assert_same_bits, result_dtype

pytestmark = pytest.mark.usefixtures("isa")
with_out = pytest.mark.parametrize("transform", [pr.softmax, pr.log_softmax, pr.sigmoid])


def check(x, axis=-1, temperature=1.0):
    rows = np.moveaxis(ref.wide(x), axis, -1) / temperature
    log_p = np.moveaxis(ref.log_softmax(rows), -1, axis)
    total, size = ref.logsumexp(rows)
    options = {"axis": axis, "temperature": temperature}
    bounds = {"dtype": x.dtype, "factor": 1 if temperature == 1 else 2}
    assert_close(pr.softmax(x, **options), np.exp(log_p), **bounds)
    assert_close(pr.log_softmax(x, **options), log_p, **bounds)
    assert_close(pr.logsumexp(x, **options), total, size=size, **bounds)


def test_every_row_length(rng, dtype):
    for classes in [1, 2, *arrays.CLASS_COUNTS]:
        rows = 19 if classes < 100 else 2
        check(misaligned(random_logits(rng, (rows, classes), dtype), classes % 16))


def test_every_row_count(rng, dtype):
    for rows in arrays.LENGTHS:
        check(misaligned(random_logits(rng, (rows, 3), dtype), rows % 16))


def test_every_length_at_every_misalignment(rng, dtype):
    for length in [*range(1, 34), *range(64, 81)]:
        x = random_logits(rng, length, dtype)
        softmax, sigmoid = ref.softmax(x), ref.sigmoid(x)
        for offset in range(16):
            assert_close(pr.softmax(misaligned(x, offset)), softmax, dtype)
            assert_close(pr.sigmoid(misaligned(x, offset)), sigmoid, dtype)


def test_streamed_row(rng, dtype):
    check(random_logits(rng, arrays.STREAMED_CLASSES, dtype))


@pytest.mark.parametrize("axis", [0, 1, 2, -2])
def test_any_axis(rng, dtype, axis):
    check(random_logits(rng, (5, 67, 19), dtype), axis=axis)


def test_temperature(rng, dtype):
    for temperature in (0.07, 3.0):
        for classes in (7, 300):
            x = random_logits(rng, (9, classes), dtype)
            check(x, temperature=temperature)
            # Scaling before the maximum is subtracted would lose the differences.
            check(x + 1000, temperature=temperature)
        expected = ref.sigmoid(ref.wide(x) / temperature)
        assert_close(pr.sigmoid(x, temperature=temperature), expected, dtype, factor=2)


def test_the_whole_range_of_exp(dtype):
    x = np.linspace(1.2 * np.log(np.finfo(dtype).smallest_subnormal), 0, 2001).astype(dtype)
    check(x)
    check(np.stack([x, np.full_like(x, 0.3)], 1))
    x = np.concatenate([x, -x, np.array([np.inf, -np.inf, 1e30, -1e30], dtype)])
    assert_close(pr.sigmoid(x), ref.sigmoid(x), dtype)


def test_large_common_offset(dtype):
    for classes in (3, 100):
        check(np.array([[3e8] * classes, [-3e30] * classes], dtype))


def test_tiny_logsumexp():
    assert_close(pr.logsumexp([0, -50]), 1.9287498479639178e-22)


def test_masked_classes(rng, dtype):
    for classes in (3, 70, 4099):
        x = random_logits(rng, (2, classes), dtype)
        x[0, :-2] = x[1, 1:] = -np.inf
        check(x)


@pytest.mark.parametrize("classes", [3, 70, 2100])
def test_all_classes_masked(rng, dtype, classes):
    x = random_logits(rng, (3, classes), dtype)
    expected = ref.softmax(x)
    x[1], expected[1] = -np.inf, np.nan
    assert_close(pr.softmax(x), expected, dtype)
    assert_close(pr.log_softmax(x), np.log(expected), dtype, size=1 - np.log(expected))
    assert pr.logsumexp(x)[1] == -np.inf


@pytest.mark.parametrize("classes", [5, 83, 2067])
def test_nan_stays_in_its_row(rng, dtype, classes):
    x = random_logits(rng, (3, classes), dtype)
    for position in range(max(0, classes - 83), classes):
        poisoned = x.copy()
        poisoned[1, position] = np.nan
        for transform in (pr.softmax, pr.log_softmax, pr.logsumexp):
            result = transform(poisoned)
            assert np.isnan(result[1]).all(), position
            assert np.isfinite(result[::2]).all(), position
        assert np.array_equal(np.isnan(pr.sigmoid(poisoned)), np.isnan(poisoned))


@pytest.mark.parametrize("given", [np.float16, np.float32, np.float64])
def test_result_types(rng, given):
    x = random_logits(rng, (4, 70), given)
    check(x)
    for transform in (pr.softmax, pr.log_softmax, pr.logsumexp, pr.sigmoid):
        assert transform(x).dtype == result_dtype(given)
    assert isinstance(pr.logsumexp(x[0]), float)


@with_out
def test_out_in_place_and_strided(rng, dtype, transform):
    for shape in [(37, 5), (3, 70), (2, 4100)]:
        x = random_logits(rng, shape, dtype)
        expected = transform(x)
        for layout in (np.copy, arrays.strided, np.asfortranarray):
            out = layout(np.zeros_like(x))
            assert transform(x, out=out) is out
            assert_close(out, expected, dtype, factor=2)
            out[...] = x
            assert transform(out, out=out) is out
            assert_close(out, expected, dtype, factor=2)


@with_out
def test_nothing_is_written_past_out(rng, dtype, transform):
    for length in arrays.LENGTHS:
        memory = np.full(length + 40, 7, dtype)
        start = 1 + length % 16
        transform(random_logits(rng, length, dtype), out=memory[start : start + length])
        assert (memory[:start] == 7).all()
        assert (memory[start + length :] == 7).all()


@with_out
def test_bad_out_is_refused_before_any_write(rng, transform):
    memory = random_logits(rng, (5, 4))
    x = memory[:4]
    wrong = np.ones((4, 4), np.float32), np.ones((4, 5)), arrays.read_only(x)
    for out in (memory[1:], x.T, x[::-1], *wrong):
        before = out.copy()
        with pytest.raises((ValueError, TypeError), match="out"):
            transform(x, out=out)
        assert_same_bits(out, before)
