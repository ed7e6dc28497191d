"""The theory of prediction, as properties of random populations of every kind."""

import numpy as np
import pytest
from scipy import special, stats

import poprisk as pr

SEEDS = range(2)


def table(rng, classes):
    x = rng.integers(-4, 5, 400)
    y = (np.sin(x[:, None] * rng.normal(size=classes)) + rng.gumbel(size=(400, classes))).argmax(1)
    return pr.DiscretePopulation(x, y, weights=rng.exponential(size=400), target="classes")


def counts(rng, classes):
    parts = [stats.poisson(rng.uniform(1, 6)) for _ in range(classes)]
    return pr.MixturePopulation(parts, rng.dirichlet([3] * classes))


def line(rng, classes):
    families = rng.choice([stats.norm, stats.logistic, stats.laplace], classes)
    parts = [family(rng.normal(), rng.uniform(0.7, 1.5)) for family in families]
    return pr.MixturePopulation(parts, rng.dirichlet([3] * classes))


def plane(rng, classes):
    parts = [stats.multivariate_normal(rng.normal(size=2)) for _ in range(classes)]
    return pr.MixturePopulation(parts, rng.dirichlet([3] * classes), points=2**11)


def real_table(rng):
    x = rng.integers(-4, 5, 400)
    y = x**2 + rng.normal(size=400) * (5 + x)
    return pr.DiscretePopulation(x, y, weights=rng.exponential(size=400), target="real")


def noisy(rng):
    a, b = rng.normal(size=2)
    return pr.RegressionPopulation(
        stats.norm(), mean=lambda x: a * np.sin(x), std=lambda x: 1 + np.cos(b * x) / 2
    )


KINDS = [table, counts, line, plane]


@pytest.fixture(params=SEEDS)
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture(params=KINDS)
def binary(request, rng):
    return request.param(rng, 2)


@pytest.fixture(params=KINDS)
def multiclass(request, rng):
    return request.param(rng, 3)


@pytest.fixture(params=[real_table, noisy])
def real(request, rng):
    return request.param(rng)


def wave(rng):
    """A random smooth function of x, in (0.05, 0.95)."""
    speed, phase = rng.normal(size=2)
    return lambda x: 0.5 + 0.45 * np.sin(speed * np.reshape(x, (len(x), -1)).sum(1) + phase)


def mean_of(pop, function):
    """E[function(x)], by a route that no named loss takes."""
    return pop.risk(function, lambda y, value: value)


def close(value, pop=None, tolerance=1e-8):
    """Simulated points give base rates of their own, a little off the stated ones."""
    simulated = pop is not None and isinstance(pop.bayes_risk("zero_one"), pr.Approximate)
    return pytest.approx(value, abs=0.005 if simulated else tolerance)


def test_accuracy_is_the_probability_of_a_right_guess(multiclass, rng):
    score = wave(rng)

    def f(x):
        return (3 * score(x)).astype(int)

    right = mean_of(multiclass, lambda x: multiclass.posterior(x)[np.arange(len(x)), f(x)])
    assert multiclass.confusion(f).accuracy == close(right)
    assert multiclass.risk(f, "zero_one") == close(1 - right)


def test_the_likeliest_class_is_most_accurate(multiclass):
    x, _ = multiclass.sample(200)
    best = multiclass.bayes_predictor("zero_one")
    np.testing.assert_array_equal(best(x), multiclass.posterior(x).argmax(1))
    highest = mean_of(multiclass, lambda x: multiclass.posterior(x).max(1))
    assert multiclass.bayes_risk("zero_one") == close(1 - highest)


def test_no_predictor_beats_the_bayes_predictor(multiclass, rng):
    score = wave(rng)
    for loss in ("zero_one", pr.Costs.from_matrix(rng.normal(size=(3, 4)))):
        best, least = multiclass.bayes_predictor(loss), multiclass.bayes_risk(loss)
        assert multiclass.risk(best, loss) == close(least)
        rivals = [lambda x: (3 * score(x)).astype(int), lambda x: 1]
        rivals.append(lambda x, best=best: np.where(score(x) > 0.9, 0, best(x)))
        for rival in rivals:
            assert multiclass.risk(rival, loss) >= least - 1e-12
            assert multiclass.excess_risk(rival, loss) == close(
                multiclass.risk(rival, loss) - least
            )


