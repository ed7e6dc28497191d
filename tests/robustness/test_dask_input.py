"""Whatever it is given, `poprisk.dask` has the value of the call in memory or a clear error."""

import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import poprisk as pr
from robustness.calls import BINARY, CALLS, RANKED
from robustness.contract import assert_same, examples, outcome
from robustness.draws import by_row, damaged, one
from robustness.oddities import VALUES
from support.arrays import LAYOUTS

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
adapter = pytest.importorskip("poprisk.dask")

PROBLEMS = {"roc_auc": BINARY, "evaluate": (*RANKED, "std")}


def draw_arguments(data, name):
    return CALLS[name].arguments(one(data, PROBLEMS[name]), one(data, range(20)))


def accumulated(exact=True, threshold=None, costs=None, auc_tolerance=1e-4, level=0.95, **rows):
    total = pr.Accumulator(
        exact=exact, threshold=threshold, costs=costs, auc_tolerance=auc_tolerance
    )
    total.update(**rows)
    return total.result(level=level)


def assert_agrees(data, name, arguments):
    """Returns the result, which is compared where both calls have one."""
    sources = {key: a for key, a in arguments.items() if isinstance(a, np.ndarray) and a.ndim}
    before = [array.tobytes() for array in sources.values()]
    lazy = {
        key: da.from_array(array, (one(data, [13, 20, 99]), *array.shape[1:]), name=False)
        for key, array in sources.items()
    }
    with dask.config.set(scheduler="synchronous"):
        result = outcome(getattr(adapter, name), **arguments | lazy)
    assert [array.tobytes() for array in sources.values()] == before
    expected = outcome(pr.roc_auc if name == "roc_auc" else accumulated, **arguments)
    if not isinstance(result, Exception) and "no rows" not in str(expected):  # as in a stream
        assert not isinstance(expected, Exception), expected
        assert_same(result, expected)
    return result


@pytest.mark.parametrize("name", adapter.__all__)
@examples(8)
@given(st.data())
def test_layouts_change_nothing(name, data):
    clean = draw_arguments(data, name)
    held = {key: LAYOUTS[one(data, LAYOUTS)](clean[key]) for key in by_row(clean)}
    assert not isinstance(assert_agrees(data, name, clean | held), Exception)


@pytest.mark.parametrize("name", adapter.__all__)
@examples(25)
@given(st.data())
def test_damaged_arrays(name, data):
    assert_agrees(data, name, damaged(data, draw_arguments(data, name)))


@pytest.mark.parametrize("name", adapter.__all__)
@examples(20)
@given(st.data())
def test_odd_arguments(name, data):
    key = one(data, inspect.signature(getattr(adapter, name)).parameters)
    assert_agrees(data, name, draw_arguments(data, name) | {key: one(data, VALUES)})
