"""The result of a full evaluation."""

from __future__ import annotations

import os
from collections.abc import ItemsView, Iterator, KeysView
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from poprisk._progress import progress
from poprisk._reports import layout
from poprisk._reports.contents import PRINTED, estimate_in, metric_in
from poprisk._results import Result, frozen
from poprisk._thresholds.counts import Confusion, MulticlassConfusion, counts_of
from poprisk._thresholds.sweep import Sweep
from poprisk._types import Array
from poprisk._uncertainty.columns import CELLS
from poprisk._uncertainty.formatting import in_notebook, strict_json
from poprisk._uncertainty.intervals import Estimate
from poprisk._uncertainty.summary import Summary
from poprisk._undefined import hushed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from poprisk._reports.build import GroupReports

_FRAME_COLUMNS = ("value", "low", "high", "stderr", "baseline", "noise")


class ClassTable(Result):
    """Each class against the rest. `support` is its weight in the truth."""

    label: list[Any]
    support: Array
    precision: Array
    recall: Array
    f1: Array
    roc_auc: Array  # NaN where the report leaves it out
    _fields = ("label", "support", "precision", "recall", "f1", "roc_auc")


class Report(Result):
    """Estimates by name: `report["roc_auc"]`. Iterating gives the names that are printed.

    Any other metric that needs neither options nor the rows, such as "npv", can be read too.
    Each is computed when it is first read.
    """

    groups: GroupReports
    level: float
    notes: tuple[str, ...]  # on what is left out
    _estimates: dict[str, Estimate]  # those that are known so far
    _by_class: dict[str, Array]
    _summary: Summary

    def __getitem__(self, name: str) -> Estimate:
        if name not in self._estimates:
            if (metric := metric_in(self._summary, name)) is None:
                raise KeyError(f"this report has no {name!r}; it has {', '.join(self)}")
            with hushed(), np.errstate(all="ignore"):
                self._estimates[name] = estimate_in(self._summary, metric, self.level)
        return self._estimates[name]

    def __contains__(self, name: str) -> bool:
        return name in self._estimates or metric_in(self._summary, name) is not None

    def __iter__(self) -> Iterator[str]:
        return (name for name in PRINTED[self.problem] if name in self)

    def keys(self) -> KeysView[str]:
        return dict.fromkeys(self).keys()

    def items(self) -> ItemsView[str, Estimate]:
        return {name: self[name] for name in self}.items()

    @property
    def problem(self) -> str:
        """One of "binary", "multiclass" and "regression"."""
        return self._summary.task.problem

    @property
    def rows(self) -> int:
        """How many rows were present."""
        return self._summary.count

    @property
    def threshold(self) -> float | None:
        """That of the binary decisions, on the scale of the predictions."""
        return self._summary.task.threshold

    @property
    def sweep(self) -> Sweep | None:
        """The counts at every threshold, for binary predictions of hard labels."""
        summary = self._summary
        if self.problem != "binary" or summary.steps is None or summary.is_fractional:
            return None
        return summary.ranked.sweep

    @cached_property
    def confusion(self) -> Any:
        """The decisions counted against the truth; None where there are none."""
        summary = self._summary
        if self.problem == "regression" or summary.is_fractional:
            return None
        if self.problem == "binary":
            if self.threshold is None:
                return None
            counts = self._as_counts(np.array([summary.totals[name] for name in CELLS]))
            cells = dict(zip(CELLS, counts.tolist(), strict=True))
            return Confusion(**cells, threshold=self.threshold, kind=summary.task.kind)
        names = summary.class_names or list(range(summary.task.width))
        if summary.matrix is not None and len(names) > 2:
            return counts_of(self._as_counts(summary.matrix), names)
        truth, decided, tp = self._as_counts(summary.class_counts)
        fp, fn = (frozen(np.maximum(total - tp, 0)) for total in (decided, truth))
        return _WithoutMatrix(classes=names, tp=frozen(tp), fp=fp, fn=fn)

    @cached_property
    def classes(self) -> ClassTable | None:
        """A table with a row per class, for multiclass predictions of hard labels."""
        if self.problem != "multiclass" or (counts := self.confusion) is None:
            return None
        return ClassTable(
            label=counts.classes,
            support=frozen(counts.positives),
            **{name: frozen(getattr(counts, name)) for name in ("precision", "recall", "f1")},
            roc_auc=frozen(self._by_class.get("roc_auc", np.full(len(counts.classes), np.nan))),
        )

    def to_dict(self) -> dict[str, Any]:
        """The whole report as nested dictionaries, with a list of the groups' reports."""
        groups = [{"group": key} | each._contents() for key, each in self._each_group()]
        return {"format": "poprisk.report", "version": 1, **self._contents(), "groups": groups}

    def to_json(self, indent: int | None = None) -> str:
        """`to_dict()` as strict JSON: null stands for NaN, and "inf" for infinity."""
        return strict_json(self.to_dict(), indent)

    def to_pandas(self, *, groups: bool = False) -> Any:
        """A DataFrame with a row per metric; with `groups`, one per group and metric."""
        import pandas

        reports = self._each_group() if groups else [(None, self)]
        records = [
            (key, name, *(getattr(each, field) for field in _FRAME_COLUMNS), each.note)
            for key, report in reports
            for name, each in report.items()
        ]
        frame = pandas.DataFrame(records, columns=["group", "metric", *_FRAME_COLUMNS, "note"])
        frame = frame.astype(dict.fromkeys(_FRAME_COLUMNS, float))
        return frame if groups else frame.drop(columns="group").set_index("metric")

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw every panel in one figure: a new one, or in the place of `ax`."""
        from poprisk._reports.pictures import figure_of

        return figure_of(self, ax)

    def to_html(self, path: str | os.PathLike[str] | None = None, *, title: str = "") -> str | None:
        """Write one page that needs no other file and no network; without `path`, return it."""
        from poprisk._reports.page import page_of

        page = page_of(self, title)
        if path is None:
            return page
        Path(path).write_text(page, encoding="utf-8", errors="xmlcharrefreplace")
        return None

    def __repr__(self) -> str:
        return layout.as_text(self)

    def _repr_html_(self) -> str:
        return in_notebook(layout.as_markup(self))

    def _as_counts(self, sums: Array) -> Array:
        counted = self._summary.totals["weight"] == self.rows and (sums == sums.round()).all()
        return sums.astype(np.int64 if counted else np.float64)

    def _each_group(self) -> Iterator[tuple[Any, Report]]:
        with progress(len(self.groups), "groups") as advance:
            for item in self.groups.items():
                yield item
                advance(1)

    def _contents(self) -> dict[str, Any]:
        summary, binary = self._summary, self.problem == "binary"
        return {
            "problem": self.problem,
            "kind": summary.task.kind,
            "rows": self.rows,
            "weight": summary.totals["weight"],
            "clusters": summary.units if summary.clustered else None,
            "level": self.level,
            "metrics": {name: each.to_dict() for name, each in self.items()},
            "confusion": self.confusion.to_dict() if binary and self.confusion else None,
            "classes": self.classes and self.classes.to_dict(),
            "notes": list(self.notes),
        }


class _WithoutMatrix(MulticlassConfusion):
    @property
    def matrix(self) -> Array:
        raise ValueError("a report keeps no matrix of this many classes; confusion() gives one")
