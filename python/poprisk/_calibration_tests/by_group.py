"""Calibration group by group, strongest evidence first."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from poprisk._calibration.bins import batch_bin_sums, check_bins
from poprisk._calibration.error import binned_error, noise_error
from poprisk._calibration.forecasts import NO_ROWS
from poprisk._calibration.problems import KINDS, binary_problems
from poprisk._calibration_tests import pvalues
from poprisk._calibration_tests.walks import walks_of
from poprisk._inputs import Batch, class_batch, one_of
from poprisk._inputs.alignment import check_indexes
from poprisk._inputs.groups import Groups, as_groups
from poprisk._inputs.options import check_choice, real_number, whole_number
from poprisk._inputs.weights import moderated
from poprisk._names import parts_of, shown_apart
from poprisk._results import Result, brief, frozen
from poprisk._types import Array, ArrayLike, Label
from poprisk._undefined import undefined

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN_ROWS = 20


class GroupCalibration(Result):
    """A table with a row per group; for `kind="classwise"`, per group and class (`label`).

    `predicted` and `observed` are means. `error` is the binned calibration error, and `noise` what
    that would be on average for calibrated, independent rows. `pvalue` is adjusted for the number
    of rows in the table, and `raw_pvalue` is not.
    """

    group: Array
    label: Array
    rows: Array
    predicted: Array
    observed: Array
    error: Array
    noise: Array
    pvalue: Array
    raw_pvalue: Array

    def to_dict(self) -> dict[str, Array]:
        """The columns by name, ready for `pandas.DataFrame`."""
        return dict(self.__dict__)

    def __len__(self) -> int:
        return len(self.group)

    def __repr__(self) -> str:
        columns = []
        for name, values in self.to_dict().items():
            shown = values[:_SHOWN_ROWS].tolist()
            cells = [name, *(map("{:.3g}".format if values.dtype == float else brief, shown))]
            align, width = str.ljust if values.dtype == object else str.rjust, max(map(len, cells))
            columns.append([align(cell, width) for cell in cells])
        lines = ["  ".join(cells) for cells in zip(*columns, strict=True)]
        hidden = len(self) - _SHOWN_ROWS
        return "\n".join(lines + [f"... and {hidden:,} more"] * (hidden > 0))

    def plot(self, ax: Axes | None = None, *, top: int = _SHOWN_ROWS, alpha: float = 0.05) -> Axes:
        """Draw the first `top` groups' errors, and mark those with `pvalue <= alpha`."""
        from poprisk._plots.recalibration import draw_groups

        shown = slice(whole_number(top, "top", 1, 1000))
        names = self.group[shown].tolist()
        if hasattr(self, "label"):
            pairs = zip(names, self.label[shown], strict=True)
            names = [(*parts_of(key), label) for key, label in pairs]
        flagged = self.pvalue[shown] <= real_number(alpha, "alpha", 0, 1)
        return draw_groups(ax, shown_apart(names), self.error[shown], self.noise[shown], flagged)


def group_calibration(
    y: ArrayLike,
    *,
    probs: ArrayLike = None,
    logits: ArrayLike = None,
    groups: ArrayLike,
    kind: str = "top_label",
    bins: int = 15,
    weights: ArrayLike = None,
    clusters: ArrayLike = None,
    classes: ArrayLike = None,
    pos_label: Label | None = None,
    ignore_index: Label | None = None,
    axis: int = -1,
) -> GroupCalibration:
    """Measure and test calibration within each group, and list the strongest evidence first.

    `groups` is one column, or a dict or table of several, whose intersections are the groups. A
    missing value is the group None. Each group gets `calibration_test`'s statistic, with a
    p-value that is cautious for small groups and then adjusted by Holm's method.

    >>> y = [1, 0] * 50 + [1] * 80 + [0] * 20 + [1] * 3
    >>> table = pr.group_calibration(y, probs=[0.5] * 203, groups=[*"a" * 100, *"b" * 100, *"ccc"])
    >>> table.group.tolist(), table.error.round(2).tolist(), (table.pvalue < 0.05).tolist()
    (['b', 'c', 'a'], [0.3, 0.5, 0.0], [True, False, False])
    """
    check_choice(kind, "kind", KINDS)
    name, predictions = one_of(probs=probs, logits=logits)
    batch = class_batch(y, name, predictions, weights, classes, pos_label, ignore_index, axis)
    batch = moderated(batch)[0]
    check_indexes(y=y, **{name: predictions}, weights=weights, groups=groups, clusters=clusters)
    if groups is None:
        raise TypeError("groups is None; pass one label per row, or call calibration_test")
    coded = as_groups(groups, batch.shape)
    count = len(coded.keys)
    bins = check_bins(bins, count)
    tables = [_columns(problem, coded, bins, clusters) for problem in binary_problems(batch, kind)]
    columns = {field: np.concatenate([table[field] for table in tables]) for field in tables[0]}

    statistic, raw = columns.pop("statistic"), columns.pop("raw_pvalue")
    order = np.lexsort((-statistic, raw))
    order = order[columns["rows"][order] > 0]
    if not len(order):
        undefined("calibration by group", NO_ROWS)
    table = {"group": np.fromiter(coded.keys, object, count)[order % count]}
    if len(tables) > 1:
        table["label"] = np.fromiter(batch.classes or range(len(tables)), object)[order // count]
    table |= {field: column[order] for field, column in columns.items()}
    table |= {"pvalue": pvalues.holm(raw[order]), "raw_pvalue": raw[order]}
    return GroupCalibration(**{field: frozen(column) for field, column in table.items()})


def _columns(batch: Batch, groups: Groups, bins: int, clusters: ArrayLike) -> dict[str, Array]:
    count = len(groups.keys)
    walks = walks_of(batch, clusters, groups.codes, count)[0]
    sums = batch_bin_sums(batch, bins, groups.codes, count)
    with np.errstate(invalid="ignore"):
        predicted = walks.predicted / walks.weight
        observed = sums.observed.sum(axis=-1) / sums.weight.sum(axis=-1)
    return {
        "rows": walks.rows.astype(np.int64),
        "predicted": predicted,
        "observed": observed,
        "error": binned_error(sums),
        "noise": noise_error(sums),
        "statistic": pvalues.statistics(walks),
        "raw_pvalue": pvalues.cautious_pvalues(walks),
    }
