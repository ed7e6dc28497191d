"""Any array-like in any layout gives the result of a contiguous NumPy copy."""

import numpy as np
import pytest

import poprisk as pr
from poprisk._inputs.groups import as_groups
from support import reference as ref
from support.arrays import LAYOUTS, random_logits, random_weights
from support.losses import ELEMENTWISE, LOSSES, MULTICLASS, convert
from support.tolerance import assert_close, assert_same_bits

Y = np.array([0, 1, 1, 0, 1])
P = np.array([1, 6, 4, 5, 7]) / 8
LOG_LOSS = -np.log([7 / 8, 6 / 8, 4 / 8, 3 / 8, 7 / 8]).mean()
# The library that each kind needs, and how it is made from a NumPy array.
KINDS = {
    "list": ("numpy", lambda _, x: x.tolist()),
    "objects": ("numpy", lambda _, x: x.astype(object)),
    "pandas": ("pandas", lambda pd, x: pd.Series(x) if x.ndim == 1 else pd.DataFrame(x)),
    "nullable": ("pandas", lambda pd, x: pd.DataFrame(x).convert_dtypes().squeeze(axis=1)),
    "polars": ("polars", lambda pl, x: pl.Series(x) if x.ndim == 1 else pl.DataFrame(x)),
    "arrow": ("pyarrow", lambda pa, x: pa.chunked_array([x[:2], x[2:]]) if x.ndim == 1 else x),
    "torch": ("torch", lambda torch, x: torch.tensor(x, requires_grad=x.dtype.kind == "f")),
    "jax": ("jax.numpy", lambda jnp, x: jnp.asarray(x)),
}


@pytest.mark.parametrize("loss", LOSSES, ids=str)
def test_loss_layouts(rng, dtype, loss):
    cases = [((3, 19), 5), ((2, 3), 70)] if loss in MULTICLASS + ELEMENTWISE else [(1031, 2)]
    for rows, classes in cases:
        data, weights = loss.sample(rng, rows, dtype, classes), random_weights(rng, rows)
        for name, layout in LAYOUTS.items():
            options = {"reductions": ["none"], "weights": layout(weights), "note": name}
            loss.check(convert(data, layout), dtype, **options)
        loss.check(convert(data, lambda x: np.broadcast_to(x[:1], x.shape)), dtype)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("given", [np.float16, np.float32, np.float64])
def test_other_layouts(isa, rng, given, layout):
    for classes in (5, 70):
        x, y = random_logits(rng, (3, 19, classes), given), rng.integers(classes, size=(3, 19))
        assert_close(pr.softmax(layout(x)), ref.softmax(x), given)
        assert_close(pr.sigmoid(layout(x)), ref.sigmoid(x), given)
        assert_close(pr.accuracy(layout(y), logits=layout(x)), ref.top_k_hits(y, x).mean())
        _, gradient = pr.cross_entropy_grad(layout(y), logits=layout(x), reduction="sum")
        expected, _ = ref.cross_entropy_grad(ref.one_hot(y, classes), ref.log_softmax(x))
        assert_close(gradient, expected, given)
    y, scores = rng.integers(2, size=1031), random_logits(rng, 1031, given)
    view = layout(scores.copy())
    assert_close(pr.roc_auc(layout(y), view), ref.roc_auc(ref.sweep(y, scores)))
    assert pr.confusion(layout(y), logits=view).tp == np.sum(y[scores >= 0])
    assert_same_bits(view.astype(given), scores)


def test_broadcast_along_the_classes(dtype):
    logits = np.broadcast_to(np.array([[1], [2]], dtype), (2, 70))
    assert_close(pr.cross_entropy([0, 69], logits=logits), np.log(70), dtype)


def test_memory_map(tmp_path):
    np.save(tmp_path / "p.npy", P)
    assert_close(pr.cross_entropy(Y, probs=np.load(tmp_path / "p.npy", mmap_mode="r")), LOG_LOSS)