def check_regression_function(pop, rng):
    f, r = wave(rng), pop.regression_function
    distance = mean_of(pop, lambda x: (f(x) - r(x)) ** 2)
    assert pop.risk(f, "squared_error") - pop.risk(r, "squared_error") == close(distance)
    assert pop.risk(r, "squared_error") == close(pop.bayes_risk("squared_error"))
    assert pop.risk(f, "half_squared_error") == close(pop.risk(f, lambda y, p: (y - p) ** 2 / 2))
    assert pop.calibration_error(r, groups=lambda x: (4 * f(x)).astype(int)) < 1e-8


def test_the_regression_function_is_best_and_calibrated_in_every_group(binary, rng):
    check_regression_function(binary, rng)


def test_the_same_for_a_real_y(real, rng):
    check_regression_function(real, rng)


def test_only_the_regression_function_is_calibrated_at_every_x(rng):
    pop, f = table(rng, 2), wave(rng)
    distance = mean_of(pop, lambda x: np.abs(f(x) - pop.posterior(x)))
    assert pop.calibration_error(f, groups=lambda x: x) == close(distance)
    assert distance > 0.01


def test_the_best_classifier_rounds_the_regression_function_and_is_overconfident(binary):
    x, _ = binary.sample(200)
    best = binary.bayes_predictor("zero_one")
    np.testing.assert_array_equal(best(x), binary.regression_function(x) >= 0.5)
    assert binary.calibration_error(best) == close(binary.bayes_risk("zero_one"))


def test_the_constant_base_rate_is_calibrated(binary):
    rate = binary.base_rates[1]
    assert binary.calibration_error(lambda x: rate) == close(0, binary)
    assert binary.calibration_error(lambda x: rate / 2) == close(rate / 2, binary)
    assert binary.reliability(lambda x: rate).observed == close([rate], binary)


def test_the_cost_threshold_is_the_likelihood_ratio_rule(binary, rng):
    (tn, tp), (fp, fn) = -rng.random(2), rng.uniform(0.5, 3, 2)
    costs, (negative, positive) = pr.Costs(fp=fp, fn=fn, tp=tp, tn=tn), binary.base_rates
    x, _ = binary.sample(300)
    best, p, stakes = binary.bayes_predictor(costs)(x), binary.posterior(x), (fp - tn) / (fn - tp)
    np.testing.assert_array_equal(best, p / (1 - p) >= stakes)
    np.testing.assert_array_equal(best, binary.likelihood_ratio(x) >= negative / positive * stakes)
    assert binary.bayes_risk(lambda y, a: costs.matrix[y, a]) == close(binary.bayes_risk(costs))


def test_base_rates_move_the_posterior_and_not_the_likelihood_ratio(binary):
    x, _ = binary.sample(50)
    rare, ratio = binary.with_base_rates(0.001), binary.likelihood_ratio(x)
    np.testing.assert_allclose(rare.likelihood_ratio(x), ratio, rtol=1e-10)
    np.testing.assert_allclose(rare.posterior(x), ratio / (ratio + 999), rtol=1e-10)
    assert rare.excess_risk(lambda x: binary.likelihood_ratio(x) >= 1, "zero_one") > 0.01


def test_rates_follow_from_bayes_rule(binary, rng):
    c = binary.confusion(binary.posterior, threshold=binary.base_rates[1])
    assert c.tpr + c.fnr == close(1)
    assert c.tp + c.fn == close(binary.base_rates[1], binary)
    assert c.precision == close(c.tpr * (c.tp + c.fn) / (c.tp + c.fp))
    assert c.f1 == close(2 / (1 / c.precision + 1 / c.recall))


def test_no_roc_curve_lies_above_the_posteriors(binary, rng):
    best, other = binary.sweep(), binary.sweep(wave(rng))
    assert (other.tpr <= np.interp(other.fpr, best.fpr, best.tpr) + 1e-6).all()
    assert [best.tpr[0], best.fpr[0], best.tpr[-1], best.fpr[-1]] == [0, 0, 1, 1]
    assert (np.diff(best.precision[1:]) <= 1e-7).all()


def test_a_high_threshold_need_not_reach_perfect_precision():
    pop = pr.MixturePopulation([stats.bernoulli(0.2), stats.bernoulli(0.8)], 0.5)
    assert np.nanmax(pop.sweep().precision) == close(0.8)


