"""Applying an isotonic calibrator, against NumPy's interpolation."""

import numpy as np
import pytest

import poprisk as pr


def isotonic(knots, rates):
    stored = pr.fit_calibrator([0, 1], logits=[0, 1], method="isotonic").to_dict()
    maps = [[{"scale": "logits", "knots": list(knots), "rates": list(rates)}]]
    return pr.Calibrator.from_dict(stored | {"maps": maps})


@pytest.mark.parametrize("count", [1, 2, 3, 8, 9, 301])
@pytest.mark.parametrize("rows", [0, 13, 70_001])
def test_any_number_of_knots(isa, dtype, rng, count, rows):
    knots, rates = np.sort(rng.normal(size=count)), np.sort(rng.random(count))
    logits = np.concatenate([knots, [-np.inf, np.inf], 2 * rng.normal(size=rows)]).astype(dtype)
    found = isotonic(knots.tolist(), rates.tolist()).apply(logits=logits[::-1])[::-1]
    assert found.dtype == dtype
    np.testing.assert_allclose(found, np.interp(logits, knots, rates), 8 * np.finfo(dtype).eps)
    assert (np.diff(found[logits.argsort()]) >= 0).all()


def test_knots_too_close_for_a_slope(isa):
    found = isotonic([0, 2**-1070], [0.25, 0.75]).apply(logits=[0, 2**-1071, 2**-1070])
    assert found.tolist() == [0.25, 0.5, 0.75]


@pytest.mark.parametrize("method", ["platt", "isotonic"])
def test_bare_scores_may_stand_for_logits(method):
    scores = np.repeat([300, 850], 4)
    fitted = pr.fit_calibrator([0, 0, 0, 1, 0, 1, 1, 1], logits=scores, method=method)
    np.testing.assert_allclose(fitted.apply(logits=[300, 575, 850]), [0.25, 0.5, 0.75], rtol=1e-9)