@pytest.mark.parametrize(("module", "make"), KINDS.values(), ids=KINDS)
def test_array_kinds(module, make):
    library = pytest.importorskip(module)
    y, p, columns, weights = (
        make(library, x) for x in (Y, P, np.stack([1 - P, P], 1), np.full(5, 0.5))
    )
    # JAX narrows to float32.
    assert_close(pr.cross_entropy(y, probs=p, weights=weights), LOG_LOSS, np.float32)
    assert_close(pr.cross_entropy(y, probs=columns), LOG_LOSS, np.float32)
    assert_close(pr.squared_error(y, mean=p), np.mean((Y - P) ** 2), np.float32)
    assert_close(pr.roc_auc(y, p), 5 / 6)
    assert type(pr.softmax(columns)) is np.ndarray


def test_every_float16_value_is_read_exactly(isa):
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    x = x[np.isfinite(x)]
    assert pr.squared_error(x.astype(np.float32), mean=x, reduction="sum") == 0


@pytest.mark.parametrize("module", ["torch", "jax.numpy", "ml_dtypes"])
def test_bfloat16(isa, rng, module):
    library = pytest.importorskip(module)

    def narrow(x):
        if module == "torch":
            return library.tensor(x).bfloat16()
        return (np if module == "ml_dtypes" else library).asarray(x, dtype=library.bfloat16)

    for classes in (5, 83):
        # Eighths below 16 are exact in bfloat16.
        x = (rng.integers(-127, 128, (19, classes)) / 8).astype(np.float32)
        y = rng.integers(classes, size=19)
        expected = ref.cross_entropy(ref.one_hot(y, classes), ref.log_softmax(x)).mean()
        assert_close(pr.cross_entropy(y, logits=narrow(x)), expected, np.float32)
        assert_close(pr.cross_entropy(y, logits=narrow(x).T, axis=0), expected, np.float32)
        assert_close(pr.softmax(narrow(x)), ref.softmax(x), np.float32)
        assert pr.softmax(narrow(x)).dtype == np.float32
        assert_close(pr.roc_auc(y % 2, narrow(x[:, 0])), ref.roc_auc(ref.sweep(y % 2, x[:, 0])))
    assert pr.confusion([1], scores=narrow(np.float32([0.7])), threshold=0.7).tp == 1


@pytest.mark.parametrize("given", ["Int64", "boolean", "category"])
def test_pandas_label_types(given):
    pd = pytest.importorskip("pandas")
    y = pd.Series(Y).astype(given)
    assert_close(pr.cross_entropy(y, probs=P), LOG_LOSS)
    y[3] = np.nan if given == "category" else pd.NA
    with pytest.raises(ValueError, match="row 3"):
        pr.cross_entropy(y, probs=P)


@pytest.mark.parametrize("given", ["string", "category", object])
def test_pandas_named_labels(given):
    pd = pytest.importorskip("pandas")
    y = pd.Series(np.array(["ok", "bad"])[Y], dtype=given)
    assert_close(pr.roc_auc(y, P, pos_label="bad"), 5 / 6)
    y[3] = None
    with pytest.raises(ValueError, match="row 3"):
        pr.roc_auc(y, P, pos_label="bad")


@pytest.mark.parametrize(("module", "make"), [("polars", "Series"), ("pyarrow", "array")])
def test_nulls_raise(module, make):
    make = getattr(pytest.importorskip(module), make)
    with pytest.raises(ValueError, match="row 1"):
        pr.roc_auc(make([0, None, 1]), P[:3])
    with pytest.raises(ValueError, match="row 1"):
        pr.roc_auc(Y[:3], make([0.5, None, 0.25]))


def test_pandas_indexes_must_agree():
    pd = pytest.importorskip("pandas")
    y, p = pd.Series(Y, index=[4, 3, 2, 1, 0]), pd.Series(P)
    for metric in (pr.cross_entropy, pr.brier_score, pr.accuracy, pr.roc_auc, pr.confusion):
        with pytest.raises(ValueError, match="index"):
            metric(y, probs=p)
        with pytest.raises(ValueError, match="index"):
            metric(y, probs=P, weights=p)
    with pytest.raises(ValueError, match="index"):
        pr.gaussian_nll(y, mean=P, var=p)
    assert_close(pr.cross_entropy(y, probs=P), LOG_LOSS)
    assert_close(pr.cross_entropy(y, probs=p.set_axis(y.index)), LOG_LOSS)


