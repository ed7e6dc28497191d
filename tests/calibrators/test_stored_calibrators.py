"""The stored form of a calibrator."""

import copy
import datetime
import json
import math
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

import poprisk as pr

VERSION_1 = json.loads(Path(__file__).with_name("calibrator_v1.json").read_text())


def test_version_1_keeps_its_meaning():
    loaded = {name: pr.Calibrator.from_dict(stored) for name, stored in VERSION_1.items()}
    assert {name: calibrator.to_dict() for name, calibrator in loaded.items()} == VERSION_1
    assert_allclose(loaded["temperature"].apply(logits=[[2, 0, -2]]), [softmax([1, 0, -1])])
    groups = {"age": [None, 30], "unused": [0, 0], "site": ["b", "a"]}
    assert_allclose(loaded["platt"].apply(logits=[3, 3], groups=groups), expit([2, 1.5]))
    assert_allclose(loaded["beta"].apply(probs=[[0.2, 0.8]]), [[1 / 21, 20 / 21]])
    assert_allclose(loaded["isotonic"].apply(probs=[0, 0.6, 1]), [0.1, 0.4, 0.7])


@pytest.mark.parametrize("method", VERSION_1)
@pytest.mark.parametrize("classes", [2, 3])
def test_round_trip_through_strict_json(rng, method, classes):
    logits = rng.normal(size=(600, classes))
    y = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    logits[0, y[0] - 1] = -np.inf
    groups = {"site": rng.choice(["a", None], 600), "tier": rng.integers(2, size=600)}
    fitted = pr.fit_calibrator(y, logits=logits, method=method, groups=groups)
    loaded = pr.Calibrator.from_dict(json.loads(json.dumps(fitted.to_dict(), allow_nan=False)))
    assert_array_equal(*(c.apply(logits=logits, groups=groups) for c in (fitted, loaded)))


def entries(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, (dict, list)):
            yield from entries(child)


@pytest.mark.parametrize("method", VERSION_1)
def test_damage_to_any_entry_is_refused(method):
    stored = copy.deepcopy(VERSION_1[method])
    for parent, key in list(entries(stored)):
        kept = parent[key]
        for junk in (math.nan, math.inf, {}, [{}]):
            parent[key] = junk
            with pytest.raises(ValueError, match="calibrator"):
                pr.Calibrator.from_dict(stored)
        if isinstance(parent, dict):
            del parent[key]
            with pytest.raises(ValueError, match="calibrator"):
                pr.Calibrator.from_dict(stored)
        parent[key] = kept


@pytest.mark.parametrize(
    ("method", "change", "message"),
    [
        ("temperature", {"version": 2}, "version 2.*upgrade"),
        ("temperature", {"maps": [[{"temperature": -1}]]}, r"maps\[0\]\[0\].temperature"),
        ("temperature", {"maps": [[{"temperature": 10**400}]]}, "must be a number"),
        ("temperature", {"extra": 1}, "unknown entry 'extra'"),
        ("platt", {"groups": [["a", 1], ["a", 1]]}, "repeats"),
        ("platt", {"groups": ["a", "b"]}, "one value per group column"),
        ("beta", {"classes": 3}, "3 map"),
        (
            "isotonic",
            {"maps": [[{"scale": "probs", "knots": [1, 0], "rates": [0.5] * 2}]]},
            "rising",
        ),
        ("isotonic", {"maps": [[{"scale": "probs", "knots": [0], "rates": [1]}]]}, "strictly"),
    ],
)
def test_messages_name_the_damage(method, change, message):
    with pytest.raises(ValueError, match=message):
        pr.Calibrator.from_dict(VERSION_1[method] | change)


def test_text_is_not_a_dict():
    with pytest.raises(TypeError, match=r"json\.loads"):
        pr.Calibrator.from_dict(json.dumps(VERSION_1["beta"]))


def test_dates_work_as_groups_but_are_not_stored():
    days = [datetime.date(2020, 1, 1)] * 2
    fitted = pr.fit_calibrator([0, 1], probs=[0.2, 0.7], method="isotonic", groups=days)
    assert fitted.apply(probs=[0.2, 0.7], groups=days).shape == (2,)
    with pytest.raises(TypeError, match="as strings"):
        fitted.to_dict()


def test_nothing_is_shared_with_the_dict():
    calibrator = pr.Calibrator.from_dict(VERSION_1["isotonic"])
    calibrator.to_dict()["maps"][0][0]["rates"].clear()
    calibrator.parameters["knots"].clear()
    assert calibrator.to_dict() == VERSION_1["isotonic"]
