"""Binary cross entropy and the Brier score at the ends of their range."""

import math

import numpy as np
import pytest

import poprisk as pr
from support import reference as ref
from support.losses import BINARY
from support.tolerance import assert_close

pytestmark = pytest.mark.usefixtures("isa")
log_losses = pytest.mark.parametrize("log_loss", [pr.binary_cross_entropy, pr.cross_entropy])
INF = np.inf


@pytest.mark.parametrize("loss", [x for x in BINARY if x.truth != "soft"], ids=str)
def test_the_whole_range_keeps_its_digits(dtype, loss):
    info = np.finfo(dtype)
    if loss.kind == "logits":
        x = np.linspace(-1.2, 1.2, 601) * np.log(info.smallest_subnormal)
    else:
        small = np.geomspace(float(info.smallest_subnormal), 0.5, 300)
        x = np.r_[0, small, 1 - np.geomspace(float(info.epsneg), 0.5, 100), 1]
    for y in (0, 1):
        data = {"y": np.full(len(x), y), loss.kind: x.astype(dtype)}
        loss.check(data, dtype, reductions=["none"])


@log_losses
def test_extreme_logits(dtype, log_loss):
    logits = np.array([-INF, INF, INF, -800], dtype)
    assert_close(log_loss([0, 1, 0, 1], logits=logits, reduction="none"), [0, 0, INF, 800], dtype)
    assert log_loss([0, 1, 0, 1], logits=logits) == INF
    assert log_loss([0.5], logits=logits[:1]) == INF


def test_brier_score_of_extreme_logits(dtype):
    logits = np.array([-INF, INF, INF, -800], dtype)
    assert_close(pr.brier_score([0, 1, 0, 1], logits=logits, reduction="none"), [0, 0, 1, 1], dtype)


@log_losses
def test_sure_forecasts(log_loss):
    assert_close(log_loss([1, 0, 1], probs=np.float32([1, 0, 0.5])), math.log(2) / 3, np.float32)
    assert log_loss([0], probs=[1]) == INF


@log_losses
def test_subnormal_probability(log_loss):
    assert_close(log_loss([1], probs=[1e-310]), 713.8013788281542)


@log_losses
def test_clip(dtype, log_loss):
    probs = np.array([0, 1, 1, 0.5], dtype)
    actual = log_loss([1, 0, 1, 1], probs=probs, clip=0.125, reduction="none")
    assert_close(actual, -np.log([0.125, 0.125, 0.875, 0.5]), dtype)


@log_losses
def test_clip_finer_than_float32(log_loss):
    # 1 - 1e-10 rounds to 1 in float32, which would leave the loss infinite.
    actual = log_loss([1, 0], probs=np.float32([0, 1]), clip=1e-10, reduction="none")
    assert_close(actual, [-math.log(1e-10)] * 2, np.float32)


@log_losses
def test_column_against_vector(log_loss):
    assert_close(log_loss([1, 0], logits=[[2], [-2]]), 0.1269280110429725)
    assert_close(log_loss([[1], [0]], logits=[2, -2]), 0.1269280110429725)


@log_losses
def test_one_class_in_the_batch(log_loss):
    assert_close(log_loss([1, 1], probs=[0.75, 0.75]), 0.28768207245178093)
    assert_close(pr.brier_score([1, 1], probs=[0.75, 0.75]), 1 / 16)


def test_tiny_gradients_keep_their_digits(dtype):
    logits = (np.linspace(-1.2, 1.2, 601) * np.log(np.finfo(dtype).tiny)).astype(dtype)
    logits[[0, -1]] = INF, -INF
    for y, expected in [(0, ref.sigmoid(logits)), (1, -ref.sigmoid(-logits))]:
        _, gradient = pr.binary_cross_entropy_grad(np.full(601, y), logits=logits, reduction="sum")
        assert_close(gradient, expected, dtype)
