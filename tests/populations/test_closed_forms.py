"""Populations against formulas, to 1e-8."""

import math
from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, special, stats

import poprisk as pr

RATES = pytest.mark.parametrize("rate", [0.5, 0.2, 1e-6])
OFFSETS = pytest.mark.parametrize("offset", [0, 1e6])
PHI = special.ndtr


def check(found, expected):
    assert type(found) is float
    assert found == pytest.approx(expected, rel=1e-8, abs=0)


def quad(function, *edges):
    pieces = pairwise(edges)
    return sum(integrate.quad(function, a, b, epsabs=0, epsrel=1e-12)[0] for a, b in pieces)


@RATES
@OFFSETS
@pytest.mark.parametrize("gap", [1.0, 4.0])
def test_normals_of_equal_variance(rate, offset, gap):
    pop = pr.MixturePopulation([stats.norm(offset), stats.norm(offset + gap)], rate)
    prior = special.logit(rate)
    cut = gap / 2 - prior / gap
    best = (1 - rate) * PHI(-cut) + rate * PHI(cut - gap)
    check(pop.bayes_risk("zero_one"), best)
    check(pop.risk(pop.bayes_predictor("zero_one"), "zero_one"), best)

    def naive(x):
        return x >= offset + 0.75

    risk = (1 - rate) * PHI(-0.75) + rate * PHI(0.75 - gap)
    check(pop.risk(naive, "zero_one"), risk)
    check(pop.excess_risk(naive, "zero_one"), risk - best)
    check(pop.risk(naive, "squared_error"), risk)
    check(pop.risk(naive, lambda y, predicted: y != predicted), risk)
    check(pop.confusion(naive).tpr, PHI(gap - 0.75))
    check(pop.confusion(naive).fpr, PHI(-0.75))

    def mean_of(loss):
        def term(x):
            z = prior + gap * (x - gap / 2)
            return (1 - rate) * math.exp(-x * x / 2) * loss(z) + rate * math.exp(
                -((x - gap) ** 2) / 2
            ) * loss(-z)

        return quad(term, -15, 0, gap, 8, 20) / math.sqrt(2 * math.pi)

    entropy = mean_of(lambda z: np.logaddexp(0, z))
    check(pop.bayes_risk("cross_entropy"), entropy)
    check(pop.risk(pop.posterior, "cross_entropy"), entropy)
    check(pop.bayes_risk("brier_score"), mean_of(lambda z: special.expit(z) ** 2))

    def precision_by_recall(t):
        tp = rate * PHI(gap - t)
        return tp / (tp + (1 - rate) * PHI(-t)) * math.exp(-((t - gap) ** 2) / 2)

    sweep = pop.sweep()
    check(sweep.auc(), PHI(gap / math.sqrt(2)))
    average_precision = quad(precision_by_recall, -10, gap, 16) / math.sqrt(2 * math.pi)
    assert sweep.average_precision() == pytest.approx(average_precision, abs=1e-8)


@RATES
@OFFSETS
def test_normals_of_unequal_variance(rate, offset):
    pop = pr.MixturePopulation([stats.norm(offset), stats.norm(offset + 1, 2)], rate)
    low, high = np.sort(np.roots([3 / 8, 1 / 4, special.logit(rate) - math.log(2) - 1 / 8]))
    missed = PHI((high - 1) / 2) - PHI((low - 1) / 2)
    check(pop.bayes_risk("zero_one"), (1 - rate) * (PHI(low) + PHI(-high)) + rate * missed)

    # The likelihood ratio grows with the distance from -1/3, on both sides.
    def beaten(x):
        reach = abs(x + 1 / 3)
        return (PHI(reach - 1 / 3) - PHI(-reach - 1 / 3)) * math.exp(-((x - 1) ** 2) / 8)

    check(pop.sweep().auc(), quad(beaten, -30, -1 / 3, 30) / math.sqrt(8 * math.pi))
    check(pop.sweep(lambda x: x).auc(), PHI(1 / math.sqrt(5)))


