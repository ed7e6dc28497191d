"""Functions that no other library offers. Only their scaling is measured."""

from functools import partial
from typing import Any

import numpy as np

import poprisk as pr

from ...peers import inputs
from ..data import binary, gaussian, groups, multiclass
from ..draw import Draw
from ..match import Function, Job, Match


def of_binary(name: str, draw: Draw, *first: str, grouped: bool = False, **options: Any) -> Match:
    data = binary(draw, "probs")
    if grouped:
        options["groups"] = groups(data).held
    return Match(data.ours(partial(getattr(pr, name), *first), **options), data.columns)


def clustered_estimate(draw: Draw) -> Match:
    data = binary(draw, "probs")
    clusters = inputs.class_labels(draw.values, classes=draw.values // 5)
    return Match(data.ours(partial(pr.estimate, "roc_auc"), clusters=clusters), data.columns)


def compare(draw: Draw) -> Match:
    data = binary(draw, "scores")
    scores = {"a": data.x.array, "b": data.x.array + inputs.normal(draw.values, seed=9)}
    return Match(partial(pr.compare, "roc_auc", data.y.array, scores=scores), data.columns)


def whole_report(*arguments: Any, **options: Any) -> Any:
    """A report computes each entry when it is read."""
    return pr.evaluate(*arguments, **options).to_dict()


def multiclass_report(draw: Draw) -> Match:
    data = multiclass(draw, "logits")
    return Match(data.ours(whole_report), data.columns)


def of_gaussian(function: Function, draw: Draw) -> Match:
    data = gaussian(draw, "var")
    return Match(data.ours(function), data.columns)


def apply_calibrator(draw: Draw) -> Match:
    data = binary(draw, "probs")
    fitted = data.ours(pr.fit_calibrator, method="isotonic")()
    return Match(partial(fitted.apply, probs=data.x.held), [data.x])


def bounded_accumulator(draw: Draw) -> Match:
    data = binary(draw, "probs")

    def call() -> Any:
        total = pr.Accumulator(exact=False)
        data.ours(total.update)()
        return total.result().to_dict()

    return Match(call, data.columns)


def with_dask(name: str, draw: Draw) -> Match:
    import dask.array

    import poprisk.dask

    data = binary(draw, "probs")
    y, probs = (dask.array.from_array(c.array, draw.values // 8 + 1) for c in (data.y, data.x))
    call = partial(getattr(poprisk.dask, name), y, probs=probs)
    return Match((lambda: call().to_dict()) if name == "evaluate" else call, data.columns)


def discrete_population(draw: Draw) -> Match:
    data = binary(draw, "logits")
    x = np.round(data.x.array * draw.values / 100)  # The support grows with the rows.
    return Match(
        lambda: pr.DiscretePopulation(x, data.y.array).bayes_risk("zero_one"), data.columns
    )


def sample(family: str, draw: Draw) -> Match:
    from scipy.stats import norm

    population = (
        pr.MixturePopulation([norm(0), norm(1)], [0.7, 0.3])
        if family == "mixture"
        else pr.RegressionPopulation(norm(), mean=np.sin, std=np.cosh)
    )
    return Match(partial(population.sample, draw.rows()), [])


_SETUPS: dict[str, Any] = {
    "sweep.thresholds": partial(of_binary, "sweep", thresholds=np.linspace(0, 1, 101)),
    "roc_auc.partial": partial(of_binary, "roc_auc", max_fpr=0.1),
    "calibration_error.debiased": partial(
        of_binary, "calibration_error", method="debiased", norm="l2"
    ),
    "calibration_error.quantile": partial(of_binary, "calibration_error", strategy="quantile"),
    "reliability.isotonic": partial(of_binary, "reliability"),
    "reliability.smooth": partial(of_binary, "reliability", method="smooth"),
    "calibration_test": partial(of_binary, "calibration_test"),
    "group_calibration": partial(of_binary, "group_calibration", grouped=True),
    "gaussian_calibration": partial(of_gaussian, pr.gaussian_calibration),
    "fit_calibrator.beta": partial(of_binary, "fit_calibrator", method="beta"),
    "Calibrator.apply": apply_calibrator,
    "estimate.analytic": lambda draw: of_binary("estimate", draw, "roc_auc"),
    "estimate.clusters": clustered_estimate,
    "compare": compare,
    "evaluate.multiclass": multiclass_report,
    "evaluate.gaussian": partial(of_gaussian, whole_report),
    "Accumulator.bounded": bounded_accumulator,
    "dask.roc_auc": partial(with_dask, "roc_auc"),
    "dask.evaluate": partial(with_dask, "evaluate"),
    "DiscretePopulation": discrete_population,
    "MixturePopulation.sample": partial(sample, "mixture"),
    "RegressionPopulation.sample": partial(sample, "regression"),
}
JOBS = {name: Job(setup, share=0) for name, setup in _SETUPS.items()}
