"""Rows of each problem, and comparing whole reports."""

import json

import numpy as np
import pytest

import poprisk as pr


def _rows(problem, count, seed=0):
    """The arguments of `evaluate`. Rounding makes ties."""
    rng = np.random.default_rng(seed)
    if problem == "gaussian":
        mean, std = 1e3 + rng.standard_normal(count), rng.uniform(0.5, 2, count)
        return {"y": mean + std * rng.standard_normal(count), "mean": mean, "std": std}
    if problem == "multiclass":
        logits = (2 * rng.standard_normal((count, 4))).round(1)
        return {"y": (logits + rng.gumbel(size=logits.shape)).argmax(1), "logits": logits}
    z = rng.standard_normal(count).round(2)
    p = 1 / (1 + np.exp(-z))
    y = (rng.random(count) < p).astype(np.int64)
    columns = {"probs": p, "logits": z.astype(np.float32), "scores": z}
    if problem == "two columns":
        return {"y": y, "probs": np.column_stack([1 - p, p])}
    return {"y": y, problem: columns[problem]}


def _leaves(tree, path=""):
    if not isinstance(tree, (dict, list)):
        return {path: tree}
    items = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return {k: v for key, item in items for k, v in _leaves(item, f"{path}/{key}").items()}


def _assert_same(ours, theirs, *, rel=1e-9):
    """Every number and word of two reports, but for the bounds that only a stream has."""
    ours, theirs = (
        {k: v for k, v in _leaves(json.loads(report.to_json())).items() if "/bounds" not in k}
        for report in (ours, theirs)
    )
    assert list(ours) == list(theirs)
    for path, value in theirs.items():
        expected = pytest.approx(value, rel=rel, abs=1e-12) if type(value) is float else value
        assert ours[path] == expected, path


def _streamed(rows, cuts, **options):
    accumulator = pr.Accumulator(**options)
    for part in np.split(np.arange(len(rows["y"])), cuts):
        accumulator.update(**{name: column[part] for name, column in rows.items()})
    return accumulator


@pytest.fixture(scope="session")
def make_rows():
    return _rows


@pytest.fixture(scope="session")
def assert_same():
    return _assert_same


@pytest.fixture(scope="session")
def streamed():
    """An accumulator of rows in batches: so many equal ones, or cut at these positions."""
    return _streamed
