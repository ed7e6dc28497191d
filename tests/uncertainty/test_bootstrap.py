"""The native bootstrap against the same resamples built by hand."""

import io
import signal
import sys

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import poprisk as pr
from poprisk import _core, _progress
from poprisk._uncertainty.metrics import METRICS

approx = pytest.approx


def counts_of(units, blocks, seed=0):
    return _core.resampled_counts((seed, 0, blocks), units).reshape(-1, units)


def test_counts_are_independent_and_poisson():
    counts = counts_of(4000, 16)
    observed = np.bincount(counts.clip(max=6).ravel())
    chances = np.r_[stats.poisson.pmf(range(6), 1), stats.poisson.sf(5, 1)]
    assert stats.chisquare(observed, chances * counts.size).pvalue > 1e-3
    # Between resamples, between rows and between seeds, correlations are those of chance.
    for table in (counts, counts.T[:600], np.r_[counts[:200], counts_of(4000, 8, seed=1)]):
        scores = np.corrcoef(table)[np.triu_indices(len(table), 1)] * table.shape[1] ** 0.5
        assert scores.std() == approx(1, abs=0.01)
        assert abs(scores).max() < 5.5
    totals = counts_of(4000, 200).sum(1)
    assert totals.var() == approx(4000, rel=4 * (2 / len(totals)) ** 0.5)


def test_every_instruction_set_draws_the_same(isa):
    found = counts_of(300, 2, seed=5)
    _core.use_isa(pr.runtime_info().available_isas[0])
    assert np.array_equal(found, counts_of(300, 2, seed=5))


REFERENCES = [
    ("roc_auc", {}, metrics.roc_auc_score),
    (
        "roc_auc",
        {"max_fpr": 0.23, "standardized": True},
        lambda y, p, **k: metrics.roc_auc_score(y, p, max_fpr=0.23, **k),
    ),
    ("average_precision", {}, metrics.average_precision_score),
    ("cross_entropy", {}, metrics.log_loss),
    ("f1", {"threshold": 0.3}, lambda y, p, **k: metrics.f1_score(y, p >= 0.3, **k)),
    ("ks", {}, lambda y, p, **k: np.subtract(*metrics.roc_curve(y, p, **k)[1::-1]).max()),
]


@pytest.mark.parametrize("plain", [True, False])
@pytest.mark.parametrize(("name", "options", "reference"), REFERENCES)
def test_resamples_equal_reweighted_references(data, isa, name, options, reference, plain):
    more = {} if plain else {"weights": data.weights, "clusters": data.clusters}
    found = pr.estimate(
        name, data.y, probs=data.probs, method="bootstrap", resamples=39, **options, **more
    )
    weights = counts_of(600, 2) if plain else counts_of(120, 2)[:, data.clusters] * data.weights
    values = [reference(data.y, data.probs, sample_weight=w.astype(float)) for w in weights[:39]]
    expected = min(values), max(values), np.std(values, ddof=1)
    assert (found.low, found.high, found.stderr) == approx(expected, rel=1e-9)


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "brier_score"])
def test_threads_change_no_bit(rng, set_threads, name):
    y, probs = rng.random(50_000) < 0.3, rng.random(50_000)
    results = []
    for threads in (1, 2, 5):
        set_threads(threads)
        results.append(
            [
                pr.estimate(name, y, probs=probs, method=method, resamples=200, seed=3).to_dict()
                for method in ("bootstrap", "analytic")
            ]
        )
    assert results[0] == results[1] == results[2]
    other = pr.estimate(name, y, probs=probs, method="bootstrap", resamples=200, seed=4)
    assert other.low != results[0][0]["low"]


