"""The conventions on arguments, through every measure of calibration."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import softmax

import poprisk as pr
from support.arrays import LAYOUTS, LENGTHS

MEASURES = {
    "binned": pr.calibration_error,
    "debiased": partial(pr.calibration_error, method="debiased"),
    "quantile": partial(pr.calibration_error, method="debiased", strategy="quantile"),
    "smooth": partial(pr.calibration_error, method="smooth"),
    "decompose": pr.decompose,
    "cross entropy": partial(pr.decompose, loss="cross_entropy"),
    "isotonic curve": partial(pr.reliability, resamples=10),
    "binned curve": partial(pr.reliability, method="binned"),
}


@pytest.fixture(params=MEASURES)
def measure(request):
    """A measure whose result is one flat array."""

    def figures(result):
        if isinstance(result, list):
            return np.concatenate([figures(each) for each in result])
        if isinstance(result, float):
            return np.array([result])
        return np.hstack([values for name, values in result.to_dict().items() if name != "weight"])

    return lambda *arguments, **options: figures(MEASURES[request.param](*arguments, **options))


def assert_same(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-8, atol=1e-12)


def test_binary_data_as_users_hold_it(measure, binary):
    y, probs, weights = (column[:600] for column in binary)
    names = np.array(["no", "yes"])[y]
    expected = measure(y, probs=probs, weights=weights)
    for labels, given, options in [
        (y.tolist(), probs.tolist(), {}),
        (2 * y - 1, probs[:, None], {}),
        (pd.Series(y, dtype="boolean"), pd.Series(probs, dtype="Float64"), {}),
        (pl.Series(names), pl.Series(probs), {"pos_label": "yes"}),
        (2 - y, probs.astype(">f8"), {"pos_label": 1}),
        (y, np.column_stack([1 - probs, probs]), {}),
        (
            names,
            np.column_stack([probs, 1 - probs]),
            {"classes": ["yes", "no"], "pos_label": "yes"},
        ),
    ]:
        assert_same(measure(labels, probs=given, weights=weights, **options), expected)
    for scale in (1e-30, 1e30):
        assert_same(measure(y, probs=probs, weights=scale * weights), expected)
    y, probs, weights = (column.reshape(6, 100, 1) for column in (y, probs, weights))
    assert_same(measure(y[..., 0], probs=probs, weights=weights), expected)


@pytest.mark.parametrize("kind", ["top_label", "classwise"])
def test_absent_rows_may_hold_anything(measure, kind, rng):
    logits, y = 2 * rng.standard_normal((8, 4, 50)), rng.integers(4, size=(8, 50))
    weights, kept = rng.exponential(size=8), rng.random((8, 50)) < 0.8
    flat = np.broadcast_to(weights[:, None], kept.shape)
    expected = measure(y[kept], logits=logits.swapaxes(1, 2)[kept], weights=flat[kept], kind=kind)
    logits.swapaxes(1, 2)[~kept], y[~kept] = np.nan, -100
    options = {"logits": logits, "axis": 1, "kind": kind}
    assert_same(measure(y, weights=weights, ignore_index=-100, **options), expected)
    assert_same(measure(y, weights=flat * kept, **options), expected)


def test_tensors_that_require_grad(measure, binary):
    torch = pytest.importorskip("torch")
    y, probs, _ = binary
    given = torch.tensor(probs, requires_grad=True)
    assert_same(measure(torch.tensor(y), probs=given), measure(y, probs=probs))


@pytest.mark.parametrize("half", ["float16", "bfloat16"])
@pytest.mark.parametrize("kind", ["top_label", "classwise"])
def test_half_precision_logits(measure, half, kind, rng):
    torch = pytest.importorskip("torch")
    logits, y = (
        torch.tensor(2 * rng.standard_normal((300, 4))).to(getattr(torch, half)),
        rng.integers(4, size=300),
    )
    assert_same(measure(y, logits=logits, kind=kind), measure(y, logits=logits.float(), kind=kind))


@pytest.mark.parametrize("half", ["float16", "bfloat16"])
def test_the_top_label_of_half_precision_probabilities(measure, half, rng):
    torch = pytest.importorskip("torch")
    probs = torch.tensor(softmax(2 * rng.standard_normal((900, 4)), 1)).to(getattr(torch, half))
    y = torch.tensor(rng.integers(4, size=900))
    assert_same(measure(y, probs=probs), measure(probs.argmax(1) == y, probs=probs.amax(1)))


def test_half_precision_moves_no_prediction_on_the_smooth_grid(binary):
    torch = pytest.importorskip("torch")
    y, probs = binary[0], torch.tensor(binary[1]).bfloat16()
    smooth = partial(pr.calibration_error, y, method="smooth")
    assert smooth(probs=probs) == smooth(probs=probs.float())


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(measure, layout, rng):
    probs, y = softmax(rng.standard_normal((90, 3)), 1), rng.integers(3, size=90)
    for kind in ("top_label", "classwise"):
        expected = measure(y, probs=probs, kind=kind)
        assert_same(measure(layout(y), probs=layout(probs), kind=kind), expected)


def test_every_length(rng, dtype, isa):
    for rows in LENGTHS:
        probs, y = rng.random(rows).astype(dtype), rng.integers(2, size=rows)
        residuals = np.bincount(np.ceil(4 * probs).astype(int), probs - y)
        expected = pytest.approx(abs(residuals).sum() / rows, abs=1e-7)
        assert pr.calibration_error(y, probs=probs, bins=4) == expected


@pytest.mark.parametrize("kind", ["top_label", "classwise"])
def test_one_row_without_an_axis(measure, kind):
    probs = np.array([0.25, 0.125, 0.625], np.float16)
    assert_same(measure(2, probs=probs, kind=kind), measure([2], probs=probs[None], kind=kind))


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0, 1], {"probs": [0.5, 1.5]}, "probs holds 1.5 at row 1"),
        ([0, 1], {"logits": [np.nan, 0]}, "logits holds NaN .* row 0"),
        ([0, 2], {"probs": [0.5, 0.5]}, "y is 2 at row 1"),
        ([0, 1], {"probs": [0.5, 0.5], "weights": [1, -1]}, "weights is -1 at row 1"),
        ([0, 3], {"logits": np.zeros((2, 3))}, "y is 3 at row 1"),
        ([0, 3], {"logits": np.zeros((2, 3)), "kind": "classwise"}, "y is 3 at row 1"),
        ([0], {"probs": [[0.5, 0.4, 0.4]], "kind": "classwise"}, "sums to 1.3"),
        ([0], {"logits": [[-np.inf] * 3]}, "-inf for every class"),
        ([], {"probs": []}, "no rows"),
        ([0], {"probs": [0.5], "kind": "marginal"}, "kind is 'marginal'"),
    ],
)
def test_bad_input(measure, y, options, message):
    with pytest.raises(ValueError, match=message):
        measure(y, **options)


@pytest.mark.parametrize("logits", [[0.0], [[0.0, 1, 2]]], ids=["binary", "multiclass"])
def test_no_row_present_is_undefined(measure, logits):
    with pytest.warns(pr.UndefinedMetricWarning, match="weight 0"):
        assert np.isnan(measure([1], logits=logits, weights=[0])[0])


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (pr.calibration_error, {"bins": 0}, "bins is 0"),
        (pr.calibration_error, {"bins": 10**9}, "to 100,000"),
        (pr.calibration_error, {"bins": 10**5, "kind": "classwise"}, "use fewer bins"),
        (pr.calibration_error, {"method": "smooth", "kind": "classwise"}, "2,048 classes"),
        (pr.calibration_error, {"method": "debiased", "norm": "max"}, "no norm 'max'"),
        (pr.reliability, {"level": 95}, "such as 0.95"),
        (pr.reliability, {"resamples": 10**9}, "to 20,000"),
        (pr.reliability, {"bandwidth": 0}, "bandwidth is 0"),
        (pr.decompose, {"loss": "brier"}, "or a Costs"),
        (pr.decompose, {"loss": pr.Costs.from_matrix(1 - np.eye(3))}, "two classes"),
    ],
)
def test_bad_options(function, options, message):
    with pytest.raises(ValueError, match=message):
        function([0], logits=np.zeros((1, 3000)), **options)
