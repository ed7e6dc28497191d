"""Bad input raises, naming the argument and the first bad row."""

import re

import numpy as np
import pytest

import poprisk as pr
from support import arrays
from support.arrays import random_logits
from support.losses import BINARY, DIFFERENTIABLE, LOSSES, MULTICLASS, REAL, convert

every_loss = pytest.mark.parametrize("loss", LOSSES, ids=str)
counting = pytest.mark.parametrize(
    "metric", [pr.roc_auc, pr.average_precision, pr.sweep, pr.confusion, pr.accuracy]
)
from_logits = pytest.mark.parametrize(
    "metric", [pr.cross_entropy, pr.cross_entropy_grad, pr.brier_score, pr.accuracy]
)


def raises(argument="", row=None):
    pattern = rf"(?s)(?=.*\b{argument}\b)" if argument else "(?s)"
    if row is not None:
        pattern += rf"(?=.*{re.escape(f'row {row}')}(?!\d))"
    return pytest.raises((ValueError, TypeError), match=pattern)


def spoiled(x, at, value):
    x = x.astype(np.result_type(x, value))
    x[at] = value
    return x


@every_loss
def test_nan_in_any_argument(isa, rng, dtype, loss):
    data = loss.sample(rng, 37, dtype)
    for name, x in data.items():
        for row in (0, 17, 36):
            bad = data | {name: spoiled(x, ([row, 36], -1)[: x.ndim], np.nan)}
            argument = "target" if (name, loss.function) == ("y", "kl_divergence") else name
            for grad in {False, loss in DIFFERENTIABLE}:
                with raises(argument, row):
                    loss(bad, grad=grad)


@from_logits
def test_nan_at_each_position_of_a_row(isa, rng, dtype, metric):
    for classes in (5, 83, 2067):
        logits = random_logits(rng, (2, classes), dtype)
        for position in range(max(0, classes - 83), classes):
            with raises("logits", 1):
                metric([0, 0], logits=spoiled(logits, (1, position), np.nan))


@from_logits
def test_nan_in_a_streamed_row(metric):
    logits = np.zeros((1, arrays.STREAMED_CLASSES), np.float32)
    for position in (1, 2**17, -1):
        with raises("logits", 0):
            metric([0], logits=spoiled(logits, (0, position), np.nan))


@pytest.mark.parametrize("loss", [x for x in MULTICLASS if x.kind == "logits"], ids=str)
def test_all_classes_masked_or_one_infinite(isa, rng, dtype, loss):
    for classes in (3, 70):
        data = loss.sample(rng, 5, dtype, classes)
        for at, value in [(2, -np.inf), ((2, 1), np.inf)]:
            with raises("logits", 2):
                loss(data | {"logits": spoiled(data["logits"], at, value)})


@from_logits
@pytest.mark.parametrize("label", [3, -1, 2**32, -(2**63), 1.5])
def test_label_out_of_range(isa, metric, label):
    with raises("y", 1):
        metric([0, label, 2], logits=np.zeros((3, 3)))


@pytest.mark.parametrize("loss", [x for x in BINARY if x.kind == "probs"], ids=str)
def test_probability_out_of_range(isa, rng, dtype, loss):
    data = loss.sample(rng, 37, dtype)
    for value in (-0.01, 1.01, np.inf):
        with raises("probs", 33):
            loss(data | {"probs": spoiled(data["probs"], 33, value)})


@pytest.mark.parametrize("loss", MULTICLASS, ids=str)
def test_rows_must_be_distributions(isa, rng, dtype, loss):
    for classes in (3, 70):
        data = loss.sample(rng, 5, dtype, classes)
        negative = np.r_[0.6, 0.6, -0.2, np.zeros(classes - 3)].astype(dtype)
        for name in {"probs", "y" if loss.truth == "soft" else None} & data.keys():
            x = data[name]
            for row in (x[3] * 0.99, x[3] * 1.01, negative):
                with raises(row=3):
                    loss(data | {name: spoiled(x, 3, row)})
            assert np.isfinite(loss(data | {name: x * 0.9999}))


def test_two_columns_must_sum_to_one():
    for metric in (pr.cross_entropy, pr.brier_score):
        with raises("probs", 1):
            metric([0, 1], probs=[[0.5, 0.5], [0.5, 0.25]])


@pytest.mark.parametrize("loss", [x for x in REAL if x.kind in ("var", "std")], ids=str)
@pytest.mark.parametrize("value", [0.0, -1.0])
def test_spread_must_be_positive(isa, rng, loss, value):
    data = loss.sample(rng, 37)
    with raises(loss.kind, 20):
        loss(data | {loss.kind: spoiled(data[loss.kind], 20, value)})
    with raises(loss.kind):
        loss(data | {loss.kind: value})


@every_loss
def test_bad_weights(rng, loss):
    data = loss.sample(rng, 37)
    for value in (-1.0, np.nan, np.inf):
        with raises("weights", 35):
            loss(data, weights=spoiled(np.ones(37), 35, value))
    with raises("weights"):
        loss(data, weights=np.ones(36))


@every_loss
def test_bad_shapes_and_reduction(rng, loss):
    data = loss.sample(rng, 7)
    with raises():
        loss(convert(data, lambda x: x[:0]))
    with raises("reduction"):
        loss(data, reduction="average")
    if loss.truth:
        with raises():
            loss(data | {"y": data["y"][:-1]})