@RATES
@OFFSETS
def test_exponentials(rate, offset):
    pop = pr.MixturePopulation([stats.expon(offset, 1), stats.expon(offset, 3)], rate)
    cut = 1.5 * (math.log(3) - special.logit(rate))
    check(pop.bayes_risk("zero_one"), (1 - rate) * math.exp(-cut) - rate * math.expm1(-cut / 3))
    check(pop.sweep().auc(), 0.75)
    check(pop.likelihood_ratio(offset + 3), math.exp(2) / 3)
    costs = pr.Costs(fp=1, fn=5)
    expected = (1 - rate) * math.exp(-2) - 5 * rate * math.expm1(-2 / 3)
    check(pop.risk(lambda x: x > offset + 2, costs), expected)


@RATES
@pytest.mark.parametrize("means", [(2, 5), (1e6, 1e6 + 2000)])
def test_poissons(rate, means):
    low, high = means
    pop = pr.MixturePopulation([stats.poisson(low), stats.poisson(high)], rate)
    cut = math.ceil((high - low - special.logit(rate)) / math.log(high / low))
    # SciPy's Poisson tail is itself too rough at a mean of 1e6.
    mpmath = pytest.importorskip("mpmath")
    below = [mpmath.gammainc(cut, mean, mpmath.inf, regularized=True) for mean in means]
    check(pop.bayes_risk("zero_one"), float((1 - rate) * (1 - below[0]) + rate * below[1]))
    difference = stats.skellam(high, low)
    check(pop.sweep().auc(), difference.sf(0) + difference.pmf(0) / 2)


def test_posteriors_far_out_in_the_tails():
    pop = pr.MixturePopulation([stats.norm(0), stats.norm(1)], 0.5)
    assert pop.posterior(-200.0) == pytest.approx(math.exp(-200.5), rel=1e-10, abs=0)
    assert pop.likelihood_ratio(5000.0, log=True) == pytest.approx(4999.5)
    assert pop.posterior([5000.0])[0] == 1


@pytest.mark.parametrize(
    ("negative", "positive", "risk"),
    [
        (stats.uniform(0, 2), stats.uniform(1, 2), 0.25),
        (stats.uniform(0, 1), stats.uniform(5, 1), 0),
        (stats.cauchy(0), stats.cauchy(2), 0.25),
        (stats.beta(0.5, 1), stats.beta(1, 0.5), 1 - math.sqrt(0.5)),
        (stats.lognorm(3), stats.lognorm(3, scale=math.exp(6)), PHI(-1)),
        (stats.bernoulli(0.1), stats.bernoulli(0.7), 0.2),
        (stats.rv_discrete(values=([0.5, 9], [0.9, 0.1])), stats.randint(9, 11), 0.05),
        (stats.multinomial(1, [0.6, 0.3, 0.1]), stats.multinomial(1, [0.2, 0.3, 0.5]), 0.3),
        ([stats.bernoulli(0.5), stats.bernoulli(0.1)], [stats.bernoulli(0.5)] * 2, 0.3),
    ],
)
def test_awkward_distributions(negative, positive, risk):
    pop = pr.MixturePopulation([negative, positive], 0.5)
    check(pop.bayes_risk("zero_one"), risk)
    check(pop.risk(pop.bayes_predictor("zero_one"), "squared_error"), risk)
    assert pop.calibration_error(pop.posterior) < 1e-7


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="needs SciPy's newer distributions")
def test_newer_scipy_distributions():
    pop = pr.MixturePopulation([stats.Normal(mu=0, sigma=1), stats.Normal(mu=2, sigma=1)], 0.5)
    check(pop.bayes_risk("zero_one"), PHI(-1))
    counts = pr.MixturePopulation([stats.Binomial(n=1, p=0.1), stats.Binomial(n=1, p=0.7)], 0.5)
    check(counts.bayes_risk("zero_one"), 0.2)
    assert set(counts.sample(50)[0]) == {0, 1}


def test_a_narrow_class_inside_a_wide_one():
    pop = pr.MixturePopulation([stats.norm(), stats.norm(0.3, 1e-5)], 0.5)

    def harmonic(x):
        wide, narrow = stats.norm.pdf(x), stats.norm.pdf(x, 0.3, 1e-5)
        return wide * narrow / (wide + narrow) / 2

    check(pop.bayes_risk("brier_score"), quad(harmonic, 0.3 - 2e-4, 0.3, 0.3 + 2e-4))


