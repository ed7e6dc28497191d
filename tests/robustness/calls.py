"""Every public function that takes rows, with clean arguments for each kind of problem."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import poprisk as pr

ROWS = 37  # two of the widest vectors and a tail
FORECASTS = ("probs", "logits", "two_probs", "two_logits", "class_probs", "class_logits")
LOGITS = ("logits", "two_logits", "class_logits")
BINARY = ("probs", "logits", "two_probs", "scores")
RANKED = (*FORECASTS, "scores")
GAUSSIAN = ("var", "std", "log_var")
COSTS = pr.Costs(fp=1, fn=2)


class Call(NamedTuple):
    function: Callable
    problems: tuple[str, ...]
    extras: tuple[str, ...] = ()  # groups, clusters, or options that must be given
    counts: tuple[str, ...] = ()  # fields that grow with the weights
    by_row: bool = False  # the result has an entry per row

    @property
    def parameters(self):
        found = inspect.signature(self.function).parameters.values()
        return [each.name for each in found if each.kind is not each.VAR_KEYWORD]

    def arguments(self, problem, seed=0):
        """Clean float64 arguments, whose values float16 holds too."""
        rng = np.random.default_rng(seed)
        given = _problem(problem, rng)
        given["weights"] = rng.integers(1, 9, ROWS) / 4
        given["x"] = given.get("logits", rng.integers(0, 4, ROWS) / 1)
        given["predictions"] = given.get("probs")
        if "y" not in self.parameters:
            given["target"] = given["y"]
        offered = {
            "groups": np.arange(ROWS) % 2.0,
            "clusters": np.arange(ROWS) // 2.0,
            "old": np.array([0.25, 0.25, 0.5]) if problem.startswith("class") else 0.5,
            "new": np.array([0.5, 0.25, 0.25]) if problem.startswith("class") else 0.25,
        }
        given = {name: value for name, value in given.items() if name in self.parameters}
        return given | {name: offered[name] for name in self.extras}


def _problem(problem, rng):
    if problem in ("mean", *GAUSSIAN):
        y, mean = rng.integers(-32, 33, (2, ROWS)) / 8
        spread = {} if problem == "mean" else {problem: rng.integers(1, 17, ROWS) / 4}
        return {"y": y, "mean": mean, **spread}
    shape, _, kind = problem.rpartition("_")
    classes = 3 if shape == "class" else 2
    probs = (1 + rng.multinomial(32 - classes, rng.dirichlet(np.ones(classes), ROWS))) / 32
    y = rng.multinomial(1, 0.6 * probs + 0.4 / classes).argmax(1) / 1
    y[: 2 * classes] = np.arange(2 * classes) % classes
    if kind == "predicted":
        return {"y": y, kind: probs.argmax(1) / 1}
    values = np.round(8 * np.log(probs)) / 8 if kind == "logits" else probs
    if not shape:
        values = values[:, 1] - values[:, 0] if kind == "logits" else values[:, 1]
    return {"y": y, kind: np.ascontiguousarray(values)}


def _like(function, model):
    function.__signature__ = inspect.signature(model)
    return function


def _compared(**arguments):
    for kind in {"scores", "probs", "logits", "mean", "predicted"} & arguments.keys():
        arguments[kind] = {"a": arguments[kind], "b": arguments[kind]}
    return pr.compare(**arguments)


def _accumulated(exact):
    def report(**arguments):
        accumulator = pr.Accumulator(exact=exact)
        accumulator.update(**arguments)
        return accumulator.result()

    return _like(report, pr.Accumulator().update)


def _counted(**arguments):
    confusion = pr.confusion(**arguments)
    return confusion, confusion.f1, confusion.mcc


def _swept(**arguments):
    sweep = pr.sweep(**arguments)
    return sweep, sweep.auc(), sweep.average_precision(), sweep.mcc, sweep.at(0.5).precision


def _discrete(**arguments):
    return pr.DiscretePopulation(**arguments).bayes_risk("zero_one")


def _calibrated(method):
    fitted = pr.fit_calibrator(**CALLS["brier_score"].arguments("probs"), method=method)
    return Call(fitted.apply, FORECASTS[:4], by_row=True)


CELLS = ("tp", "fp", "fn", "tn", "matrix", "weight", "support")
CALLS = {
    **{
        name: Call(getattr(pr, name), ("class_logits",), by_row=True)
        for name in ("softmax", "log_softmax", "logsumexp", "sigmoid")
    },
    **{
        name: Call(getattr(pr, name), FORECASTS)
        for name in ("cross_entropy", "brier_score", "entropy", "kl_divergence")
    },
    "binary_cross_entropy": Call(pr.binary_cross_entropy, FORECASTS[:4]),
    "cross_entropy_grad": Call(pr.cross_entropy_grad, LOGITS, by_row=True),
    "binary_cross_entropy_grad": Call(pr.binary_cross_entropy_grad, LOGITS[:2], by_row=True),
    "accuracy": Call(pr.accuracy, (*FORECASTS, "predicted", "class_predicted")),
    "squared_error": Call(pr.squared_error, ("mean",)),
    "gaussian_nll": Call(pr.gaussian_nll, GAUSSIAN),
    "crps": Call(pr.crps, GAUSSIAN),
    "gaussian_nll_grad": Call(pr.gaussian_nll_grad, GAUSSIAN, by_row=True),
    "roc_auc": Call(pr.roc_auc, RANKED),
    "roc_auc ovo": Call(partial(pr.roc_auc, multi_class="ovo", average="weighted"), FORECASTS[4:]),
    "roc_auc partial": Call(partial(pr.roc_auc, max_fpr=0.3), RANKED),
    "average_precision": Call(pr.average_precision, RANKED),
    "confusion": Call(
        _like(_counted, pr.confusion), (*FORECASTS, "predicted", "class_predicted"), counts=CELLS
    ),
    "confusion costs": Call(partial(pr.confusion, costs=COSTS), FORECASTS[:4], counts=CELLS),
    "sweep": Call(_like(_swept, pr.sweep), BINARY, counts=CELLS),
    "Costs.decide": Call(COSTS.decide, FORECASTS[:4], by_row=True),
    "shift_base_rates": Call(pr.shift_base_rates, FORECASTS, ("old", "new"), by_row=True),
    **{
        f"calibration_error {method}": Call(partial(pr.calibration_error, method=method), FORECASTS)
        for method in ("binned", "debiased", "smooth")
    },
    "calibration_error classwise": Call(
        partial(pr.calibration_error, method="debiased", strategy="quantile", kind="classwise"),
        FORECASTS[:5],  # a softmax would round ties apart
    ),
    **{
        f"reliability {method}": Call(
            partial(pr.reliability, method=method, resamples=5),
            ("probs", "two_probs", "class_probs"),
            ("clusters",),
            ("weight",),
        )
        for method in ("isotonic", "binned", "smooth")
    },
    "decompose": Call(pr.decompose, FORECASTS),
    "decompose cross_entropy": Call(partial(pr.decompose, loss="cross_entropy"), FORECASTS),
    "gaussian_calibration": Call(pr.gaussian_calibration, GAUSSIAN),
    "calibration_line": Call(pr.calibration_line, FORECASTS),
    "calibration_test": Call(pr.calibration_test, FORECASTS, ("clusters",)),
    "group_calibration": Call(pr.group_calibration, FORECASTS, ("groups",), ("weight",)),
    **{
        f"fit_calibrator {method}": Call(partial(pr.fit_calibrator, method=method), FORECASTS)
        for method in ("temperature", "platt", "beta", "isotonic")
    },
    "DiscretePopulation": Call(_like(_discrete, pr.DiscretePopulation), ("predicted",), (), CELLS),
    "empirical_risk": Call(partial(pr.empirical_risk, loss="cross_entropy"), FORECASTS[::2]),
    "fit_linear": Call(partial(pr.fit_linear, likelihood="bernoulli"), ("logits",)),
    "fit_linear gaussian": Call(partial(pr.fit_linear, likelihood="gaussian"), ("mean",)),
    "estimate roc_auc": Call(partial(pr.estimate, metric="roc_auc"), BINARY, ("clusters",)),
    "estimate f1": Call(partial(pr.estimate, metric="f1"), ("probs", "predicted")),
    "estimate gaussian_nll": Call(partial(pr.estimate, metric="gaussian_nll"), GAUSSIAN),
    "estimate bootstrap": Call(
        partial(pr.estimate, metric="brier_score", method="bootstrap", resamples=100), FORECASTS
    ),
    "compare": Call(partial(_like(_compared, pr.compare), metric="cross_entropy"), FORECASTS),
    "evaluate": Call(pr.evaluate, (*RANKED, "mean", "std"), ("groups",), CELLS),
}
CALLS |= {f"Calibrator.apply {method}": _calibrated(method) for method in ("beta", "isotonic")}
CALLS |= {
    f"Accumulator {name}": Call(_accumulated(exact), (*RANKED, "std"), ("groups",), CELLS)
    for name, exact in (("exact", True), ("bounded", False))
}