@pytest.mark.parametrize("rows", [4, 2000])
@pytest.mark.parametrize("given", ["Float32", "float[pyarrow]"])
def test_nullable_tables_keep_their_precision(rows, given):
    pd, _ = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    probs = pd.DataFrame(np.tile(np.float32([0.3, 0.7]), (rows, 1))).astype(given)
    y = np.ones(rows, int)
    assert pr.confusion(y, probs=probs, threshold=0.7).tp == rows
    probs.iloc[2, 1] = None
    with pytest.raises(ValueError, match="row 2"):
        pr.confusion(y, probs=probs)


@pytest.mark.parametrize("rows", [4, 2000])
def test_nullable_tables_keep_long_integers(rows):
    pd = pytest.importorskip("pandas")
    y = np.arange(2 * rows).reshape(2, rows).T % 2
    scores = pd.DataFrame(2**60 + y).astype("Int64")
    assert pr.roc_auc(y, scores) == 1
    scores.iloc[2, 1] = None
    with pytest.raises(ValueError, match=r"row \(2, 1\)"):
        pr.roc_auc(y, scores)


@pytest.mark.parametrize(
    ("module", "make"),
    [
        ("pandas", lambda pd, x: pd.Series(x, dtype="Int64")),
        ("polars", lambda pl, x: pl.Series(x)),
        ("pyarrow", lambda pa, x: pa.array(x)),
        ("pyarrow", lambda pa, x: pa.array(x).dictionary_encode(null_encoding="encode")),
    ],
)
def test_long_identifiers_stay_apart_beside_a_null(module, make):
    values = [2**60 + 1, None, 2**60, 2**60 + 1, 2**60 + 2]
    column = make(pytest.importorskip(module), values)
    groups = as_groups(column, (5,))
    assert groups.keys == [2**60, 2**60 + 1, 2**60 + 2, None]
    assert groups.codes.tolist() == [1, 3, 0, 1, 2]
    with pytest.raises(ValueError, match="clusters is missing at row 1"):
        pr.estimate("brier_score", Y, probs=P, clusters=column)


@pytest.mark.parametrize(
    ("module", "make"),
    [
        ("numpy", lambda _, x: x),
        ("numpy", lambda np, x: np.ma.masked_equal([item or 0 for item in x], 0)),
        ("pandas", lambda pd, x: pd.Series(x, dtype="Int64")),
        ("pandas", lambda pd, x: pd.Series(x, dtype="Int64").to_frame()),
        ("pandas", lambda pd, x: pd.array(x, dtype="UInt64")),
        ("polars", lambda pl, x: pl.Series(x)),
        ("polars", lambda pl, x: pl.Series(x).to_frame()),
        ("pyarrow", lambda pa, x: pa.array(x)),
        ("pyarrow", lambda pa, x: pa.chunked_array([x[:2], x[2:]])),
    ],
)
def test_long_integers_stay_apart_beside_a_null_in_an_absent_row(module, make):
    names = [2**60, 2**60 + 1, 2**60 + 2]
    column = make(pytest.importorskip(module), [names[0], names[1], None, names[2]])
    weights = [1, 1, 0, 1]
    found = pr.confusion(column, [names[1]] * 2 + [names[0]] * 2, classes=names, weights=weights)
    assert found.matrix.tolist() == [[0, 1, 0], [0, 1, 0], [1, 0, 0]]
    with pytest.raises(ValueError, match=r"scores is missing at row \(?2.*would round"):
        pr.roc_auc([0, 1, 0, 0], column, weights=weights)


def test_a_table_of_long_integers_and_floats_is_one_of_floats():
    pl = pytest.importorskip("polars")
    table = pl.DataFrame({"time": [2**60 + 1, 2**60 + 2], "value": [0.5, None]})
    assert pr.squared_error([[2.0**60, 1.5]] * 2, mean=table, weights=[1, 0]) == 0.5


def test_a_multi_index_gives_groups():
    index = pytest.importorskip("pandas").MultiIndex.from_arrays([list("bab"), [1, 2, 1]])
    groups = as_groups(index, (3,))
    assert groups.keys == [("a", 2), ("b", 1)]
    assert groups.codes.tolist() == [1, 0, 1]