def test_a_predictor_with_many_jumps(rng):
    pop = pr.MixturePopulation([stats.norm(0), stats.norm(1)], 0.3)
    edges = np.sort(rng.normal(size=200))
    leaves = rng.uniform(0.05, 0.95, 201)
    negatives, positives = (
        share * np.diff(PHI(edges - mean), prepend=0, append=1)
        for mean, share in ((0, 0.7), (1, 0.3))
    )

    def tree(x):
        return leaves[np.searchsorted(edges, x)]

    expected = -negatives @ np.log1p(-leaves) - positives @ np.log(leaves)
    check(pop.risk(tree, "cross_entropy"), expected)
    wrong = np.where(leaves > 0.5, negatives, positives).sum()
    check(pop.risk(lambda x: tree(x) > 0.5, "zero_one"), wrong)
    check(pop.calibration_error(tree), np.abs(positives - leaves * (positives + negatives)).sum())
    ordered = leaves[:, None] > leaves
    check(pop.sweep(tree).auc(), positives @ (ordered + np.eye(201) / 2) @ negatives / 0.21)


@pytest.mark.parametrize("start", np.linspace(0.01, 0.05, 5))
def test_a_narrow_leaf_is_found(start):
    pop = pr.RegressionPopulation(stats.norm(), mean=0, std=1)
    excess = pop.excess_risk(lambda x: 3.0 * ((x > start) & (x < start + 3e-4)), "squared_error")
    check(excess, 9 * (PHI(start + 3e-4) - PHI(start)))


def test_calibration_pools_distant_x_with_one_forecast():
    pop = pr.MixturePopulation([stats.norm(-1), stats.norm(1)], 0.5)

    def even(x):  # x and -x share a forecast, and their posteriors average to 1/2
        return 0.5 + 0.4 * np.exp(-(x**2))

    check(pop.calibration_error(even), 0.4 * math.exp(-1 / 3) / math.sqrt(3))
    assert pop.calibration_error(even, groups=lambda x: x > 0) > 0.3
    assert pop.calibration_error(lambda x: 0.5) < 1e-15


def test_sweep_counts_exactly_at_any_threshold():
    pop = pr.MixturePopulation([stats.norm(0), stats.norm(1)], 0.1)
    check(pop.sweep(lambda x: x).at(0.123).fpr, PHI(-0.123))
    sweep = pop.sweep(np.abs, thresholds=[2.0, 0.5])
    np.testing.assert_allclose(sweep.fpr, 2 * PHI([-2, -0.5]), rtol=1e-8)
    costs = pr.Costs(fp=1, fn=4)
    check(pop.sweep().best(costs).risk(costs), pop.bayes_risk(costs))


def test_where_and_with_base_rates():
    pop = pr.MixturePopulation([stats.norm(0), stats.norm(2)], 0.5).where(lambda x: x > 0.5)
    kept = np.array([PHI(-0.5), PHI(1.5)])
    np.testing.assert_allclose(pop.base_rates, kept / kept.sum(), rtol=1e-10)
    check(pop.bayes_risk("zero_one"), (2 * PHI(-1) - PHI(-1.5)) / kept.sum())
    check(pop.risk(lambda x: np.sqrt(x - 0.5) * 0, "squared_error"), kept[1] / kept.sum())
    check(pop.likelihood_ratio(1.0), kept[0] / kept[1])
    shifted = pop.with_base_rates(0.01)
    np.testing.assert_allclose(shifted.base_rates, [0.99, 0.01], rtol=1e-10)
    check(shifted.sweep().auc(), pop.sweep().auc())
    assert shifted.sample(100)[0].min() > 0.5


@OFFSETS
def test_gaussian_noise(offset):
    pop = pr.RegressionPopulation(
        stats.uniform(0, 1), mean=lambda x: offset + 2 * x, std=lambda x: 1 + x
    )
    check(pop.bayes_risk("squared_error"), 7 / 3)
    check(pop.risk(lambda x: offset + 1, "half_squared_error"), (7 / 3 + 1 / 3) / 2)
    check(pop.bayes_risk("gaussian_nll"), math.log(2 * math.pi * math.e) / 2 + math.log(4 / math.e))
    check(pop.risk(lambda x: (offset + 1, 1), "gaussian_nll"), math.log(2 * math.pi) / 2 + 4 / 3)
    check(pop.calibration_error(lambda x: offset + 1, groups=lambda x: x > 0.5), 0.5)


