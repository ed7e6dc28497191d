"""A stream gives the report of `evaluate`."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax
from sklearn.metrics import log_loss, roc_auc_score

import poprisk as pr

COUNT = 600
BINARY = ["probs", "logits", "scores", "two columns"]


def merged_at_random(accumulators, random):
    while len(accumulators) > 1:
        random.shuffle(accumulators)
        accumulators.append(accumulators.pop().merge(accumulators.pop()))
    return accumulators[0]


@pytest.mark.parametrize("problem", [*BINARY, "gaussian"])
@settings(derandomize=True, deadline=None, database=None, max_examples=12)
@given(
    cuts=st.lists(st.integers(0, COUNT), max_size=12).map(sorted),
    exact=st.booleans(),
    weighted=st.booleans(),
    grouped=st.booleans(),
    random=st.randoms(),
)
def test_any_split_and_merge_order(
    make_rows, assert_same, problem, cuts, exact, weighted, grouped, random
):
    rows, rng = make_rows(problem, COUNT), np.random.default_rng(1)
    if weighted:
        rows["weights"] = rng.random(COUNT) * (rng.random(COUNT) < 0.9)
    if grouped:
        rows["groups"] = rng.choice(np.array(["b", "a", None]), COUNT)
    workers = [pr.Accumulator(exact=exact) for _ in range(4)]
    for part in np.split(rng.permutation(COUNT), cuts):
        random.choice(workers).update(**{name: column[part] for name, column in rows.items()})
    assert_same(merged_at_random(workers, random).result(), pr.evaluate(**rows))


@settings(derandomize=True, deadline=None, database=None, max_examples=12)
@given(cuts=st.lists(st.integers(0, COUNT), max_size=8).map(sorted), exact=st.booleans())
def test_multiclass_lacks_only_the_ranking_of_each_class(make_rows, streamed, cuts, exact):
    rows = make_rows("multiclass", COUNT) | {"weights": np.linspace(0, 1, COUNT)}
    report, whole = streamed(rows, cuts, exact=exact).result(), pr.evaluate(**rows)
    assert "roc_auc" not in report
    assert "AUC" in " ".join(report.notes)
    for name in ("cross_entropy", "brier_score", "accuracy", "calibration_error"):
        assert report[name].to_dict() == pytest.approx(whole[name].to_dict(), nan_ok=True)
    np.testing.assert_allclose(report.confusion.matrix, whole.confusion.matrix)


def test_agrees_with_scikit_learn_through_many_full_buffers(make_rows, streamed):
    rows = make_rows("probs", 100_000)
    report = streamed(rows, 400).result()
    assert report.rows == 100_000
    assert report["roc_auc"].value == pytest.approx(roc_auc_score(*rows.values()), rel=1e-12)
    assert report["cross_entropy"].value == pytest.approx(log_loss(*rows.values()), rel=1e-12)
    np.testing.assert_equal(report.sweep.to_dict(), pr.sweep(**rows).to_dict())


def test_shards():
    first, second = pr.Accumulator(), pr.Accumulator()
    first.update([0, 1], [1, 2])
    second.update([0, 1], [3, 4])
    assert (first + second).result()["roc_auc"].value == 0.75
    assert first.merge(second, first).result().rows == 6


def test_merging_changes_neither_side(make_rows, streamed, assert_same):
    rows = make_rows("probs", COUNT)
    accumulator = streamed(rows, 6)
    accumulator.merge(accumulator).update(**rows)
    assert_same(accumulator.result(), pr.evaluate(**rows))


@pytest.mark.parametrize("options", [{"threshold": 0.7}, {"costs": pr.Costs(fp=1, fn=4)}])
@pytest.mark.parametrize("problem", ["probs", "logits"])
def test_threshold_and_costs(make_rows, streamed, assert_same, problem, options):
    rows = make_rows(problem, COUNT)
    assert_same(streamed(rows, 5, **options).result(), pr.evaluate(**rows, **options))


@pytest.mark.parametrize("problem", ["probs", "multiclass", "gaussian"])
def test_clusters_within_updates(make_rows, streamed, problem):
    rows, loss = make_rows(problem, COUNT), "gaussian_nll" if problem == "gaussian" else None
    whole = pr.evaluate(**rows, clusters=np.arange(COUNT) // 5)
    report = streamed(rows | {"clusters": np.arange(COUNT) % 100 // 5}, 6).result()
    name = loss or "cross_entropy"
    assert report[name].to_dict() == pytest.approx(whole[name].to_dict(), nan_ok=True)
    assert report[name].stderr != pr.evaluate(**rows)[name].stderr
    if problem == "probs":
        assert report["roc_auc"].value == pytest.approx(whole["roc_auc"].value)
        assert not report["roc_auc"].low >= 0
        assert "cluster" in report["roc_auc"].note


@pytest.mark.parametrize("precision", ["float16", "bfloat16", "float32"])
def test_padded_tensors_with_weights_and_groups_per_sequence(assert_same, rng, precision):
    torch = pytest.importorskip("torch")
    y = torch.tensor(rng.choice([-1, 1, -100], (60, 20)))
    logits = torch.tensor(rng.standard_normal((60, 20, 2))).to(getattr(torch, precision))
    logits[y == -100] = np.nan
    rows = {"y": y, "logits": logits, "weights": rng.random(60), "groups": np.arange(60) % 3}
    accumulator = pr.Accumulator()
    for start in range(0, 60, 7):
        part = {name: column[start : start + 7] for name, column in rows.items()}
        accumulator.update(**part, ignore_index=-100)
    assert_same(accumulator.result(), pr.evaluate(**rows, ignore_index=-100))


@pytest.mark.parametrize("labelling", [{"pos_label": "bad"}, {"classes": ["ok", "bad"]}])
def test_named_labels_one_row_at_a_time(make_rows, assert_same, labelling):
    y, p = make_rows("probs", 200).values()
    table = pd.DataFrame({"y": np.where(y, "bad", "ok"), "p": p, "a": ["u", None] * 100, "b": 7})
    accumulator = pr.Accumulator()
    for i in range(len(table)):
        row = table[i : i + 1]
        accumulator.update(row.y, probs=row.p, groups=row[["a", "b"]], **labelling)
    whole = pr.evaluate(table.y, probs=table.p, groups=table[["a", "b"]], **labelling)
    assert_same(accumulator.result(), whole)


def test_weights_and_fractions_in_only_some_batches(make_rows, assert_same):
    y, p = make_rows("probs", COUNT).values()
    y, weights = y.astype(float), np.ones(COUNT)
    y[250], weights[400:] = 0.5, np.linspace(1, 3, 200)
    accumulator = pr.Accumulator()
    for start in range(0, COUNT, 100):
        part = slice(start, start + 100)
        accumulator.update(y[part], probs=p[part], weights=weights[part] if start >= 400 else None)
    assert_same(accumulator.result(), pr.evaluate(y, probs=p, weights=weights))


@pytest.mark.parametrize("size", [50, 10_000])
@pytest.mark.parametrize("exact", [True, False])
def test_callers_may_reuse_their_arrays(make_rows, assert_same, size, exact):
    rows = make_rows("probs", 4 * size) | {"weights": np.linspace(1, 2, 4 * size)}
    reused = {name: column[:size].copy() for name, column in rows.items()}
    accumulator = pr.Accumulator(exact=exact)
    for start in range(0, 4 * size, size):
        for name, column in reused.items():
            column[:] = rows[name][start : start + size]
        accumulator.update(**reused)
    for column in reused.values():
        column[:] = 0
    assert_same(accumulator.result(), pr.evaluate(**rows))


def test_exact_keeps_few_bytes_a_row_and_fewer_with_ties(rng, streamed):
    y, scores = rng.random(400_000) < 0.5, rng.standard_normal(400_000, np.float32)
    assert streamed({"y": y, "scores": scores}, 20).nbytes < 6.1 * len(y)
    assert streamed({"y": y, "scores": scores.round(1)}, 20).nbytes < 2_000


def test_wide_rows_are_reduced_as_they_arrive(rng, streamed):
    y, logits = rng.integers(50_000, size=64), rng.standard_normal((64, 50_000), np.float32)
    logits[np.arange(32), y[:32]] = 12
    accumulator = streamed({"y": y, "logits": logits}, 4)
    assert accumulator.nbytes < 1.3e6
    loss = -log_softmax(logits.astype(float), axis=1)[np.arange(64), y].mean()
    assert accumulator.result()["cross_entropy"].value == pytest.approx(loss, rel=1e-5)


def test_empty_batches_change_nothing(make_rows, streamed):
    accumulator = streamed(make_rows("probs", COUNT), 3)
    before = pickle.dumps(accumulator)
    accumulator.update([], probs=[])
    accumulator.update(np.zeros(0), logits=np.zeros((0, 5)), groups=[])
    assert pickle.dumps(accumulator) == before

    fresh = pr.Accumulator()
    fresh.update([], probs=[])
    with pytest.raises(ValueError, match="no rows"):
        fresh.result()


def test_a_first_batch_of_ignored_rows(make_rows, assert_same):
    rows, accumulator = make_rows("probs", COUNT), pr.Accumulator(exact=False)
    accumulator.update([9, 9], probs=[np.nan, 5], ignore_index=9)
    with pytest.warns(pr.UndefinedMetricWarning):
        assert np.isnan(accumulator.result()["cross_entropy"].value)
    accumulator.update(**rows)
    assert_same(accumulator.result(), pr.evaluate(**rows))


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ({"y": [0, 1], "probs": [0.5, np.nan]}, "probs holds NaN.* at row 1"),
        ({"y": [0, 1], "probs": [0.5, 1.5]}, "probs holds 1.5 at row 1"),
        ({"y": [0, 2], "probs": [0.5, 0.5]}, "y is 2 at row 1"),
        ({"y": [0, 1], "probs": [[0.5, 0.5], [0.5, 0.6]]}, "sums to 1.1 at row 1"),
        ({"y": [0, 1], "probs": [0.5, 0.5], "weights": [1, -1]}, "weights is -1 at row 1"),
        ({"y": [0] * 9_000, "probs": [0.5] * 8_999 + [2]}, "at row 8999"),
        ({"y": [], "probs": [0.5]}, "shape"),
        ({"y": [0, 1], "logits": [0.5, 0.5]}, "was 'probs' and is now 'logits'"),
        ({"y": [0], "probs": [[0.5, 0.25, 0.25]]}, "was 'binary' and is now 'multiclass'"),
        ({"y": [0], "probs": [0.5], "groups": ["a"]}, "groups= was None"),
        ({"y": [0], "probs": [0.5], "clusters": ["a"]}, "clusters= was None"),
        ({"y": [0], "probs": [0.5], "classes": [0, 1]}, "classes= was None"),
    ],
)
def test_a_batch_that_raises_changes_nothing(make_rows, streamed, assert_same, batch, message):
    rows = make_rows("probs", COUNT)
    accumulator = streamed({name: column[:500] for name, column in rows.items()}, 5)
    with pytest.raises(ValueError, match=message):
        accumulator.update(**batch)
    accumulator.update(**{name: column[500:] for name, column in rows.items()})
    assert_same(accumulator.result(), pr.evaluate(**rows))


@pytest.mark.parametrize(
    "options", [{"exact": False}, {"threshold": 0.2}, {"costs": pr.Costs(fn=2)}]
)
def test_unlike_options_do_not_merge(options):
    with pytest.raises(ValueError, match="same options"):
        pr.Accumulator().merge(pr.Accumulator(**options))


def test_unlike_rows_do_not_merge(make_rows, streamed):
    with pytest.raises(ValueError, match="cannot join"):
        streamed(make_rows("probs", 10), 1) + streamed(make_rows("gaussian", 10), 1)
    with pytest.raises(TypeError, match="not list"):
        pr.Accumulator().merge([pr.Accumulator()])


def test_limits():
    with pytest.raises(ValueError, match="auc_tolerance"):
        pr.Accumulator(exact=False, auc_tolerance=1e-9)
    with pytest.raises(ValueError, match="beyond 2\\^53"):
        pr.Accumulator().update([0, 1], [2**60, 2**61])


def test_the_batch_that_brings_too_many_groups_is_refused(monkeypatch):
    for module in ("accumulator", "state"):
        monkeypatch.setattr(f"poprisk._streaming.{module}.MAX_GROUPS", 3)
    accumulator = pr.Accumulator()
    for group in "abcabc":
        accumulator.update([0, 1, 0, 1], [1.0, 2, 3, 4], groups=[group] * 4)
    with pytest.raises(ValueError, match="more than 3 groups"):
        accumulator.update([0], [1.0], groups=["d"])
    assert list(accumulator.result().groups) == ["a", "b", "c"]


def test_threads_may_share_one(make_rows):
    rows, accumulator = make_rows("probs", 5_000), pr.Accumulator()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: accumulator.update(**rows), range(40)))
    assert accumulator.result().rows == 200_000


def test_merging_in_another_process(make_rows, streamed, assert_same):
    rows = make_rows("probs", COUNT)
    halves = [streamed({k: v[i::2] for k, v in rows.items()}, 3, exact=False) for i in (0, 1)]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        total = pool.apply(pr.Accumulator.merge, halves)
    assert_same(total.result(), pr.evaluate(**rows))
