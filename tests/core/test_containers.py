"""Frames and tensors are read where they lie, and give the result of a NumPy copy."""

import numpy as np
import pytest

import poprisk as pr
from poprisk._inputs.arrays import as_numbers
from poprisk._inputs.tables import table_of
from support.arrays import random_distributions, random_weights
from support.tolerance import assert_same_bits

pd, pl, pa = map(pytest.importorskip, ("pandas", "polars", "pyarrow"))


def columns_of(matrix):
    return {f"c{k}": column.copy() for k, column in enumerate(matrix.T)}


FRAMES = {
    "pandas": lambda matrix: pd.DataFrame(columns_of(matrix), copy=False),
    "polars": lambda matrix: pl.DataFrame(columns_of(matrix)),
    "arrow": lambda matrix: pa.table(columns_of(matrix)),
}


@pytest.fixture(params=FRAMES.values(), ids=FRAMES)
def frame(request):
    return request.param


@pytest.mark.parametrize("shape", [(1, 3), (3, 2), (7, 32), (700, 5), (4099, 70)])
def test_frames_give_the_bits_of_an_array(rng, dtype, frame, shape):
    probs, soft = (random_distributions(rng, shape, dtype) for _ in range(2))
    y, weights = rng.integers(shape[1], size=shape[0]), random_weights(rng, shape[0])
    one_hot = np.eye(shape[1], dtype=np.int8)[y]
    assert np.shares_memory(
        table_of(held := frame(probs), -1)[-1], np.asarray(held[f"c{shape[1] - 1}"])
    )
    calls = [
        lambda as_held: pr.cross_entropy(y, probs=as_held(probs), weights=weights),
        lambda as_held: pr.cross_entropy(as_held(soft), logits=probs, label_smoothing=0.1),
        lambda as_held: pr.cross_entropy_grad(y, logits=as_held(probs))[1],
        lambda as_held: pr.kl_divergence(as_held(soft), probs=as_held(probs), reduction="none"),
        lambda as_held: pr.brier_score(y, logits=as_held(probs), ignore_index=-1),
        lambda as_held: pr.entropy(probs=as_held(probs), axis=1),
        lambda as_held: pr.accuracy(as_held(one_hot), probs=as_held(probs)),
        lambda as_held: pr.softmax(as_held(probs)),
        lambda as_held: pr.softmax(as_held(probs), axis=0),
        lambda as_held: pr.log_softmax(as_held(one_hot)),
        lambda as_held: pr.logsumexp(as_held(probs)),
    ]
    for call in calls:
        assert_same_bits(call(frame), call(np.asarray))


def test_bad_rows_of_a_frame_are_explained(frame):
    probs = np.full((5, 4), 0.25)
    probs[3, 2] = 0.5
    with pytest.raises(ValueError, match=r"probs sums to 1\.25 at row 3"):
        pr.cross_entropy([0] * 5, probs=frame(probs))
    with pytest.raises(ValueError, match=r"y sums to 1\.25 at row 3"):
        pr.cross_entropy(frame(probs), logits=probs)
    with pytest.raises(ValueError, match=r"y has shape \(4,\) and probs has shape \(5, 4\)"):
        pr.cross_entropy([0] * 4, probs=frame(probs))


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_a_null_in_a_frame_is_missing(make):
    with pytest.raises(ValueError, match="missing value at row 1"):
        pr.entropy(logits=make({"a": [0.0, 1.0], "b": [0.0, None], "c": [1.0, 1.0]}))


def test_unlike_columns_and_chunks_are_joined_without_changing_the_frame():
    expected = pr.softmax([[0.0, 1.0, 2.0]] * 20)
    mixed = pl.DataFrame({"a": [0] * 20, "b": np.ones(20, np.float32), "c": [2.0] * 20})
    half = mixed.head(10).cast(pl.Float64)
    chunked = half.vstack(half)
    assert chunked.n_chunks() == 2
    assert_same_bits(pr.softmax(mixed), expected)
    assert_same_bits(pr.softmax(chunked), expected)
    assert chunked.n_chunks() == 2


def test_the_index_and_columns_of_a_frame_are_still_checked():
    probs, y = FRAMES["pandas"](np.full((2, 4), 0.25)), pd.Series([0, 1], index=[1, 0])
    for loss in (pr.cross_entropy, pr.cross_entropy_grad):
        with pytest.raises(ValueError, match="different pandas indexes"):
            loss(y, logits=probs)
        with pytest.raises(ValueError, match="in another order"):
            loss(["c0", "c1"], logits=probs, classes=["c1", "c0", "c2", "c3"])


@pytest.mark.parametrize("odd", ["y", "mean", "std", "weights"])
def test_any_one_column_out_of_order_is_refused(odd):
    given = {
        name: pd.Series([1.0, 2.0], index=[1, 0] if name == odd else None)
        for name in ("y", "mean", "std", "weights")
    }
    with pytest.raises(ValueError, match="different pandas indexes"):
        pr.gaussian_nll(**given)


@pytest.mark.parametrize(
    "name", ["bool", "uint8", "int8", "int16", "int64", "uint32", "float16", "bfloat16", "float64"]
)
def test_tensors_of_every_type_and_layout(name):
    torch = pytest.importorskip("torch")
    whole = (torch.arange(60).reshape(6, 10) % 7).to(getattr(torch, name))
    views = [whole, whole.T, whole[1:, 3::2], whole[2].expand(4, 10), whole[2, 3], whole[:0]]
    if whole.is_floating_point():
        views += [torch._neg_view(whole), torch.nn.Parameter(whole)]
    for view in views:
        expected = pr.sigmoid(np.array(view.tolist(), float).reshape(view.shape))
        np.testing.assert_allclose(pr.sigmoid(view), expected, rtol=1e-5)


def test_a_list_of_classes_may_change_between_calls():
    classes, probs = ["a", "b", "c"], [[0.5, 0.25, 0.25]]
    assert pr.brier_score(["a"], probs=probs, classes=classes) == 0.375
    classes.reverse()
    assert pr.brier_score(["a"], probs=probs, classes=classes) == 0.875
    classes[0] = "b"
    with pytest.raises(ValueError, match="repeated"):
        pr.brier_score(["a"], probs=probs, classes=classes)


def test_a_tensor_without_values_is_refused():
    torch = pytest.importorskip("torch")
    with pytest.raises(TypeError, match="functionalize"):
        torch.func.functionalize(pr.softmax)(torch.ones(3, 4))


@pytest.mark.parametrize("name", ["float32", "bfloat16"])
def test_a_gradient_without_memory_holds_zeros(name):
    torch = pytest.importorskip("torch")
    zeros = torch._efficientzerotensor((7, 4), dtype=getattr(torch, name))
    np.testing.assert_array_equal(pr.softmax(zeros[1:]), np.full((6, 4), 0.25))


def test_the_array_of_a_tensor_outlives_its_data():
    torch = pytest.importorskip("torch")
    tensor = torch.ones(2**24)
    array = as_numbers(tensor, "x")
    tensor.data = torch.zeros(3)
    assert array[-1] == 1