def test_callable_losses_on_gaussian_noise():
    pop = pr.RegressionPopulation(stats.poisson(2), mean=lambda x: x, std=2)

    def pinball(y, predicted):
        return np.maximum(0.9 * (y - predicted), 0.1 * (predicted - y))

    check(pop.risk(lambda x: x, lambda y, p: np.abs(y - p)), 2 * math.sqrt(2 / math.pi))
    check(pop.risk(lambda x: x + 1, lambda y, p: y > p), PHI(-0.5))
    check(pop.bayes_risk(pinball), 2 * stats.norm.pdf(special.ndtri(0.9)))
    assert pop.bayes_predictor(pinball)(3) == pytest.approx(3 + 2 * special.ndtri(0.9), abs=1e-4)


def test_a_divergent_integral_says_so():
    pop = pr.RegressionPopulation(stats.t(1), mean=lambda x: x, std=1)
    with pytest.warns(RuntimeWarning, match="does not settle"):
        assert isinstance(pop.risk(lambda x: 0, "squared_error"), pr.Approximate)


def test_a_sure_wrong_forecast_costs_infinity_unless_given_as_logits():
    pop = pr.MixturePopulation([stats.norm(0), stats.norm(1)], 0.5)
    assert pop.risk(lambda x: special.expit(30 * x), "cross_entropy") == math.inf
    assert 1 < pop.risk(lambda x: 30 * x, "cross_entropy", output="logits") < 10
    assert pop.excess_risk(lambda x: x > 0, "cross_entropy") == math.inf


def test_more_dimensions_are_simulated_with_an_honest_error():
    cov = [[1, 0.5, 0], [0.5, 2, 0], [0, 0, 1]]
    shift = np.array([1, 0.5, 1])
    parts = [stats.multivariate_normal(mean, cov) for mean in (0 * shift, shift)]
    gap = math.sqrt(shift @ np.linalg.solve(cov, shift))
    scores = []
    for seed in range(12):
        pop = pr.MixturePopulation(parts, 0.5, points=2**12, seed=seed)
        risk, auc = pop.bayes_risk("zero_one"), pop.sweep().auc()
        counts = pop.confusion(pop.bayes_predictor("zero_one"))
        assert "±" in repr(risk)
        assert "error" in repr(counts)
        assert abs(counts.fp - PHI(-gap / 2) / 2) < 5 * counts.error
        scores.append([(risk - PHI(-gap / 2)) / risk.error, (auc - PHI(gap / 2**0.5)) / auc.error])
    sizes = np.sqrt(np.mean(np.square(scores), 0))
    assert ((sizes > 0.4) & (sizes < 2)).all()


@pytest.mark.parametrize(
    "parts",
    [
        [stats.multivariate_t([0, 0], df=4), stats.multivariate_t([1, 1], df=4)],
        [stats.dirichlet([1, 2, 3]), stats.dirichlet([3, 2, 0.5])],
        [stats.multinomial(300, [0.2] * 5), stats.multinomial(300, [0.25, 0.15, 0.2, 0.2, 0.2])],
        [[stats.norm(), stats.poisson(1)], [stats.norm(1), stats.poisson(2)]],
    ],
)
def test_simulation_agrees_with_scipys_own_draws(parts):
    pop = pr.MixturePopulation(parts, 0.5, points=2**12)
    best = pop.bayes_predictor("zero_one")

    def draws(part):
        if isinstance(part, list):
            return np.stack([one.rvs(20_000, random_state=i) for i, one in enumerate(part)], 1)
        return part.rvs(20_000, random_state=0)

    observed = np.mean([best(draws(part)) != label for label, part in enumerate(parts)])
    assert pop.bayes_risk("zero_one") == pytest.approx(observed, abs=0.008)
    assert pop.calibration_error(pop.posterior) < 1e-12


@pytest.mark.parametrize("reach", [0.05, 1e-4])
def test_a_loss_that_dips_only_near_the_prediction(reach):
    pop = pr.RegressionPopulation(stats.bernoulli(0.5), mean=0, std=1)
    missed = 1 - PHI(0.66 + reach) + PHI(0.66 - reach)
    check(pop.risk(lambda x: 0.66, lambda y, p: abs(y - p) > reach), missed)
    ends = 0.66 - reach, 0.66 + reach
    check(pop.risk(lambda x: ends, lambda y, p: (y < p[0]) | (y > p[1])), missed)
