"""Rankings that merge: exactly, or within a fixed number of bins."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from poprisk import _core
from poprisk._inputs.precision import FLOAT32, has_long_integers
from poprisk._types import Array

# Short runs merge in pairs, and those of middle length many at once, which moves fewer bytes.
# Long ones stay apart until a result is wanted, since a merge widens them for a moment.
_SHORT, _LONG = 2**16, 2**20
_MERGED_AT_ONCE = 16
# Runs wait to be binned, which spreads the cost, until they hold this much for each bin allowed.
# A weighted bin alone takes 48 bytes.
_MOST_BYTES, _MOST_STEPS = 51, 4
_ROUNDING = 1e-12


class Run(NamedTuple):
    """Disjoint bins of scores, from the highest down. At level 0 a bin is a single score.

    The masses are the positive and the negative weight, then, if rows were weighted, the sums of
    their squares.
    """

    scores: Array  # the lowest of each bin
    masses: tuple[Array, ...]
    highest: Array | None = None  # None at level 0
    level: int = 0

    @property
    def size(self) -> int:
        return len(self.scores)

    @property
    def nbytes(self) -> int:
        arrays = self.scores, *self.masses, self.highest
        return sum(array.nbytes for array in arrays if array is not None)


class Binning(NamedTuple):
    """How many bins a run may have, and on which scale they are cut."""

    capacity: int = sys.maxsize
    logits: bool = False


EXACT = Binning()
EMPTY = Run(np.empty(0), (np.empty(0, np.int64),) * 2)


def check_mergeable(scores: Array, name: str) -> None:
    """Refuse integers that float64 would tie with those of another batch."""
    if has_long_integers(scores):
        raise ValueError(
            f"{name} holds integers beyond 2^53, which a ranking cannot keep apart from batch to "
            "batch; subtract one offset from every batch"
        )


def absorbed(runs: Sequence[Run], run: Run, binning: Binning) -> tuple[Run, ...]:
    """`runs` and one more, with those of like length merged so that few remain."""
    bounded = binning.capacity < EXACT.capacity
    kept = [*runs, narrowed(run) if bounded and runs and not run.level else run]
    if bounded and (
        kept[0].size > binning.capacity
        or sum(each.size for each in kept) > _MOST_STEPS * binning.capacity
        or sum(each.nbytes for each in kept) > _MOST_BYTES * binning.capacity
    ):
        return (merged(kept, binning),)
    while len(kept) > 1 and kept[-2].size <= min(2 * kept[-1].size, _SHORT):
        kept[-2:] = [merged(kept[-2:], binning)]
    if bounded:
        return tuple(kept)
    if sum(_SHORT < each.size <= _LONG for each in kept) >= _MERGED_AT_ONCE:
        long = [each for each in kept if each.size > _LONG]
        kept = [*long, merged([each for each in kept if each.size <= _LONG])]
    return (*kept[:-1], narrowed(kept[-1]))


def merged(runs: Sequence[Run], binning: Binning = EXACT) -> Run:
    """One run of float64 and int64 columns. Its bins depend only on the set of scores."""
    if not (runs := [run for run in runs if run.size]):
        return EMPTY
    width, level = max(len(run.masses) for run in runs), max(run.level for run in runs)
    counts = all(mass.dtype.kind != "f" for run in runs for mass in run.masses)
    # Rows without weights weigh 1, so their squares are their masses.
    tables = [[run.scores, *(run.masses * 2)[:width]] for run in runs]
    binned = level or sum(run.size for run in runs) > binning.capacity
    if binned:
        for table, run in zip(tables, runs, strict=True):
            table.append(run.scores if run.highest is None else run.highest)
    (lowest, *rest), level = _core.merge_runs(
        tables, counts, binning.logits, level, binning.capacity if binned else 0
    )
    return Run(lowest, tuple(rest[:width]), rest[width] if level else None, level)


def narrowed(run: Run) -> Run:
    """The run in the smallest types that lose nothing: often 6 bytes a score."""
    with np.errstate(over="ignore", under="ignore"):
        scores = run.scores.astype(FLOAT32)
    masses = tuple(
        mass if mass.dtype.kind == "f" else mass.astype(np.min_scalar_type(mass.max(initial=0)))
        for mass in run.masses
    )
    return run._replace(
        scores=scores if np.array_equal(scores, run.scores) else run.scores, masses=masses
    )


def auc_bounds(run: Run) -> tuple[float, float] | None:
    """The AUC if every pair within a bin of several scores were wrong, and if it were right."""
    positives, negatives = run.masses[:2]
    if not (positives.any() and negatives.any()):
        return None
    auc = _core.curve(positives, negatives, 0)[1]
    if run.highest is None:
        return auc, auc
    lumped = run.highest > run.scores
    undecided = (positives[lumped] / positives.sum()) * (negatives[lumped] / negatives.sum())
    margin = float(undecided.sum()) / 2 + _ROUNDING
    return max(auc - margin, 0.0), min(auc + margin, 1.0)
