"""DiscretePopulation on data as users hold it."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import poprisk as pr
from support import published

AGE, SEX = [30, 20, 30, 20, 30, 30], ["m", "f", "f", "f", "m", "m"]
Y = [1, 0, 1, 1, 0, 1]
COLUMNS = {"age": AGE, "sex": SEX}
DAYS = np.array(AGE, "datetime64[D]")


def test_the_best_predictor_of_income_by_age():
    people = pd.DataFrame(published.load("acs2018_gov_sample.csv"))
    rich = people.salary > 50_000
    pop, share = pr.DiscretePopulation(people.age, rich), rich.groupby(people.age).mean()
    np.testing.assert_array_equal(pop.support, share.index)
    np.testing.assert_allclose(pop.posterior(share.index), share, rtol=1e-14)
    np.testing.assert_array_equal(pop.bayes_predictor("zero_one")(share.index), share >= 0.5)
    wrong = (people.age.map(share) >= 0.5) != rich
    assert pop.bayes_risk("zero_one") == pytest.approx(wrong.mean(), rel=1e-13)
    assert pop.sweep().auc() == pytest.approx(pr.roc_auc(rich, people.age.map(share)), rel=1e-13)

    x = people[["age", "sex"]]
    salaries, by_x = pr.DiscretePopulation(x, people.salary, target="real"), people.groupby(list(x))
    np.testing.assert_allclose(salaries.regression_function(x), by_x.salary.transform("mean"))
    gap = (people.salary - by_x.salary.transform("median")).abs().mean()
    assert salaries.bayes_risk(lambda y, p: abs(y - p)) == pytest.approx(gap, rel=1e-9)


@pytest.mark.parametrize(
    "x",
    [
        np.array(AGE),
        np.array(AGE, ">f2"),
        DAYS,
        pd.Series(AGE, dtype="Int64"),
        pd.Series(AGE, dtype="category"),
        pd.Series(map(str, AGE)),
        pd.Series(DAYS),
        pl.Series(AGE),
        pl.Series(list(map(str, AGE)), dtype=pl.Categorical),
        pa.array(AGE),
        np.array(AGE)[:, None],
        np.array(list(map(str, AGE)), np.dtypes.StringDType()),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).astype({"sex": "category"}),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
        COLUMNS,
        pd.DataFrame(COLUMNS).to_numpy(),
    ],
)
def test_containers(x):
    pop, calls = pr.DiscretePopulation(x, Y), []
    two_columns = isinstance(x, dict) or np.shape(x)[1:] == (2,)
    by_both = [2 / 3, 0.5, 1, 0.5, 2 / 3, 2 / 3]
    expected = by_both if two_columns else [0.75, 0.5, 0.75, 0.5, 0.75, 0.75]
    np.testing.assert_allclose(pop.posterior(x), expected)

    def f(values):
        calls.append(values)
        return pop.posterior(values)

    def labels(values):
        return f(values) > 0.6

    assert pop.risk(f, "brier_score") == pytest.approx(pr.brier_score(Y, probs=expected))
    pop.excess_risk(labels, "zero_one"), pop.sweep(f), pop.confusion(labels), pop.reliability(f)
    assert [type(values) for values in calls] == [type(x)] * 5
    assert len(pop.masses) == len(pd.DataFrame(pop.to_dict())) == 2 + two_columns
    assert type(pop.sample(5)[0]) is type(x)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(pop)).posterior(x), expected)


def test_columns_are_found_by_name_and_strangers_are_named():
    pop = pr.DiscretePopulation(pd.DataFrame(COLUMNS), Y)
    assert pop.posterior({"sex": ["f"], "age": [30.0]}) == [1]
    with pytest.raises(ValueError, match=r"'age': 20, 'sex': 'm'} \(row 1\) is outside"):
        pop.posterior(pl.DataFrame({"age": [20, 20], "sex": ["f", "m"]}))
    with pytest.raises(ValueError, match="columns"):
        pop.posterior({"years": [20], "sex": ["f"]})
    with pytest.raises(ValueError, match=r"x = 21 .* outside"):
        pr.DiscretePopulation(AGE, Y).bayes_predictor("zero_one")(21)


def test_equal_values_merge_and_large_integers_do_not():
    assert pr.DiscretePopulation([0.0, -0.0], [0, 1]).posterior(0) == 0.5
    ids = [2**60, 2**60 + 1]
    assert list(pr.DiscretePopulation(ids, [0, 1]).posterior(ids)) == [0, 1]


def test_absent_rows_may_hold_anything():
    x, y = [1, np.nan, 1, 2, 3], ["ok", "ok", "bad", None, "?"]
    pop = pr.DiscretePopulation(x, y, weights=[3, 0, 1, 0, -1], pos_label="bad", ignore_index="?")
    assert (pop.classes, list(pop.support), pop.posterior(1)) == (["ok", "bad"], [1], 0.25)
    assert pop.bayes_predictor(pr.Costs(fn=3))(1) == "bad"
    with pytest.raises(ValueError, match="which of the two columns"):
        pop.risk(lambda x: [[0.5, 0.5]], "cross_entropy")


def test_real_values_with_a_large_offset_and_repeated_queries():
    y = 1e9 + np.array([0.0, 2, 5, 5])
    pop = pr.DiscretePopulation(list("aabb"), y, weights=[1, 3, 1, 3], target="real")
    y[:] = 0
    assert pop.bayes_risk("squared_error") == 0.375
    mean, std = pop.bayes_predictor("gaussian_nll")(list("aba"))
    np.testing.assert_allclose([mean - 1e9, std**2], [[1.5, 5, 1.5], [0.75, 0, 0.75]])
    assert pop.bayes_risk("gaussian_nll") == -np.inf
    part = pop.where(lambda x: x == "a")
    assert part.bayes_risk("squared_error") == 0.75
    assert np.mean(part.sample(4000)[1] > 1e9) == pytest.approx(0.75, abs=0.03)


def test_the_repr_warns_of_values_that_occur_once():
    assert "whole population" in repr(pr.DiscretePopulation(AGE, Y))
    assert "occur once" not in repr(pr.DiscretePopulation(AGE, Y))
    assert "says little about new data" in repr(pr.DiscretePopulation(range(6), Y))


def test_a_function_that_writes_to_x_changes_nothing():
    pop = pr.DiscretePopulation(AGE, Y)
    pop.risk(lambda x: np.multiply(x, 0, out=x), "zero_one")
    assert list(pop.support) == [20, 30]


def test_reliability_by_group_and_abstention():
    pop = pr.DiscretePopulation(pd.DataFrame(COLUMNS), Y)
    curves = pop.reliability(lambda x: 0.7, groups=lambda x: x.age)
    assert {age: curve.observed[0] for age, curve in curves.items()} == {20: 0.5, 30: 0.75}
    costs = pr.Costs.from_matrix([[0, 1, 0.4], [1, 0, 0.4]])
    best = pop.bayes_predictor(costs)
    assert list(best(pop.support)) == [2, 1, 1]
    assert pop.confusion(best, costs=costs).risk(costs) == pytest.approx(1.8 / 6)
    assert pr.empirical_risk(Y, best(pd.DataFrame(COLUMNS)), costs) == pytest.approx(1.8 / 6)


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (AGE, AGE, {}, 'target="classes" or target="real"'),
        (AGE, SEX, {}, "pos_label="),
        (AGE, Y[1:], {}, "x has 6 rows"),
        ([], [], {}, "no rows"),
        ([1, 2, None], [0, 1, 1], {}, "x is missing at row 2"),
        ({"a": [1, 2], "b": ["u", None]}, [0, 1], {}, "x is missing at row 1"),
        ([1, 2], [0, np.nan], {}, "y is nan at row 1"),
        ([1, 2], [0, 1], {"weights": [1, -1]}, "weights is -1.0 at row 1"),
        ([1, 2], [0, 1], {"weights": [0, 0]}, "weight 0"),
        ([1, 2], [0, 5], {"classes": [0, 1, 2]}, "y is 5 at row 1"),
        (np.arange(20_000), np.arange(20_000), {"target": "classes"}, "cells"),
        (pd.Series([1, 2]), pd.Series([0, 1], index=[1, 0]), {}, "indexes"),
    ],
)
def test_bad_tables(x, y, options, message):
    with pytest.raises(ValueError, match=message):
        pr.DiscretePopulation(x, y, **options)
