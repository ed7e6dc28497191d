"""Gaussian negative log likelihood, CRPS and squared error."""

import numpy as np
import pytest

import poprisk as pr
from support import reference as ref
from support.losses import REAL, SPREADS
from support.tolerance import assert_close

pytestmark = pytest.mark.usefixtures("isa")
with_spread = pytest.mark.parametrize("loss", [x for x in REAL if x.kind in SPREADS], ids=str)


def spread_of(kind, var):
    return {kind: {"var": var, "std": np.sqrt(var), "log_var": np.log(var)}[kind]}


def test_tiny_variance_is_not_floored():
    assert_close(pr.gaussian_nll([3.0], mean=[3.0], var=1e-8), -8.29140183877151)


@with_spread
def test_the_spread_broadcasts(rng, dtype, loss):
    data = loss.sample(rng, (19, 7), dtype)
    full = data[loss.kind]
    for spread in (1.5, full[0], full[:1], full[:, :1]):
        loss.check(data | {loss.kind: spread}, dtype)


@pytest.mark.parametrize("loss", REAL, ids=str)
@pytest.mark.parametrize("name", ["y", "mean"])
def test_scalar_truth_or_mean(rng, loss, name):
    loss.check(loss.sample(rng, 37) | {name: 0.5}, np.float64)


@with_spread
def test_wide_range_of_scales(rng, dtype, loss):
    var = np.geomspace(1e-25, 1e25, 501)
    z = rng.choice([-1, 1], 501) * rng.permutation(np.geomspace(1e-4, 1e3, 501))
    data = {"y": z * np.sqrt(var), "mean": np.zeros(501), **spread_of(loss.kind, var)}
    loss.check({name: x.astype(dtype) for name, x in data.items()}, dtype)


@pytest.mark.parametrize("loss", REAL, ids=str)
def test_float64_truth_is_not_rounded_to_float32_means(rng, loss):
    data = loss.sample(rng, 37, np.float32)
    data["mean"] += 10_000
    data["y"] = data["mean"] + rng.normal(0, 0.01, 37)
    loss.check(data, np.float32)


@pytest.mark.parametrize("kind", SPREADS)
def test_min_var(dtype, kind):
    var = np.array([0.01, 0.2, 0.3, 4], dtype)
    y, mean = np.array([[1, 2, 3, 4], [0, 2.5, 1, 4]], dtype)
    given = {"mean": mean, **spread_of(kind, var), "min_var": 0.25, "reduction": "none"}
    floored = {"mean": mean, **spread_of(kind, np.maximum(var, 0.25))}
    nll, nll_size = ref.gaussian_nll(y, **floored)
    d_mean, d_spread, size = ref.gaussian_nll_grad(y, **floored)
    assert_close(pr.gaussian_nll(y, **given), nll, dtype, size=nll_size)
    assert_close(pr.crps(y, **given), ref.crps(y, **floored), dtype)
    actual = pr.gaussian_nll_grad(y, **given)
    assert_close(actual[0], nll, dtype, size=nll_size)
    assert_close(actual[1], d_mean, dtype)
    assert_close(actual[2], d_spread * (var > 0.25), dtype, size=size * (var > 0.25))


@pytest.mark.parametrize("kind", SPREADS)
def test_gradient_of_a_shared_spread_is_summed(rng, dtype, kind):
    y, mean = rng.normal(size=(2, 19, 7)).astype(dtype)
    full = rng.uniform(0.5, 2, (19, 7)).astype(dtype)
    for spread, axes in [(1.5, (0, 1)), (full[0], 0), (full[:1], 0), (full[:, :1], 1)]:
        _, _, actual = pr.gaussian_nll_grad(y, mean=mean, **{kind: spread})
        _, *parts = ref.gaussian_nll_grad(y, mean=mean, **{kind: spread})
        expected, size = (x.sum(axes).reshape(np.shape(spread)) / y.size for x in parts)
        assert_close(actual, expected, dtype, size=size)
        assert isinstance(actual, float) == np.isscalar(spread)
