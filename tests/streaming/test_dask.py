"""Dask collections give what the same rows give in memory."""

import os

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import poprisk as pr

da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
prd = pytest.importorskip("poprisk.dask")

FILES = 10


@pytest.fixture(scope="module")
def table(make_rows):
    y, p = make_rows("probs", 5_000).values()
    rng = np.random.default_rng(1)
    columns = {"weight": rng.random(len(y)), "site": rng.choice(list("abc"), len(y))}
    return pd.DataFrame({"y": y, "p": p, "q": 1 - p, "user": np.arange(len(y)) // 5, **columns})


@pytest.fixture(scope="module")
def frame(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parquet")
    for number, rows in enumerate(np.split(np.arange(len(table)), FILES)):
        table.iloc[rows].to_parquet(folder / f"{number:02}.parquet")
    return dd.read_parquet(folder)


@pytest.fixture
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.wait_for_workers(2, timeout=120)
        yield client


def arguments(rows):
    return {"y": rows.y, "probs": rows.p, "weights": rows.weight}


def test_parquet_on_a_cluster(client, frame, table, assert_same):
    whole = pr.evaluate(**arguments(table), groups=table.site)
    for exact in True, False:
        assert_same(prd.evaluate(**arguments(frame), groups=frame.site, exact=exact), whole)
    auc = prd.roc_auc(**arguments(frame))
    assert auc == pytest.approx(roc_auc_score(table.y, table.p, sample_weight=table.weight), 1e-12)


@pytest.mark.parametrize("function", ["evaluate", "roc_auc"])
def test_a_worker_ends_midway(client, frame, table, assert_same, tmp_path, function):
    workers = set(client.run(os.getpid).values())

    def end_own_worker_once(partition):
        """The first worker to meet its third partition ends, and its results so far with it."""
        (tmp_path / f"{os.getpid()}-{partition.user.min()}").touch()
        if os.getpid() in workers and len(list(tmp_path.glob(f"{os.getpid()}-*"))) == 3:
            try:
                with (tmp_path / "ended").open("x") as file:
                    file.write(str(os.getpid()))
            except FileExistsError:
                return partition
            os._exit(1)
        return partition

    risky = frame.map_partitions(end_own_worker_once, meta=frame._meta)
    result = getattr(prd, function)(**arguments(risky))
    client.wait_for_workers(2, timeout=120)
    assert int((tmp_path / "ended").read_text()) in workers - set(client.run(os.getpid).values())
    if function == "evaluate":
        assert_same(result, pr.evaluate(**arguments(table)))
    else:
        assert result == pytest.approx(pr.roc_auc(**arguments(table)), rel=1e-12)


def test_columns_tables_and_empty_partitions(frame, table, assert_same):
    def given(rows):
        rows = rows[(rows.user >= 450) & (rows.site != "c")]
        groups = {"site": rows.site, "heavy": rows.weight > 0.5}
        return {"y": rows.y, "probs": rows[["q", "p"]], "groups": groups}

    assert_same(
        prd.evaluate(**given(frame), threshold=0.3), pr.evaluate(**given(table), threshold=0.3)
    )


def test_clusters_within_partitions(frame, table):
    ours = prd.evaluate(frame.y, probs=frame.p, clusters=frame.user)["cross_entropy"]
    whole = pr.evaluate(table.y, probs=table.p, clusters=table.user)["cross_entropy"]
    assert ours.stderr == pytest.approx(whole.stderr)


@pytest.mark.parametrize("problem", ["logits", "multiclass", "gaussian"])
def test_arrays_with_unlike_chunks(make_rows, streamed, assert_same, problem):
    rows = make_rows(problem, 700)
    lazy = {
        name: da.from_array(column, (60 + 25 * i, 3)[: column.ndim])
        for i, (name, column) in enumerate(rows.items())
    }
    assert_same(prd.evaluate(**lazy), streamed(rows, 1).result())


def test_one_spread_for_all_rows(make_rows, assert_same):
    y, mean, _ = make_rows("gaussian", 300).values()
    report = prd.evaluate(da.from_array(y, 100), mean=da.from_array(mean, 100), std=1.5)
    assert_same(report, pr.evaluate(y, mean=mean, std=1.5))


@pytest.mark.parametrize("partitions", [1, 3, 40])
@pytest.mark.parametrize("shape", ["distinct", "sorted", "mostly tied", "all tied", "infinite"])
def test_auc_by_range(rng, shape, partitions):
    z = rng.standard_normal(2_400)
    y = z + rng.standard_normal(len(z)) > 0
    scores = {
        "distinct": z,
        "sorted": np.sort(z),
        "mostly tied": np.where(abs(z) < 1.5, 0, z),
        "all tied": np.ones(len(z)),
        "infinite": np.where(abs(z) > 1, z * np.inf, z),
    }[shape]
    auc = prd.roc_auc(*(da.from_array(array, len(z) // partitions) for array in (y, scores)))
    assert auc == pytest.approx(roc_auc_score(y, scores.clip(-9, 9)), rel=1e-12)


@pytest.mark.parametrize("tied", [0, 0.9])
def test_no_task_holds_more_than_its_range_or_takes_threads(rng, monkeypatch, set_threads, tied):
    from poprisk._streaming import ranges

    area_within, seen = ranges.area_within, []

    def watched(*runs):
        seen.append((sum(run.size for run in runs), pr.runtime_info().threads))
        return area_within(*runs)

    monkeypatch.setattr(ranges, "area_within", watched)
    set_threads(2)
    scores = da.from_array(rng.standard_normal(80_000) * (rng.random(80_000) > tied), 10_000)
    assert prd.roc_auc(scores > 0, scores) == pytest.approx(1)
    sizes, threads = zip(*seen, strict=True)
    assert max(sizes) < 1.3 * (1 - tied) * 10_000
    assert set(threads) == {1}
    assert pr.runtime_info().threads == 2


def test_multilabel_auc_is_not_pooled_unasked():
    y = da.from_array(np.eye(4, 3), (2, 3))
    with pytest.raises(ValueError, match="a label for each of 3 columns"):
        prd.roc_auc(y, y)


def test_undefined_auc_warns():
    with pytest.warns(pr.UndefinedMetricWarning):
        assert np.isnan(prd.roc_auc(da.ones(8, chunks=2), da.arange(8, chunks=2)))


@pytest.mark.parametrize("function", [prd.evaluate, prd.roc_auc])
def test_messages(function):
    y, p = da.arange(8, chunks=4) % 2, da.from_array([0.5] * 6 + [np.nan, 0.5], 4)
    with pytest.raises(ValueError, match=r"in partition 1, probs holds NaN.* at row 2"):
        function(y, probs=p)
    with pytest.raises(ValueError, match="y has 7, probs has 8"):
        function(y[1:], probs=p)
    with pytest.raises(TypeError, match="y is a list, not a Dask array"):
        function([0, 1] * 4, probs=p)
    with pytest.raises(ValueError, match="transpose"):
        function(y, probs=da.ones((2, 8)) / 2, axis=0)


@pytest.mark.parametrize("function", [prd.evaluate, prd.roc_auc])
def test_nothing_to_evaluate(function):
    empty = da.from_array(np.zeros(0))
    with pytest.raises(ValueError, match="no rows"):
        function(empty, logits=empty)
    with pytest.raises(TypeError, match="probs is a dict"):
        function(empty, probs={})
