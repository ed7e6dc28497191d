"""A damaged calibrator or accumulator is refused when it is read, or still works."""

import copy
import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import poprisk as pr
from robustness.calls import CALLS
from robustness.contract import assert_same, examples, outcome

REMOVED = object()
JSON_VALUES = [REMOVED, None, True, 0, -1, 1, 3, 2**40, 10**400, 0.5, 1e308, -1e308, np.nan, np.inf]
JSON_VALUES += ["", "probs", [], [[]], [0], ["a", "a"], {}, {"float": "x"}, {"decimal": "x"}]
ARRAY_DAMAGE = {
    "empty": lambda a: a[:0],
    "short": lambda a: a[:-1],
    "reversed": lambda a: a[::-1],
    "negated": np.negative,
    "zeros": np.zeros_like,
    "NaN": lambda a: a * np.nan,
    "a matrix": lambda a: a[None],
    "text": lambda a: a.astype(str),
    "bytes": lambda a: np.ones(a.shape, np.uint8),
}


def places(node, path=()):
    keys = (
        node if isinstance(node, dict) else range(len(node))[:3] if isinstance(node, list) else ()
    )
    for key in keys:
        yield (*path, key)
        yield from places(node[key], (*path, key))


def edited(document, path, value):
    node = document = copy.deepcopy(document)
    for key in path[:-1]:
        node = node[key]
    if value is REMOVED:
        del node[path[-1]]
    else:
        node[path[-1]] = value
    return document


def draw_edit(data, document):
    path = data.draw(st.sampled_from(list(places(document))))
    return edited(document, path, data.draw(st.sampled_from(JSON_VALUES)))


@pytest.mark.parametrize("problem", ["logits", "class_probs"])
@pytest.mark.parametrize("method", ["temperature", "platt", "beta", "isotonic"])
def test_a_damaged_calibrator(method, problem):
    rows = CALLS["group_calibration"].arguments(problem)
    rows["groups"] = {"site": np.zeros(len(rows["y"]), int)}
    stored = pr.fit_calibrator(**rows, method=method).to_dict()
    del rows["y"], rows["weights"]

    @examples(20)
    @given(st.data())
    def check(data):
        calibrator = outcome(pr.Calibrator.from_dict, draw_edit(data, stored))
        if not isinstance(calibrator, Exception):
            probs = outcome(calibrator.apply, **rows)
            assert isinstance(probs, Exception) or ((probs >= 0) & (probs <= 1)).all()

    check()


@pytest.fixture(params=[("probs", True), ("scores", False), ("class_logits", True), ("std", True)])
def saved(request, tmp_path):
    problem, exact = request.param
    accumulator = pr.Accumulator(exact=exact)
    accumulator.update(**CALLS["evaluate"].arguments(problem))
    accumulator.save(tmp_path / "saved")
    return tmp_path / "saved"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_an_accumulator_with_damaged_bytes(saved):
    content, expected = saved.read_bytes(), outcome(pr.Accumulator.load(saved).result)

    @examples(25)
    @given(st.integers(0, len(content) - 1), st.integers(0, 255))
    def check(position, mask):
        rest = bytes([content[position] ^ mask]) + content[position + 1 :] if mask else b""
        saved.write_bytes(content[:position] + rest)
        accumulator = outcome(pr.Accumulator.load, saved)
        if isinstance(accumulator, Exception):
            assert str(saved) in str(accumulator)
        else:
            assert_same(outcome(accumulator.result), expected, 0)

    check()


def test_an_accumulator_with_a_damaged_member(saved):
    members = members_of(saved)

    @examples(20)
    @given(st.data())
    def check(data):
        if data.draw(st.booleans()):
            name = "header.json"
            content = json.dumps(draw_edit(data, json.loads(members[name]))).encode()
        else:
            name = data.draw(st.sampled_from([name for name in members if name.endswith(".npy")]))
            damage = ARRAY_DAMAGE[data.draw(st.sampled_from(list(ARRAY_DAMAGE)))]
            np.save(file := io.BytesIO(), damage(np.load(io.BytesIO(members[name]))))
            content = file.getvalue()
        with zipfile.ZipFile(saved, "w") as archive:  # which gives the member a right checksum
            for member, stored in (members | {name: content}).items():
                archive.writestr(member, stored)
        accumulator = outcome(pr.Accumulator.load, saved)
        assert content == members[name] or str(saved) in str(accumulator)

    check()
