"""Saving and loading."""

import datetime
import errno
import io
import json
import os
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import poprisk as pr
from poprisk._streaming.storage import _seal_of

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def saved(make_rows, streamed, tmp_path):
    streamed(make_rows("probs", 200), 2).save(tmp_path / "state")
    return tmp_path / "state"


def replace_member(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        del members["seal"]
        for member, contents in members.items():
            archive.writestr(member, contents)
        archive.writestr("seal", _seal_of(archive))


@pytest.mark.parametrize("problem", ["logits", "multiclass", "gaussian"])
@pytest.mark.parametrize("options", [{}, {"exact": False, "auc_tolerance": 0.05}])
def test_a_loaded_state_carries_on(make_rows, streamed, assert_same, tmp_path, problem, options):
    rows = make_rows(problem, 900) | {"groups": np.arange(900) % 2, "weights": np.arange(900) % 7}
    accumulator = streamed(rows, 9, **options)
    accumulator.save(tmp_path / "state")
    loaded = pr.Accumulator.load(str(tmp_path / "state"))
    assert loaded.result().to_json() == accumulator.result().to_json()
    for each in accumulator, loaded:
        each.update(**rows)
    assert_same(loaded.result(), accumulator.result())
    assert os.listdir(tmp_path) == ["state"]


def test_options_are_kept_even_without_rows(tmp_path):
    accumulator = pr.Accumulator(exact=False, threshold=np.inf, costs=pr.Costs(fn=3))
    accumulator.save(tmp_path / "state")
    assert repr(pr.Accumulator.load(tmp_path / "state") + accumulator) == repr(accumulator)


def test_group_keys_keep_their_types(tmp_path):
    keys = ["1", 1, 2.5, np.inf, None, b"x", ("a", 2), Decimal("0.1"), datetime.date(2024, 2, 29)]
    keys += [datetime.datetime(2024, 1, 1, 12, tzinfo=datetime.UTC)]
    accumulator = pr.Accumulator()
    accumulator.update(
        [0, 1, 0, 1] * len(keys),
        [1, 2, 3, 4] * len(keys),
        groups=np.fromiter(keys, object).repeat(4),
    )
    accumulator.save(tmp_path / "state")
    loaded = pr.Accumulator.load(tmp_path / "state").result().groups
    assert {(type(key), key) for key in loaded} == {(type(key), key) for key in keys}


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    before = saved.read_bytes()
    accumulator = pr.Accumulator()
    accumulator.update([0], probs=[0.5], groups=[frozenset("a")])
    with pytest.raises(TypeError, match="is a frozenset"):
        accumulator.save(saved)

    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*state"):
        pr.Accumulator().save(saved)
    assert saved.read_bytes() == before
    assert os.listdir(saved.parent) == ["state"]


def test_a_truncated_file_is_refused(saved):
    contents = saved.read_bytes()
    for length in [*range(0, len(contents), 37), len(contents) - 1]:
        saved.write_bytes(contents[:length])
        with pytest.raises(ValueError, match="state is truncated, damaged or not"):
            pr.Accumulator.load(saved)


def test_a_damaged_byte_is_refused_or_harmless(saved):
    contents, expected = saved.read_bytes(), pr.Accumulator.load(saved).result().to_json()
    outcomes = set()
    for position in range(0, len(contents), 23):
        damaged = bytearray(contents)
        damaged[position] ^= 0x55
        saved.write_bytes(damaged)
        try:
            outcomes.add(pr.Accumulator.load(saved).result().to_json())
        except ValueError as error:
            outcomes.add(str(error).partition(" (")[0])
    assert outcomes - {expected} == {f"{saved} is truncated, damaged or not a saved Accumulator"}


def test_a_pickled_array_is_not_opened(saved):
    pickled = io.BytesIO()
    np.save(pickled, np.array([1.0], object))
    replace_member(saved, "0/sums.npy", lambda _: pickled.getvalue())
    with pytest.raises(ValueError, match="allow_pickle=False"):
        pr.Accumulator.load(saved)


def test_a_newer_version_is_refused(saved):
    replace_member(saved, "header.json", lambda text: json.dumps(json.loads(text) | {"version": 2}))
    with pytest.raises(ValueError, match=r"format version 2.*upgrade"):
        pr.Accumulator.load(saved)


def fixture_batches():
    """The options and rows that the files in fixtures/ were written from. Never change either."""
    i = np.arange(400)
    p, q = (i * 37 % 401 + 1) / 403, (i * 151 % 397) / 397
    binary = {"y": q < p, "probs": p}
    return {
        "exact": ({"costs": pr.Costs(fn=3)}, binary),
        "bounded": (
            {"exact": False, "auc_tolerance": 0.1},
            binary | {"weights": 1 + i % 3, "groups": np.where(i % 2, "odd", "even")},
        ),
        "multiclass": (
            {},
            {"y": np.array(list("abc"))[i % 3], "logits": np.c_[p, q, p * q], "classes": [*"abc"]},
        ),
        "gaussian": ({}, {"y": p + q, "mean": p + 0.5, "std": 0.2 + p / 8, "clusters": i // 4}),
    }


@pytest.mark.parametrize("name", fixture_batches())
def test_version_1_still_opens_and_merges(assert_same, name):
    options, rows = fixture_batches()[name]
    loaded, fresh = pr.Accumulator.load(FIXTURES / f"v1-{name}.zip"), pr.Accumulator(**options)
    fresh.update(**rows)
    assert_same(loaded.result(), fresh.result())
    assert_same((loaded + fresh).result(), (fresh + fresh).result())


def test_version_1_holds_the_right_values():
    y, p = fixture_batches()["exact"][1].values()
    report = pr.Accumulator.load(FIXTURES / "v1-exact.zip").result()
    assert report["roc_auc"].value == pytest.approx(roc_auc_score(y, p), rel=1e-12)
    assert report["cross_entropy"].value == pytest.approx(log_loss(y, p), rel=1e-12)
