"""Every function that takes rows gives the right value or a clear error, whatever it is given."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robustness.calls import CALLS, ROWS
from robustness.contract import assert_same, examples, outcome
from robustness.draws import by_row, damaged, draw_call, one
from robustness.oddities import ENTRIES, HOLDERS, VALUES, with_entry

WEIGHTED = [name for name, call in CALLS.items() if "weights" in call.parameters]
TRANSFORMS = ("softmax", "log_softmax", "logsumexp", "sigmoid")
KEYS = ("groups", "clusters")


@pytest.mark.parametrize("name", CALLS)
@examples(5)
@given(st.data())
def test_how_data_is_held_changes_nothing(name, data):
    call, clean = draw_call(data, name)
    holders = {key: one(data, HOLDERS) for key in by_row(clean) if key not in ("groups", "x")}
    if "x" in clean:
        holders["x"] = one(data, HOLDERS)
    held = {key: HOLDERS[holder](clean[key]) for key, holder in holders.items()}
    narrow = any("float" in holder or holder == "int8" for holder in holders.values())
    result = outcome(call.function, **clean | held)
    assert_same(result, outcome(call.function, **clean), 1e-4 if narrow else 1e-7, ("threshold",))


@pytest.mark.parametrize("name", CALLS)
@examples(8)
@given(st.data())
def test_damaged_arrays_give_a_value_or_a_clear_error(name, data):
    call, arguments = draw_call(data, name)
    assert outcome(call.function, **damaged(data, arguments)) is not None


@pytest.mark.parametrize("name", CALLS)
@examples(10)
@given(st.data())
def test_odd_arguments_give_a_value_or_a_clear_error(name, data):
    call, arguments = draw_call(data, name)
    arguments[one(data, call.parameters)] = one(data, VALUES)
    assert outcome(call.function, **arguments) is not None


@pytest.mark.parametrize("name", CALLS)
def test_an_option_without_a_truth_value_gets_a_clear_error(name):
    call = CALLS[name]
    arguments = call.arguments(call.problems[-1])
    for key, value in itertools.product(call.parameters, (np.arange(2), pd.NA)):
        assert outcome(call.function, **arguments | {key: value}) is not None


@pytest.mark.parametrize("name", [name for name in CALLS if name not in TRANSFORMS])
@examples(4)
@given(st.data())
def test_a_missing_value_is_named_with_its_row(name, data):
    call, arguments = draw_call(data, name)
    key, row = one(data, sorted(set(by_row(arguments)) - {"groups"})), one(data, range(ROWS))
    arguments[key] = with_entry(arguments[key], row, one(data, [np.nan, None]))
    error = outcome(call.function, **arguments)
    assert isinstance(error, ValueError)
    assert ("probs" if key == "predictions" else key) in str(error)  # as the loss reads them
    assert f"row {row}" in str(error)


@pytest.mark.parametrize("name", [name for name in WEIGHTED if not CALLS[name].by_row])
@examples(5)
@given(st.data())
def test_absent_rows_may_hold_anything(name, data):
    call, clean = draw_call(data, name)
    row, keys = one(data, range(ROWS)), by_row(clean)
    padded = {key: np.insert(clean[key], row, one(data, ENTRIES), 0) for key in keys}
    options = {}
    if "ignore_index" in call.parameters and "mean" not in clean and data.draw(st.booleans()):
        options["ignore_index"] = label = one(data, [-100, 255, 2**31 - 1, "pad"])
        truth = "y" if "y" in clean else "target"
        padded[truth] = with_entry(padded[truth], row, label)
    else:
        padded["weights"][row] = 0
    assert_same(
        outcome(call.function, **clean | padded, **options), outcome(call.function, **clean)
    )


@pytest.mark.parametrize("name", WEIGHTED)
@examples(5)
@given(st.data())
def test_the_scale_of_weights_changes_nothing(name, data):
    call, clean = draw_call(data, name)
    # A stream cannot know the scale in advance, and states a narrower range.
    power = one(data, [-300, 300] if "Accumulator" in name else [-1060, -700, 700, 1022])
    result = outcome(call.function, **clean | {"weights": np.ldexp(clean["weights"], power)})
    if call.counts and power == 1022 and isinstance(result, ValueError):  # sums that overflow
        assert "weights" in str(result)
    else:
        assert_same(result, outcome(call.function, **clean), skipped=call.counts)


@pytest.mark.parametrize("name", WEIGHTED)
def test_pandas_indexes_must_agree_across_all_arguments(name):
    call = CALLS[name]
    for problem in call.problems[0], call.problems[-1]:
        clean = call.arguments(problem)
        tables = {key: HOLDERS["pandas"](clean[key]) for key in by_row(clean)}
        for key, table in tables.items():
            shuffled = [table[::-1]]
            if key in KEYS:
                shuffled += [{"a": table[::-1]}, pd.DataFrame({"a": table[::-1]})]
            for value in shuffled:
                assert "pandas indexes" in str(outcome(call.function, **tables | {key: value}))
