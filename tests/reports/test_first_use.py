"""A report computes each entry when it is read, from nothing that can still change."""

import pickle

import numpy as np
import pytest

import poprisk as pr


def test_reading_one_entry_computes_no_other(monkeypatch):
    monkeypatch.delattr("poprisk._uncertainty.steps.as_forecasts")
    report = pr.evaluate([0, 0, 1, 1], probs=[0.1, 0.4, 0.35, 0.8])
    assert report["roc_auc"] is report["roc_auc"]
    assert report["roc_auc"].value == 0.75
    assert "calibration_error" in list(report)


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("width", [1, 3])
def test_later_changes_do_not_reach_it(rng, clustered, width):
    rows = {"y": rng.integers(max(width, 2), size=200), "logits": rng.normal(size=(200, width))}
    rows |= {"weights": rng.random(200), "groups": np.arange(200) % 2}
    rows |= {"clusters": np.arange(200) // 4} if clustered else {}
    stream = pr.Accumulator()
    stream.update(**rows)
    expected = [pr.evaluate(**rows).to_json(), stream.result().to_json()]
    unread = [pr.evaluate(**rows), stream.result()]
    stream.update(**rows)
    for column in rows.values():
        column[:] = 0
    assert [pickle.loads(pickle.dumps(report)).to_json() for report in unread] == expected
    assert [report.to_json() for report in unread] == expected


def test_a_group_of_very_light_rows_has_the_intervals_of_its_own_rows(rng):
    y, probs, groups = rng.random(200) < 0.5, rng.random(200), np.arange(200) % 2
    light = pr.evaluate(y, probs=probs, groups=groups, weights=1e-200**groups).groups[1]
    losses = ((probs - y) ** 2)[1::2]
    assert light["brier_score"].stderr == pytest.approx(losses.std(ddof=1) / 10)
