"""Strings get the codes that a Python dictionary would give them, whatever holds them."""

import numpy as np
import pytest

import poprisk as pr
from poprisk._inputs.factorize import factorize

# Every size around a word, differing in one place each, and alike in bytes but not in width.
WORDS = [
    "",
    *("a" * size for size in range(1, 35)),
    *("a" * at + "b" + "a" * (size - at - 1) for size in range(1, 35) for at in range(size)),
    *("ab", "\u6261", "é", "日本語", "\U0001f600", "\0a", "a\0a"),
]


def chunked(pa, items, kind):
    whole = pa.array(["skipped"] * 3 + items, kind)[3:]
    return pa.chunked_array([whole[:5], whole[5:5], whole[5:700], whole[700:]])


def appended(pl, items):
    return pl.concat([pl.Series(["skipped", *items[:5]])[1:], pl.Series(items[5:])], rechunk=False)


HOLDERS = {
    "list": ("numpy", lambda _, items: items),
    "objects": ("numpy", lambda np, items: np.array(items, object)),
    "pandas": ("pandas", lambda pd, items: pd.Series(items, dtype="string")),
    "polars": ("polars", appended),
    "polars categorical": ("polars", lambda pl, items: pl.Series(items, dtype=pl.Categorical)),
    "arrow": ("pyarrow", lambda pa, items: pa.array(items)),
    "arrow chunks": ("pyarrow", lambda pa, items: chunked(pa, items, pa.string())),
    "arrow large": ("pyarrow", lambda pa, items: chunked(pa, items, pa.large_string())),
    "arrow views": ("pyarrow", lambda pa, items: chunked(pa, items, pa.string_view())),
}


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("rows", [20, 40_000])
@pytest.mark.parametrize("holder", HOLDERS)
def test_codes_count_up_as_strings_appear(rng, holder, rows, missing):
    # Decoding makes equal strings separate objects.
    items = [WORDS[at].encode().decode() for at in rng.integers(len(WORDS), size=rows)]
    if missing:
        items[3::7] = [None] * len(items[3::7])
    module, make = HOLDERS[holder]
    codes, names = factorize(make(pytest.importorskip(module), items), "y")
    assert names == [item for item in dict.fromkeys(items) if item is not None]
    assert [names[code] if code >= 0 else None for code in codes] == items


@pytest.mark.parametrize("width", [1, 2, 3, 4, 7, 8, 9, 16, 17, 34])
def test_strings_of_fixed_width(rng, width):
    items = rng.choice([word for word in WORDS if word.isascii() and len(word) <= width], 5000)
    for array in items, items.astype("S"):
        codes, names = factorize(array, "y")
        assert names == list(dict.fromkeys(array.tolist()))
        assert np.array_equal(np.array(names)[codes], array)


def test_a_subclass_of_str_is_the_same_label():
    assert factorize(["a", np.str_("a"), "b"], "y").codes.tolist() == [0, 0, 1]


def test_a_missing_label_beside_a_single_class_is_not_the_negative_one():
    with pytest.raises(ValueError, match="row 1"):
        pr.brier_score(["a", None], probs=[0.5, 0.5], pos_label="a")


def test_arrow_dictionaries_may_hold_repeats_and_nulls_and_differ_by_chunk():
    pa = pytest.importorskip("pyarrow")
    first = pa.DictionaryArray.from_arrays([0, 1, 2, 3, None], ["a", "b", "a", None])
    second = pa.DictionaryArray.from_arrays([1, 0, 2], ["c", None, "b"])
    for column in first, pa.chunked_array([first, first[2:], second]):
        codes, names = factorize(column, "y")
        assert len(set(names)) == len(names)
        assert [names[code] if code >= 0 else None for code in codes] == column.to_pylist()


@pytest.mark.parametrize("predicted", [["a", "b"], ["b", "a"]])
def test_hits_are_float64_however_labels_are_coded(predicted):
    hits = pr.accuracy(["a", "b"], predicted, weights=[0.1, 0.1], reduction="none")
    assert hits.tolist() == [0.1 * (predicted[0] == "a")] * 2


def test_one_string_as_an_object_is_a_label():
    assert pr.accuracy(np.array("a", object), "a") == 1


def test_labels_that_are_all_missing_are_reported_as_missing():
    with pytest.raises(ValueError, match=r"y is missing .*at row 0"):
        pr.accuracy([None, None], ["a", "b"])
