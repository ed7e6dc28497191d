"""What each batch alone cannot show: a third label, and the scale of the weights."""

import pickle

import dask.array as da
import numpy as np
import pytest

import poprisk as pr
import poprisk.dask


def holding(y, size=1, **labelling):
    accumulator = pr.Accumulator()
    accumulator.update(y * size, probs=[0.25, 0.75] * size, **labelling)
    return accumulator


@pytest.mark.parametrize("size", [1, 5000])
@pytest.mark.parametrize(
    ("first", "second", "labelling"),
    [
        (["ok", "bad"], ["bad", "odd"], {"pos_label": "bad"}),
        ([3, 7], [7, 5], {"pos_label": 7}),
        ([0, 1], [1, -1], {}),
        ([0.5, 1], [1, -1], {}),
    ],
)
def test_a_third_label_is_refused(tmp_path, size, first, second, labelling):
    accumulator, other = holding(first, size, **labelling), holding(second, size, **labelling)
    accumulator.save(tmp_path / "state")
    copies = pr.Accumulator.load(tmp_path / "state"), pickle.loads(pickle.dumps(accumulator))
    for each in accumulator, accumulator.merge(), *copies:
        with pytest.raises(ValueError, match=f"y holds {second[1]!r}, but earlier rows held"):
            each.update(second * size, probs=[0.25, 0.75] * size, **labelling)
        with pytest.raises(ValueError, match="and one other"):
            each.merge(other)
        assert each.result().rows == 2 * size


def test_absent_rows_and_refused_batches_bring_no_label():
    accumulator, labelling = holding(["bad", "bad"], pos_label="bad"), {"pos_label": "bad"}
    with pytest.raises(ValueError, match="probs"):
        accumulator.update(["odd"], probs=[2.0], **labelling)
    accumulator.update(["odd", "ok"], probs=[0.5, 0.5], weights=[0, 1], **labelling)
    accumulator.update(["pad", "ok"], probs=[0.5, 0.1], ignore_index="pad", **labelling)
    assert accumulator.result()["roc_auc"].value == 0.75


@pytest.mark.parametrize("classes", [None, ["a", "b"]])
def test_the_positive_label_cannot_change(classes):
    first, second = (holding(["a", "b"], pos_label=label, classes=classes) for label in "ab")
    with pytest.raises(ValueError, match="positive label was 'a' and is now 'b'"):
        first + second


@pytest.mark.parametrize("function", [poprisk.dask.evaluate, poprisk.dask.roc_auc])
def test_a_third_label_in_another_partition(function):
    with pytest.raises(ValueError, match="y holds 5, but earlier rows held 3"):
        function(da.from_array([3, 7, 7, 5], 2), da.arange(4, chunks=2), pos_label=7)


@pytest.mark.parametrize("problem", ["probs", "gaussian"])
@pytest.mark.parametrize("scale", [1e-99, 1e99])
def test_the_scale_of_weights_changes_no_estimate(make_rows, streamed, problem, scale):
    rows, weights = make_rows(problem, 300), np.linspace(1, 3, 300)
    expected = pr.evaluate(**rows, weights=weights)
    for name, each in streamed(rows | {"weights": weights * scale}, 3).result().items():
        assert each.to_dict() == pytest.approx(expected[name].to_dict(), nan_ok=True), name


def test_weights_whose_squares_leave_float64_are_refused():
    with pytest.raises(ValueError, match=r"weights is 1e\+200 at row 1.* divide"):
        holding([0, 1], weights=[1, 1e200])
    light = holding([0, 1], weights=[1e-200] * 2)
    with pytest.raises(ValueError, match=r"weights average under.* multiply"):
        light.result()
    total = light + holding([0, 1]) + holding([0, 9], weights=[1, 1e200], ignore_index=9)
    assert total.result()["brier_score"].value == 1 / 16


@pytest.mark.parametrize("size", [1, 5000])
def test_fractions_are_no_third_label_when_1_is_named(size):
    accumulator = holding([0.5, 1], size, pos_label=1) + holding([0, 1], size, pos_label=1)
    assert accumulator.result()["base_rate"].value == 0.625