@pytest.mark.parametrize(
    ("problem", "name"),
    [
        (problem, name)
        for problem, table in METRICS.items()
        for name, metric in table.items()
        if name
        not in (
            "calibration_error",
            "smooth_calibration_error",
            "debiased_calibration_error",
            "miscalibration",
        )
    ],
)
def test_both_methods_agree_on_every_metric(rng, problem, name):
    width = {"binary": 2, "multiclass": 6, "regression": 1}[problem]
    logits = rng.normal(size=(2000, width))
    y, given = (logits + rng.gumbel(size=logits.shape)).argmax(1), {"logits": logits}
    if problem == "regression":
        y, given = rng.normal(logits[:, 0]), {"mean": logits[:, 0], "std": rng.uniform(1, 2, 2000)}
    given |= {"weights": rng.uniform(1, 3, 2000), "clusters": np.arange(2000) // 4}
    options = METRICS[problem][name].options
    extras = {"beta": 2, "average": "macro"}
    given |= {key: value for key, value in extras.items() if key in options}
    if name == "risk":
        given["costs"] = pr.Costs.from_matrix(1 - np.eye(width))
    found = pr.estimate(name, y, **given, resamples=60)
    assert found.low < found.value < found.high
    if found.method == "analytic":
        resampled = pr.estimate(name, y, **given, method="bootstrap", resamples=400)
        assert resampled.value == approx(found.value, rel=1e-12)
        # Four standard errors of a standard deviation from 400 draws.
        assert resampled.stderr == approx(found.stderr, rel=4 / 800**0.5)


def test_multiclass_rates_equal_scikit_learn(rng):
    y, predicted = rng.choice(["a", "b", "c"], (2, 300))
    options = {"predicted": predicted, "average": "weighted", "resamples": 39}
    found = pr.estimate("f1", y, **options)
    expected = pr.estimate(metrics.f1_score, y, **options)
    assert (found.value, found.low, found.high) == approx(
        (expected.value, expected.low, expected.high)
    )


def test_a_function_of_ones_own_sees_the_same_resamples(data):
    options = {"weights": data.weights, "clusters": data.clusters, "resamples": 50}
    native = pr.estimate("roc_auc", data.y, data.probs, method="bootstrap", **options)
    for function in (
        metrics.roc_auc_score,
        lambda y, s, weights: pr.roc_auc(y, s, weights=weights),
    ):
        own = pr.estimate(function, data.y, data.probs, **options)
        assert (own.value, own.low, own.high) == approx((native.value, native.low, native.high))


def test_undefined_resamples_are_named():
    found = pr.estimate("roc_auc", [1, 1] + [0] * 20, np.arange(22) * 7 % 22, method="bootstrap")
    assert "undefined in" in found.note


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("name", "public", "tolerance"),
    [
        ("calibration_error", pr.calibration_error, 0.1),
        ("miscalibration", lambda y, **k: pr.decompose(y, **k).miscalibration, 0.35),
    ],
)
def test_noise_is_what_calibrated_forecasts_show(rng, name, public, tolerance, weighted):
    given = {
        "probs": rng.beta(1, 2, 2000),
        "weights": rng.uniform(1, 4, 2000) if weighted else None,
    }
    outcomes = rng.random((300, 2000)) < given["probs"]
    expected = np.mean([public(y, **given) for y in outcomes])
    found = pr.estimate(name, outcomes[0], **given)
    assert found.value == approx(public(outcomes[0], **given))
    assert found.method == "noise"
    assert np.isnan(found.low)
    assert found.noise == approx(expected, rel=tolerance)
    simulated = pr.estimate(name, outcomes[0], **given, method="bootstrap", resamples=300)
    assert simulated.noise == approx(expected, rel=0.1)


def test_ctrl_c_stops_a_long_bootstrap_after_one_short_native_call(rng, monkeypatch):
    y, scores = rng.random(200_000) < 0.3, rng.random(200_000)
    kernel, counts_drawn = _core.resampled_area, []

    def interrupted(blocks, *arguments):
        counts_drawn.append(blocks[2] * _core.RESAMPLE_BLOCK * len(y))
        signal.raise_signal(signal.SIGINT)
        return kernel(blocks, *arguments)

    monkeypatch.setattr(_core, "resampled_area", interrupted)
    # A shell ignores SIGINT in the jobs that it puts in the background.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            pr.estimate("roc_auc", y, scores, method="bootstrap", resamples=10**6)
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(counts_drawn) == 1
    assert counts_drawn[0] / pr.runtime_info().threads <= 2**25


@pytest.mark.parametrize(
    ("terminal", "wait", "shown"), [(1, 0, True), (0, 0, False), (1, 60, False)]
)
def test_a_bar_shows_only_for_long_work_on_a_terminal(data, monkeypatch, terminal, wait, shown):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(_progress, "QUIET_SECONDS", wait)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    pr.estimate("ks", data.y, data.probs, resamples=50)
    assert ("resamples" in stream.getvalue()) == shown
