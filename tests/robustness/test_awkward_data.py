"""Data as users hold it that is easy to misread, with its right value."""

import math

import numpy as np
import pandas as pd
import pytest

import poprisk as pr

LOGITS = np.float32([[0, 1, 2], [3, 0, 1], [0, 5, 1], [1, 1, 1]])


def close(value, tolerance=1e-5):
    return pytest.approx(value, rel=tolerance, abs=0)


def test_two_columns_of_scores_rank_by_the_positive_one():
    y, p = [0, 1, 0, 1], np.array([1e-30, 1e-20, 0.25, 0.625])
    both = np.column_stack([1 - p, p])
    assert pr.roc_auc(y, both) == 0.75
    assert pr.sweep(y, both).thresholds.tolist() == [math.inf, 0.625, 0.25, 1e-20, 1e-30]
    assert pr.confusion(y, scores=both, threshold=0.5).tp == 1
    assert pr.evaluate(y, both)["roc_auc"].value == 0.75


@pytest.mark.parametrize("ignore", ["pad", 2**40, np.array(-100), 0.5])
def test_an_ignore_index_that_no_row_has_changes_nothing(ignore):
    y = [2, 0, 1, 1]
    assert pr.accuracy(y, logits=LOGITS, ignore_index=ignore) == 0.75
    assert pr.confusion(y, [2, 0, 1, 0], ignore_index=ignore).tp.tolist() == [1, 1, 1]


def test_a_large_ignore_index_drops_only_its_own_rows():
    large = 2**31 - 1
    assert pr.accuracy([2, 0, 1, large], logits=LOGITS, ignore_index=large) == 1
    with pytest.raises(ValueError, match=f"y is {large - 1} at row 3"):
        pr.accuracy([2, 0, 1, large - 1], logits=LOGITS, ignore_index=large)


@pytest.mark.parametrize("option", ["ignore_index", "pos_label"])
@pytest.mark.parametrize("labels", [[0, 1], (0,), {1}, np.array([1])])
def test_an_option_takes_one_label(option, labels):
    with pytest.raises(TypeError, match=f"{option} must be one label"):
        pr.roc_auc([0, 1], [0.2, 0.3], **{option: labels})


def test_large_integer_labels_stay_apart():
    y, predicted = 2**60 + np.array([0, 1, 2, 3]), 2**60 + np.array([0, 0, 0, 3])
    assert pr.accuracy(y, predicted) == 0.5
    assert pr.accuracy(y, predicted, ignore_index=2**60 + 1) == 2 / 3
    assert pr.roc_auc(y[:2], [1, 2], pos_label=2**60 + 1) == 1


def test_signs_against_booleans():
    y, predicted = [-1, -1, 1, 1], np.array([-2.0, -1, -1, 3]) > 0
    assert pr.accuracy(y, predicted) == pr.confusion(y, predicted).accuracy == 0.75


def test_probabilities_near_a_label_are_not_hard_predictions():
    with pytest.raises(ValueError, match="hard labels are expected"):
        pr.confusion([0, 1], [1e-60, 1 - 1e-12])


def test_labels_that_no_present_row_has_do_not_choose_the_column():
    probs = [[0.75, 0.25], [0.5, 0.5], [0.5, 0.5]]
    y = pd.Categorical(["no", "yes"], ["no", "yes", "zero"])
    assert pr.brier_score(y, probs=probs[:2], pos_label="yes") == 5 / 32
    assert pr.brier_score([0, 1, 7], probs=probs, pos_label=1, weights=[1, 1, 0]) == 5 / 32
    assert pr.brier_score([0, 1, "n/a"], probs=probs, weights=[1, 1, 0]) == 5 / 32


def test_pandas_columns_in_another_order_are_refused():
    probs = pd.DataFrame([[0.5, 0.25, 0.25]] * 3, columns=["c", "a", "b"])
    y = pd.Series(["a", "b", "c"])
    for function in pr.cross_entropy, pr.roc_auc, pr.cross_entropy_grad:
        with pytest.raises(ValueError, match="in another order"):
            function(pd.get_dummies(y), logits=probs)
        with pytest.raises(ValueError, match="in another order"):
            function(y, logits=probs, classes=["a", "b", "c"])
    assert pr.cross_entropy(y, probs=probs, classes=probs.columns) == close(math.log(32) / 3)