def test_excess_cross_entropy_is_the_expected_divergence(multiclass, rng):
    waves = [wave(rng) for _ in range(3)]

    def f(x):
        return special.softmax(np.stack([3 * w(x) for w in waves], 1), axis=1)

    pop = multiclass
    divergence = mean_of(pop, lambda x: special.rel_entr(pop.posterior(x), f(x)).sum(1))
    entropy = mean_of(pop, lambda x: special.entr(pop.posterior(x)).sum(1))
    assert pop.excess_risk(f, "cross_entropy") == close(divergence)
    assert pop.bayes_risk("cross_entropy") == close(entropy)
    as_logits = pop.risk(lambda x: np.log(f(x)) + 7, "cross_entropy", output="logits")
    assert as_logits == close(entropy + divergence)
    for loss in ("cross_entropy", "brier_score"):
        assert pop.excess_risk(pop.posterior, loss) == close(0, tolerance=1e-14)
        assert pop.excess_risk(f, loss) > 1e-4


@pytest.mark.parametrize("kind", ["top_label", "classwise"])
@pytest.mark.parametrize("make", KINDS)
def test_the_posterior_of_several_classes_is_calibrated(make, kind):
    pop = make(np.random.default_rng(0), 3)
    assert pop.calibration_error(pop.posterior, kind=kind) < 1e-8
    gaps = np.abs(pop.base_rates - [0.9, 0.05, 0.05])
    error = pop.calibration_error(lambda x: [0.9, 0.05, 0.05], kind=kind)
    assert error == close(gaps[0] if kind == "top_label" else gaps.mean(), pop)


def test_the_softmax_gradient_in_the_logits_is_prediction_minus_target(rng):
    logits, target = rng.normal(size=(1, 4)), rng.dirichlet(np.ones(4), 1)
    slopes = [
        pr.cross_entropy(target, logits=logits + step)
        - pr.cross_entropy(target, logits=logits - step)
        for step in 1e-6 * np.eye(4)
    ]
    np.testing.assert_allclose(np.divide(slopes, 2e-6), (pr.softmax(logits) - target)[0], atol=1e-8)
    gradient = pr.cross_entropy_grad(target, logits=logits)[1]
    np.testing.assert_allclose(gradient, pr.softmax(logits) - target, atol=1e-14)


def test_gaussian_likelihood_is_least_at_the_true_mean_and_spread(real, rng):
    f, best = wave(rng), real.bayes_predictor("gaussian_nll")
    assert real.risk(best, "gaussian_nll") == close(real.bayes_risk("gaussian_nll"))
    assert real.excess_risk(lambda x: (best(x)[0], f(x)), "gaussian_nll") > 0.01
    constant = real.risk(lambda x: (f(x), 1.0), "gaussian_nll") - np.log(2 * np.pi) / 2
    assert constant == close(real.risk(f, "half_squared_error"))


def test_maximum_likelihood_is_nearest_to_the_sample_in_divergence(rng):
    x, y = counts(rng, 2).sample(500)
    sample, model = pr.DiscretePopulation(x, y), pr.fit_linear(y, x=x)
    assert sample.risk(model, "cross_entropy") == close(pr.cross_entropy(y, probs=model(x)))
    for a, b in rng.normal(size=(5, 2)) / 100:
        rival = sample.excess_risk(
            lambda x, a=a, b=b: model.logits(x) + a + b * x, "cross_entropy", output="logits"
        )
        assert rival > sample.excess_risk(model, "cross_entropy")


def check_convergence(pop, f, loss):
    """Batches of 20 and of 2,000 rows scatter around the risk, the larger ten times less."""
    x, y = pop.sample(40_000)
    risk, sizes = pop.risk(f, loss), []
    for size in (20, 2000):
        batches = [slice(i * size, (i + 1) * size) for i in range(20)]
        gaps = np.array([pr.empirical_risk(y[b], f(x[b]), loss) for b in batches]) - risk
        assert abs(gaps.mean()) < 4.5 * gaps.std(ddof=1) / np.sqrt(20) + 4 * getattr(
            risk, "error", 0
        )
        sizes.append(gaps.std())
    assert 3 < sizes[0] / sizes[1] < 30


def test_empirical_risk_converges_to_risk(binary, rng):
    f = wave(rng)
    for loss in ("cross_entropy", "brier_score", "half_squared_error", lambda y, p: abs(y - p)):
        check_convergence(binary, f, loss)
    for loss in ("zero_one", pr.Costs(fp=2, fn=3, tp=-1)):
        check_convergence(binary, lambda x: f(x) > 0.5, loss)


def test_empirical_risk_converges_for_a_real_y(real, rng):
    f = wave(rng)
    check_convergence(real, f, "squared_error")
    check_convergence(real, lambda x: (f(x), 1 + f(x)), "gaussian_nll")
