"""The options of `calibration_error` and `decompose` pass through `estimate` and `compare`."""

import numpy as np
import pytest

import poprisk as pr

# One bin per class: the gaps between mean probability and frequency are 1/4, 0 and 1/4.
Y, PROBS = [0, 0, 0, 1], np.tile([0.5, 0.25, 0.25], (4, 1))


def test_classwise_error_and_its_noise():
    found = pr.estimate("calibration_error", Y, probs=PROBS, kind="classwise", resamples=3000)
    assert found.value == pytest.approx(1 / 6)
    # E|Binomial(4, p) / 4 - p| is 3/16 at p = 1/2, and 81/512 at p = 1/4.
    assert found.noise == pytest.approx((3 / 16 + 2 * 81 / 512) / 3, abs=0.008)


def test_debiased_error_by_either_name():
    y, given = [1, 1, 1, 0], {"probs": [0.25] * 4, "norm": "l2", "resamples": 20}
    expected = pytest.approx(np.sqrt(0.5**2 - 0.75 * 0.25 / 3))
    assert pr.estimate("calibration_error", y, method="debiased", **given).value == expected
    assert pr.estimate("debiased_calibration_error", y, **given).value == expected
    given["probs"] = {"a": [0.25] * 4, "b": [0.75] * 4}
    assert pr.compare(pr.calibration_error, y, method="debiased", **given)["a"].value == expected
    with pytest.raises(ValueError, match="method"):
        pr.estimate("roc_auc", y, [1, 2, 3, 4], method="debiased")


@pytest.mark.parametrize("method", ["binned", "debiased", "smooth"])
@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
@pytest.mark.parametrize("width", [1, 2, 4])
@pytest.mark.parametrize("kind", ["top_label", "classwise"])
def test_every_option_gives_the_value_of_the_function(rng, method, strategy, width, kind):
    y = rng.integers(-1, max(width, 2), (20, 15))
    given = {
        "logits": rng.normal(size=(20, width, 15)),
        "weights": rng.integers(3, size=20),
        **{"axis": 1, "ignore_index": -1, "bins": 4},
        **{"method": method, "strategy": strategy, "kind": kind},
    }
    found = pr.estimate("calibration_error", y, **given, resamples=2)
    assert found.value == pytest.approx(pr.calibration_error(y, **given), rel=1e-9)


def test_classwise_parts():
    # The frequencies 3/4, 1/4 and 0 have variances that sum to 3/8.
    given = {"probs": PROBS, "kind": "classwise", "resamples": 50}
    assert pr.estimate("uncertainty", Y, **given).value == pytest.approx(3 / 8)
    assert pr.estimate("miscalibration", Y, **given).value == pytest.approx(1 / 8)


def test_uncertainty_of_soft_targets_is_the_variance_of_the_top_label_s_share(rng):
    y, probs = rng.dirichlet([1, 1, 1], (2, 400))
    variance = y[np.arange(400), probs.argmax(1)].var()
    stream = pr.Accumulator()
    stream.update(y, probs=probs)
    found = pr.estimate("uncertainty", y, probs=probs, resamples=200)
    assert found.low < variance < found.high < 1.3 * variance
    for each in found, pr.evaluate(y, probs=probs)["uncertainty"], stream.result()["uncertainty"]:
        assert each.value == pytest.approx(variance, rel=1e-10)


def test_a_confidence_that_rounds_to_one_keeps_its_cross_entropy():
    # One row of two is wrong, at log odds of 50 - ln 2; recalibrated, each costs ln 2.
    given = {"logits": [[50.0, 0, 0]] * 2, "loss": "cross_entropy", "resamples": 2}
    expected = (50 - np.log(2)) / 2 - np.log(2)
    assert pr.estimate("miscalibration", [0, 1], **given).value == pytest.approx(expected)
