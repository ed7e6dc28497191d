"""Merging rankings, with and without a limit on the bins."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from poprisk._streaming.runs import EXACT, Binning, Run, absorbed, auc_bounds, merged, narrowed

AWKWARD = [-np.inf, -1e308, -1.0, -5e-324, 0.0, 5e-324, 0.5, 1 - 2**-53, 1.0, 1 + 2**-52, np.inf]
SCORES = st.one_of(st.sampled_from(AWKWARD), st.floats(allow_nan=False), st.floats(0, 1))
BATCHES = st.lists(
    st.lists(st.tuples(st.booleans(), SCORES), min_size=1, max_size=20), min_size=1, max_size=8
)


def run_of(rows):
    y, scores = map(np.array, zip(*rows, strict=True))
    distinct = np.unique(scores)[::-1]
    at = scores == distinct[:, None]
    return Run(distinct, ((at & y).sum(1), (at & ~y).sum(1)))


def stream(batches, binning):
    runs = ()
    for batch in batches:
        runs = absorbed(runs, run_of(batch), binning)
    return merged(runs, binning)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(BATCHES, st.sampled_from([1, 2, 5, 13, 40, EXACT.capacity]), st.booleans(), st.randoms())
def test_bins_ignore_batches_and_bound_the_auc(batches, capacity, logits, random):
    binning = Binning(capacity, logits)
    rows = [row for batch in batches for row in batch]
    run = stream([rows], binning)
    random.shuffle(batches)
    np.testing.assert_equal(tuple(stream(batches, binning)), tuple(run))

    y, scores = map(np.array, zip(*rows, strict=True))
    assert run.size <= capacity
    assert (run.level == 0) == (len(np.unique(scores)) <= capacity)
    highest = run.scores if run.highest is None else run.highest
    inside = (scores >= run.scores[:, None]) & (scores <= highest[:, None])
    assert (inside.sum(0) == 1).all()
    np.testing.assert_equal(run.masses, ((inside & y).sum(1), (inside & ~y).sum(1)))

    if y.any() and not y.all():
        positives, negatives = scores[y, None], scores[~y]
        auc = np.mean(positives > negatives) + np.mean(positives == negatives) / 2
        low, high = auc_bounds(run)
        if run.level:
            assert low <= auc <= high
        else:
            assert low == high == pytest.approx(auc, abs=1e-15)


@pytest.mark.parametrize("logits", [False, True])
def test_every_instruction_set_keeps_most_bins_in_use(isa, rng, logits):
    scores = np.sort(rng.standard_normal(50_000))[::-1]
    ones = np.ones(len(scores), np.int64)
    run = merged([Run(scores, (ones, ones))], Binning(5_000, logits))
    assert 4_400 < run.size <= 5_000
    assert run.masses[0].sum() == len(scores)


def test_narrowing_loses_nothing():
    run = Run(np.array([1e300, 0.1, 1e-300]), (np.array([2**40, 0, 1]), np.array([255, 256, 0])))
    np.testing.assert_equal(tuple(merged([narrowed(run)])), tuple(run))


def test_narrow_counts_do_not_overflow_in_a_merge():
    run = narrowed(Run(np.array([1.0]), (np.array([255]), np.array([200]))))
    assert run.nbytes == 6
    np.testing.assert_equal(merged([run, run]).masses, ([510], [400]))


@pytest.mark.parametrize("distinct", [3_000, 10**7])
def test_many_long_runs_merge_at_once(isa, rng, distinct):
    sizes = [40_000, 1, 9_000, 0, 25_000]
    scores = [np.unique(rng.integers(distinct, size=size))[::-1] / 4 for size in sizes]
    masses = [rng.integers(300, size=(2, len(each))) for each in scores]
    run = merged([narrowed(Run(s, tuple(m))) for s, m in zip(scores, masses, strict=True)])
    expected, places = np.unique(-np.concatenate(scores), return_inverse=True)
    np.testing.assert_equal(run.scores, -expected)
    np.testing.assert_equal(run.masses, [np.bincount(places, m) for m in np.hstack(masses)])


def test_runs_of_middle_length_do_not_pile_up():
    scores, runs = np.arange(70_000.0)[::-1], ()
    for _ in range(20):
        runs = absorbed(runs, Run(scores, (np.ones(70_000, int),) * 2), EXACT)
    assert len(runs) == 5
    assert (merged(runs).masses[0] == 20).all()
