"""poprisk.sklearn against sklearn.metrics: values, types, warnings and errors."""

import inspect
import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics as host
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import poprisk.sklearn as ours

VOCABULARIES = [
    [0, 1, 2, 3, 4],
    [0, 1, 2, 3, 4],
    [-1, 1, 3, 5, 7],
    [1, 2, 10, 20, 2**40],
    [0.0, 1.0, 2.0, 3.0, 4.0],
    ["ant", "bee", "cat", "dog", "eel"],
]
AVERAGES = ["micro", "macro", "weighted", "samples", None]
RATES = ["precision_score", "recall_score", "f1_score"]
COUNTING = ["precision_recall_curve", "average_precision_score"]
DRAWS = int(os.environ.get("POPRISK_DRAWS", "120"))


def outcome(function, arguments, options):
    """The result or the kind of error, and the kinds of warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*arguments, **options)
        except NotImplementedError:
            return NotImplementedError, set()
        except ValueError:
            return ValueError, set()
    # NumPy's own warnings about 0/0, and a hint that labels look continuous, are no part of a rule.
    kept = [w for w in caught if "unique classes is greater" not in str(w.message)]
    return result, {w.category for w in kept} - {RuntimeWarning}


def agree(name, *arguments, rtol=1e-12, **options):
    """Assert the same outcome on both sides; return whether that was a value."""
    found, warned = outcome(getattr(ours, name), arguments, options)
    # The host counts in the scores' own type, unless the rows have weights.
    single = len(arguments) > 1 and getattr(arguments[1], "dtype", None) is np.dtype(np.float32)
    if single and name in COUNTING and options.get("sample_weight") is None:
        options["sample_weight"] = np.ones(len(arguments[1]))
    expected, wanted = outcome(getattr(host, name), arguments, options)
    context = f"{name}{arguments} {options}"
    if isinstance(expected, type) or isinstance(found, type):
        assert found is expected, context
        return False
    assert warned == wanted, context
    pairs = zip(found, expected, strict=True) if type(expected) is tuple else [(found, expected)]
    for actual, reference in pairs:
        if isinstance(reference, np.ndarray):
            assert (actual.dtype, actual.shape) == (reference.dtype, reference.shape), context
            assert actual.flags.writeable
        else:
            assert type(actual) is float, context
        np.testing.assert_allclose(actual, reference, rtol=rtol, atol=1e-15, err_msg=context)
    return True


class Draw:
    """Random arguments, with ties, absent classes and weights of 0."""

    def __init__(self, rng, classes):
        self.rng, self.classes = rng, classes
        self.rows = self.pick(1, 3, 8, 30, 30, 100, 100)
        self.names = self.pick(*VOCABULARIES)[:classes]

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def labels(self):
        values = self.rng.choice(self.names, self.rows)
        if self.names == [0, 1]:
            values = values.astype(self.pick(bool, np.int8, np.uint16, np.int64, np.float32))
        return self.pick(np.asarray, np.asarray, np.ndarray.tolist, pd.Series, pl.Series)(values)

    def indicator(self):
        flags = self.rng.random((self.rows, self.classes)) < self.pick(0.1, 0.5)
        return flags.astype(self.pick(bool, int, float))

    def scores(self, *columns):
        values = self.rng.normal(size=(self.rows, *columns))
        return self.pick(values, values.round(1), values.astype(np.float32), values.astype(int))

    def probabilities(self):
        counts = self.rng.integers(self.pick(3, 1000), size=(self.rows, self.classes))
        counts[counts.sum(axis=1) == 0, 0] = 1
        return counts / counts.sum(axis=1, keepdims=True)

    def weights(self):
        whole = self.rng.integers(4, size=self.rows)
        whole[0] += not whole.any()
        return self.pick(None, None, whole, whole / 4, self.rng.random(self.rows))

    def some_labels(self):
        shuffled = self.rng.permutation(self.names).tolist()
        return self.pick(None, None, self.names, shuffled, shuffled[:2], [*shuffled, shuffled[0]])


def holds(rng, classes, case):
    """Run a case on many draws, a fair share of which must give values and not errors."""
    valued = [case(Draw(rng, rng.choice(classes))) for _ in range(DRAWS)]
    assert np.mean(valued) > 0.25


@pytest.mark.parametrize("name", ours.__all__)
def test_signature(name):
    def parameters(side):
        found = inspect.signature(getattr(side, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in found]

    assert parameters(ours) == parameters(host)


@pytest.mark.parametrize("name", ["roc_curve", "precision_recall_curve"])
def test_curves(name, rng):
    def case(d):
        options = {"pos_label": d.pick(None, *d.names), "drop_intermediate": d.pick(True, False)}
        return agree(name, d.labels(), d.scores(), sample_weight=d.weights(), **options)

    holds(rng, [2, 2, 3], case)


def test_binary_auc(rng):
    def case(d):
        options = {"sample_weight": d.weights(), "max_fpr": d.pick(None, None, 1, 0.5, 0.13)}
        y = d.labels()
        if options["sample_weight"] is not None:
            options["sample_weight"][np.unique(y, return_index=True)[1]] = 1
        return agree("roc_auc_score", y, d.scores(), **options)

    holds(rng, [2], case)


def test_binary_average_precision(rng):
    def case(d):
        options = {"sample_weight": d.weights(), "pos_label": d.pick(1, *d.names)}
        return agree("average_precision_score", d.labels(), d.scores(), **options)

    holds(rng, [2], case)


@pytest.mark.parametrize("name", ["roc_auc_score", "average_precision_score"])
@pytest.mark.parametrize("multilabel", [False, True])
def test_averaged_areas(name, multilabel, rng):
    def case(d):
        d.rows = min(d.rows, 20)
        options = {"average": d.pick(*AVERAGES), "sample_weight": d.weights()}
        if name == "roc_auc_score" and not multilabel:
            options["multi_class"] = d.pick("ovr", "ovr", "ovo")
            options["labels"] = d.pick(None, d.names)
        elif name == "roc_auc_score" and options["sample_weight"] is None:
            options["max_fpr"] = d.pick(None, 0.4)
        y = d.indicator() if multilabel else d.labels()
        if options.get("multi_class") == "ovo" and len(set(y)) == 1:
            return False
        return agree(name, y, d.probabilities(), **options)

    holds(rng, [3, 4], case)


@pytest.mark.parametrize("name", ["log_loss", "brier_score_loss"])
def test_losses(name, rng):
    def case(d):
        precision = d.pick(np.float64, np.float32)
        probs = (d.probabilities() * d.pick(1, 1, 1, 0.9)).astype(precision)
        if d.classes == 2:
            probs = d.pick(probs, probs[:, 1], probs[:, 1:])
        options = {"sample_weight": d.weights(), "labels": d.some_labels()}
        y = d.labels()
        if rng.random() < 0.15:
            y, options["labels"] = d.indicator(), None
        if name == "log_loss":
            options["normalize"] = d.pick(True, False)
        else:
            options["pos_label"] = d.pick(None, *d.names)
            options["scale_by_half"] = d.pick("auto", True, False)
        return agree(name, y, probs, rtol=1e-12 if precision is np.float64 else 2e-5, **options)

    holds(rng, [2, 2, 3, 5], case)


def test_confusion_matrix(rng):
    def case(d):
        options = {
            "labels": d.some_labels(),
            "normalize": d.pick(None, None, "true", "pred", "all"),
        }
        return agree(
            "confusion_matrix", d.labels(), d.labels(), sample_weight=d.weights(), **options
        )

    holds(rng, [2, 2, 3, 5], case)


@pytest.mark.parametrize("name", RATES)
@pytest.mark.parametrize("multilabel", [False, True])
def test_rates(name, multilabel, rng):
    def case(d):
        average = d.pick(*AVERAGES, *["binary"] * (4 if d.classes == 2 else 1))
        if multilabel:
            d.names = list(range(d.classes))
            pair = d.pick(np.asarray, sparse.csr_array)(d.indicator()), d.indicator()
        else:
            pair = d.labels(), d.labels()
        return agree(
            name,
            *pair,
            average=average,
            labels=d.some_labels(),
            pos_label=d.pick(*d.names) if average == "binary" else d.pick(1, 1, None, d.names[0]),
            sample_weight=d.weights(),
            zero_division=d.pick("warn", 0, 1.0, np.nan),
        )

    holds(rng, [2, 3, 5], case)


@pytest.mark.parametrize("name", ours.__all__)
@pytest.mark.parametrize("weighted", [False, True])
def test_many_rows(name, weighted, rng):
    rows = 100_003
    y, probs = rng.integers(2, size=rows), rng.random(rows).round(4)
    predictions = probs.round().astype(int) if name in (*RATES, "confusion_matrix") else probs
    weights = rng.integers(8, size=rows) / 8 if weighted else None
    assert agree(name, y, predictions, sample_weight=weights)


@pytest.mark.parametrize("name", ["confusion_matrix", "f1_score"])
def test_many_classes(name, rng):
    y, predicted = rng.integers(1500, size=(2, 2000))
    assert agree(name, y, predicted, **({"average": None} if name == "f1_score" else {}))


def test_categories_that_no_row_has_are_no_classes():
    kind = pd.CategoricalDtype(["z", "b", "a"])
    y, predicted = pd.Series(["a", "b", "b"], dtype=kind), pd.Series(["a", "a", "b"], dtype=kind)
    assert agree("confusion_matrix", y, predicted)
    assert agree("f1_score", y, predicted, pos_label="a")
    assert agree("roc_auc_score", y, pd.Series([0.3, 0.2, 0.9], index=[2, 1, 0]))
    assert agree("log_loss", y, [0.3, 0.2, 0.9])


@pytest.mark.parametrize("precision", [np.float16, np.float32, np.float64, int])
def test_log_loss_clips_at_the_precision_of_its_input(precision):
    probs = np.array([0, 1, 1, 0], precision)
    for given in (probs, np.stack([1 - probs, probs], axis=1)):
        assert agree(
            "log_loss", [0, 0, 1, 1], given, rtol=1e-3 if precision is np.float16 else 1e-6
        )


def test_the_old_name_of_y_proba():
    assert agree("log_loss", [0, 1], y_pred=[0.2, 0.6])
    assert not agree("log_loss", [0, 1], [0.2, 0.6], y_pred=[0.2, 0.6])


@pytest.mark.parametrize("name", ours.__all__)
@pytest.mark.parametrize(
    ("y", "predictions", "options"),
    [
        ([0, 1], [0, 1, 1], {}),
        ([0, np.nan], [0, 1], {}),
        ([0, 0.5], [0, 1], {}),
        ([0, 1], [0, np.nan], {}),
        ([0, 1], [0, np.inf], {}),
        ([[[0, 1]]], [[[0, 1]]], {}),
        ([[0, 2], [1, 0]], [[0, 1], [1, 0]], {}),
        ([0, 1], [0, 1], {"sample_weight": [1]}),
        ([0, 1], [0, 1], {"sample_weight": [0, 0]}),
        ([0, 1], [0, 1], {"sample_weight": [1, np.nan]}),
    ],
)
def test_bad_input_raises_on_both_sides(name, y, predictions, options):
    assert not agree(name, y, predictions, **options)


@pytest.mark.parametrize(
    ("name", "predictions", "options"),
    [
        ("roc_auc_score", [0.1, 0.2], {"max_fpr": 0}),
        ("roc_auc_score", [0.1, 0.2], {"average": "mean"}),
        ("roc_auc_score", [[0.9, 0.1], [0.8, 0.2]], {}),
        ("roc_auc_score", [[0.8, 0.1, 0.1]] * 2, {}),
        ("roc_auc_score", [[0.8, 0.8, 0.1]] * 2, {"multi_class": "ovr", "labels": [0, 1, 2]}),
        ("roc_auc_score", [[0.8, 0.1, 0.1]] * 2, {"multi_class": "ovr", "labels": [1, 0, 2]}),
        ("log_loss", [0.1, 1.2], {}),
        ("brier_score_loss", [-0.1, 0.2], {}),
        ("brier_score_loss", [0.1, 0.2], {"scale_by_half": "yes"}),
        ("confusion_matrix", ["a", "b"], {}),
        ("confusion_matrix", [0, 1], {"labels": []}),
        ("f1_score", [0, 1], {"zero_division": 2}),
        ("f1_score", [0, 1], {"pos_label": 2}),
    ],
)
def test_bad_options_raise_on_both_sides(name, predictions, options):
    assert not agree(name, [0, 1], predictions, **options)


@pytest.mark.parametrize("name", ours.__all__)
def test_no_rows(name):
    with pytest.raises(ValueError, match="one or more rows"):
        getattr(ours, name)(np.zeros(0, int), np.zeros(0, int))


def test_documented_differences():
    with pytest.raises(ValueError, match="sample_weight is -1 at row 1"):
        ours.f1_score([0, 1], [0, 1], sample_weight=[2, -1])
    with pytest.raises(ValueError, match="holds 0 and 1"):
        ours.roc_auc_score([[-1, 1], [1, -1]], [[0, 1], [1, 0]])
    assert ours.f1_score(np.array([0, 1], object), [0, 1]) == 1
    assert ours.brier_score_loss([0, 1], [0, np.nan], sample_weight=[1, 0]) == 0
    assert ours.log_loss([0, 1], [[0.5, 0.5001], [0.5, 0.5]]) == pytest.approx(np.log(2))
    y, scores = np.arange(100) < 50, np.arange(100)
    assert len(ours.roc_curve(y, scores, sample_weight=np.full(100, 0.1))[0]) == 4


@pytest.mark.parametrize("classes", [2, 3])
def test_grid_search_in_worker_processes(classes, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(ours.__file__).parents[2]), prepend=os.pathsep)
    x, codes = make_classification(150, n_informative=4, n_classes=classes, random_state=0)
    y = np.array(["a", "b", "c"])[codes]
    positive = {"pos_label": "a"} if classes == 2 else {}
    soft = {"response_method": "predict_proba"}
    options = {
        "roc_auc_score": soft | {"multi_class": "ovr"},
        "average_precision_score": soft | positive,
        "log_loss": soft | {"greater_is_better": False},
        "brier_score_loss": soft | positive | {"greater_is_better": False},
    } | dict.fromkeys(RATES, positive or {"average": "macro"})
    scoring = {
        f"{side.__name__}.{name}": host.make_scorer(getattr(side, name), **given)
        for name, given in options.items()
        for side in (ours, host)
    }
    search = GridSearchCV(
        LogisticRegression(),
        {"alpha": [100, 1]},
        scoring=scoring,
        refit=False,
        cv=2,
        n_jobs=2,
        error_score="raise",
    )
    results = search.fit(x, y).cv_results_
    for name in options:
        found, expected = (results[f"mean_test_{side.__name__}.{name}"] for side in (ours, host))
        np.testing.assert_allclose(found, expected, rtol=1e-12, equal_nan=False)