def test_values_per_class_in_order_of_frequency_are_refused():
    y = pd.Series([1, 1, 1, 0])
    shares = y.value_counts(normalize=True)
    with pytest.raises(ValueError, match="sort_index"):
        pr.cross_entropy(y, probs=[0.75] * 4, class_weights=1 / shares)
    with pytest.raises(ValueError, match="sort_index"):
        pr.shift_base_rates(probs=[0.75], old=shares, new=0.5)
    assert pr.shift_base_rates(probs=[0.75], old=shares.sort_index(), new=0.5) == close([0.5])


def test_float64_outcomes_keep_their_digits_beside_float32_logits():
    y, logits = np.array([0.9999]), np.float32([40])
    expected = close(40 * (1 - 0.9999))
    assert pr.cross_entropy(y, logits=logits) == expected
    assert pr.cross_entropy_grad(y, logits=logits)[0] == expected
    assert pr.cross_entropy_grad(y, logits=logits, out=logits)[0] == expected


@pytest.mark.parametrize("scale", [1e-60, 1e-42, 1e42])
def test_class_weights_beyond_float32(scale):
    arguments = {"logits": np.float32([[0, 0], [0, 1]]), "class_weights": [scale, 3 * scale]}
    assert pr.cross_entropy([0, 1], **arguments) == close(0.40823306077865345)
    assert pr.cross_entropy_grad([0, 1], **arguments)[1][0] == close([-0.125, 0.125])


@pytest.mark.parametrize("power", [-140, -126, -70, -30, 30, 63, 70, 126])
@pytest.mark.parametrize("kind", ["std", "var", "log_var"])
def test_float32_gaussians_at_extreme_scales(isa, kind, power):
    std = 2.0 ** (power // 2 if kind == "var" else power)
    spread = np.float32([{"std": std, "var": std**2, "log_var": 2 * math.log(std)}[kind]] * 2)
    if kind == "log_var":
        std = math.exp(float(spread[0]) / 2)
    y = np.float32([0, 2 * std])
    arguments = {"mean": np.zeros(2, np.float32), kind: spread}
    z = y.astype(float) / std
    nll = math.log(std) + math.log(2 * math.pi) / 2 + np.mean(z**2) / 2
    crps = [v * math.erf(v / 2**0.5) + math.exp(-v * v / 2) * (2 / math.pi) ** 0.5 for v in z]
    crps = std * (np.mean(crps) - math.pi**-0.5)
    assert pr.gaussian_nll(y, **arguments) == close(nll)
    assert pr.crps(y, **arguments) == pytest.approx(crps, rel=1e-5, abs=2.0**-126)
    assert pr.gaussian_calibration(y, **arguments).sharpness == close(std)
    if abs(power) < 127:
        assert pr.gaussian_nll_grad(y, **arguments)[1] == pytest.approx(
            -z / std / 2, 1e-5, 2.0**-126
        )


@pytest.mark.parametrize("weights", [None, [1, 2, 0.5, 1, 3, 1]])
@pytest.mark.parametrize("kind", ["probs", "logits"])
def test_tied_games_have_one_brier_score(dtype, kind, weights):
    y, p = np.array([0, 0.5, 1, 0.5, 1, 0]), np.array([0.25, 0.25, 0.75, 0.5, 0.5, 0.125])
    arguments = {kind: (p if kind == "probs" else np.log(p / (1 - p))).astype(dtype)}
    arguments["weights"] = weights
    score = close(np.average((p - y) ** 2, weights=weights))
    uncertainty = close(np.average((y - np.average(y, weights=weights)) ** 2, weights=weights))
    assert pr.brier_score(y, **arguments) == score
    parts = pr.decompose(y, **arguments)
    assert (parts.score, parts.uncertainty) == (score, uncertainty)
    resampled = pr.estimate("uncertainty", y, **arguments, resamples=50)
    assert resampled.value == uncertainty
    assert resampled.low < resampled.value
    reports = [pr.evaluate(y, **arguments)]
    for exact in True, False:
        accumulator = pr.Accumulator(exact=exact)
        for rows in slice(1), slice(1, None):
            accumulator.update(
                y[rows], **{k: v if v is None else v[rows] for k, v in arguments.items()}
            )
        reports.append(accumulator.result())
    for report in reports:
        assert report["brier_score"].value == score
        for name in "miscalibration", "discrimination", "uncertainty":
            assert report[name].value == close(getattr(parts, name))
