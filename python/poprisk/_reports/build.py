"""From summaries to a report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from poprisk._progress import progress
from poprisk._reports.contents import SECTIONS, estimate_in, metric_in
from poprisk._reports.report import Report
from poprisk._uncertainty.intervals import checked_level
from poprisk._uncertainty.metric import NO_ROWS
from poprisk._uncertainty.of_ranking import OverClasses
from poprisk._uncertainty.summary import Summary
from poprisk._undefined import hushed, warn_user

# Ranking each class against the rest takes a sort per class.
MAX_RANKED_CLASSES = 100
MAX_RANKED_VALUES = 10**7


def report_of(
    summary: Summary, groups: Mapping[Any, Summary] | None = None, level: float = 0.95
) -> Report:
    """Every metric that the summary supports, with a note on those that it does not."""
    level = checked_level(level)
    rate = summary.totals.get("outcome")
    if not summary.count:
        warn_user(f"every metric is undefined: {NO_ROWS}")
    elif summary.task.problem == "binary" and rate in (0, summary.totals["weight"]):
        warn_user("ROC AUC and other metrics are undefined: every row is of one class")
    size = summary.task.width * summary.count
    if summary.task.width > MAX_RANKED_CLASSES or size > MAX_RANKED_VALUES:
        summary = _without_class_ranking(summary)
        groups = {key: _without_class_ranking(each) for key, each in (groups or {}).items()}
    return _report(summary, GroupReports(groups or {}, level), level)


class GroupReports(Mapping[Any, Report]):
    """The report of each group by its key, finished when it is first read."""

    def __init__(self, summaries: Mapping[Any, Summary], level: float) -> None:
        self._level = level
        self._entries: dict[Any, Summary | Report] = {}
        self.sizes = {key: summary.count for key, summary in summaries.items()}
        with progress(len(summaries), "groups") as advance:
            for key, summary in summaries.items():
                # What needs the rows cannot wait, since they may change or be large.
                needs_rows = summary.rows is not None and (
                    summary.clustered or summary.task.problem == "multiclass"
                )
                self._entries[key] = (
                    self._finish(summary) if needs_rows else replace(summary, rows=None)
                )
                advance(1)

    def __getitem__(self, key: Any) -> Report:
        entry = self._entries[key]
        if isinstance(entry, Summary):
            entry = self._entries[key] = self._finish(entry)
        return entry

    def __iter__(self) -> Iterator[Any]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"<reports of {len(self):,} groups>"

    def _finish(self, summary: Summary) -> Report:
        return _report(summary, GroupReports({}, self._level), self._level)


def _report(summary: Summary, groups: GroupReports, level: float) -> Report:
    estimates, by_class = {}, {}
    names = [name for section in SECTIONS[summary.task.problem].values() for name in section]
    with hushed(), np.errstate(all="ignore"), progress(len(names), "metrics") as advance:
        for name in names:
            if (metric := metric_in(summary, name)) is not None:
                measured = None
                if isinstance(metric, OverClasses) and summary.count:
                    measured = metric.measure(summary)
                    by_class[name] = measured.parts
                estimates[name] = estimate_in(summary, metric, level, measured)
            advance(1)
    return Report(
        groups=groups,
        level=level,
        notes=(*summary.notes, *_omissions(summary)),
        _estimates=estimates,
        _by_class=by_class,
        _summary=replace(summary, rows=None),
    )


def _without_class_ranking(summary: Summary) -> Summary:
    if summary.task.problem != "multiclass" or summary.rows is None:
        return summary
    note = "ROC AUC is left out at this size, since it sorts every class; roc_auc() computes it."
    return replace(summary, omit=(*summary.omit, "roc_auc"), notes=(*summary.notes, note))


def _omissions(summary: Summary) -> Iterator[str]:
    task = summary.task
    if task.kind == "scores":
        yield "Losses and calibration need probs= or logits=."
        if task.problem == "binary" and task.threshold is None:
            yield "Decisions on bare scores need threshold=."
    elif task.problem == "regression":
        if "z_square" not in task.columns:
            yield "The likelihood and calibration need var=, std= or log_var=."
    elif summary.steps is None:
        yield "No ranking was kept, so ranking metrics and most of calibration are left out."
    if summary.is_fractional:
        yield "Some outcomes are fractions, so ranking and decisions are left out."
    elif task.problem == "multiclass" and summary.rows is None:
        yield "ROC AUC is left out, since ranking each class needs all the rows at once."