@counting
def test_bad_input_to_counting(isa, rng, dtype, metric):
    y, logits = np.arange(37) % 2, random_logits(rng, 37, dtype)
    for weights in (None, np.ones(37)):
        for row in (0, 17, 36):
            with raises("logits", row):
                metric(y, logits=spoiled(logits, row, np.nan), weights=weights)
    with raises("probs", 5):
        metric(y, probs=spoiled(np.full(37, 0.5, dtype), 5, 1.5))
    with raises("y", 5):
        metric(spoiled(y, 5, np.nan), logits=logits)
    for value in (-1.0, np.nan, np.inf):
        with raises("weights", 5):
            metric(y, logits=logits, weights=spoiled(np.ones(37), 5, value))
    with raises():
        metric(y[1:], logits=logits)
    with raises():
        metric([], logits=[])


def test_the_row_is_named_by_its_batch_position():
    with raises("logits", (1, 2)):
        pr.cross_entropy(
            np.zeros((2, 4), int), logits=spoiled(np.zeros((2, 4, 3)), (1, 2, 0), np.nan)
        )


def test_the_first_bad_row_is_not_an_ignored_one():
    with raises("logits", 2):
        pr.cross_entropy(
            [-100, 0, 0], logits=[[np.nan] * 3, [0] * 3, [np.nan] * 3], ignore_index=-100
        )


def test_the_first_bad_row_of_a_threaded_call(set_threads):
    set_threads(4)
    n = arrays.THREADED_SIZE
    logits = spoiled(np.zeros(n), [123_456, n - 1], np.nan)
    for metric in (pr.binary_cross_entropy, pr.roc_auc):
        with raises("logits", 123_456):
            metric(np.arange(n) % 2, logits=logits)


def test_the_kind_of_prediction_is_never_guessed():
    y, p = [0, 1], [0.25, 0.75]
    for metric in (pr.cross_entropy, pr.binary_cross_entropy, pr.brier_score, pr.gaussian_nll):
        with pytest.raises(TypeError):
            metric(y, p)
    for metric in (pr.cross_entropy, pr.brier_score, pr.accuracy, pr.roc_auc, pr.confusion):
        for predictions in ({}, {"probs": p, "logits": p}):
            with raises("logits"):
                metric(y, **predictions)
    for spread in ({}, {"var": 1, "std": 1}):
        with raises("std"):
            pr.gaussian_nll(y, mean=p, **spread)
    with raises("threshold"):
        pr.confusion(y, scores=p)
    with raises("predicted"):
        pr.confusion(y, p)


@pytest.mark.parametrize(
    ("metric", "option", "value"),
    [
        (pr.cross_entropy, "label_smoothing", -0.1),
        (pr.cross_entropy, "label_smoothing", 1.5),
        (pr.cross_entropy, "class_weights", [1, 1]),
        (pr.cross_entropy, "class_weights", [1, -1, 1]),
        (pr.cross_entropy, "class_weights", [1, np.nan, 1]),
        (pr.cross_entropy, "clip", 0.01),
        (pr.cross_entropy, "axis", 2),
        (pr.accuracy, "top_k", 0),
        (pr.accuracy, "top_k", np.arange(2)),
        (pr.cross_entropy, "label_smoothing", np.zeros(2)),
        (pr.cross_entropy, "axis", np.arange(2)),
    ],
)
def test_bad_options(metric, option, value):
    with raises(option):
        metric([0, 1], logits=np.zeros((2, 3)), **{option: value})


@pytest.mark.parametrize("transform", [pr.softmax, pr.log_softmax, pr.logsumexp, pr.sigmoid])
def test_bad_input_to_transforms(transform):
    for temperature in (0, -1, np.nan):
        with raises("temperature"):
            transform([1.0, 2.0], temperature=temperature)
    for x in (["a", "b"], [1j, 2]):
        with raises():
            transform(x)


def test_nan_threshold():
    with raises("threshold"):
        pr.confusion([0, 1], scores=[1, 2], threshold=np.nan)


def test_messages_name_the_likely_slip():
    with raises("percentages"):
        pr.brier_score([0, 1], probs=[31.5, 70])
    with raises("pos_label is none of the labels"):
        pr.roc_auc(["Good", "Poor"], [1, 2], pos_label="poor")
    for option in ("groups", "clusters"):
        with pytest.raises(TypeError, match=f"{option} is .site.; give a value per row"):
            pr.evaluate([0, 1, 0, 1], scores=[1, 2, 3, 4], **{option: "site"})


def test_one_kind_of_predictions():
    with pytest.raises(TypeError, match=r"pass one of logits=, probs=$"):
        pr.cross_entropy([0, 1])
    with raises("pass logits= or probs=, not both"):
        pr.cross_entropy([0, 1], logits=[0, 1], probs=[0, 1])


@pytest.mark.parametrize("metric", [pr.accuracy, pr.confusion])
def test_labels_of_two_types_that_never_match(metric):
    days = np.arange(3).astype("M8[D]")
    for y, predicted in [(["a", "b", "c"], [b"a", b"b", b"c"]), (days, days.tolist())]:
        with pytest.raises(TypeError, match="use the same type in both"):
            metric(y, predicted)
    assert pr.accuracy(["a", "b"], [np.str_("c"), np.str_("d")]) == 0
