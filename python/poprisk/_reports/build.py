"""From summaries to a report."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from poprisk._progress import progress
from poprisk._reports.contents import PRINTED, estimate_in, metric_in
from poprisk._reports.report import Report
from poprisk._uncertainty.intervals import checked_level
from poprisk._uncertainty.metric import NO_ROWS
from poprisk._uncertainty.of_ranking import OfRanking, OverClasses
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
    reports = {}
    with progress(len(groups or {}), "groups") as advance:
        for key, each in (groups or {}).items():
            reports[key] = _report(each, {}, level)
            advance(1)
    return _report(summary, reports, level)


class GroupReports(Mapping[Any, Report]):
    """The report of each group by its key."""

    def __init__(self, reports: dict[Any, Report]) -> None:
        self._reports = reports

    def __getitem__(self, key: Any) -> Report:
        return self._reports[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._reports)

    def __len__(self) -> int:
        return len(self._reports)

    def __repr__(self) -> str:
        return f"<reports of {len(self):,} groups>"


def _report(summary: Summary, groups: dict[Any, Report], level: float) -> Report:
    """What needs the rows cannot wait until it is read, since they may change or be large."""
    estimates, by_class = {}, {}
    notes = (*summary.notes, *_omissions(summary))
    if summary.rows is not None:
        with hushed(), np.errstate(all="ignore"):
            for name in PRINTED[summary.task.problem]:
                metric = metric_in(summary, name)
                if isinstance(metric, OverClasses):
                    measured = metric.measure(summary) if summary.count else None
                    estimates[name] = estimate_in(summary, metric, level, measured)
                    if measured is not None:
                        by_class[name] = measured.parts
                elif summary.clustered and isinstance(metric, OfRanking) and metric.slopes:
                    estimates[name] = estimate_in(summary, metric, level)
        summary = replace(summary, rows=None)
    return Report(
        groups=GroupReports(groups),
        level=level,
        notes=notes,
        _estimates=estimates,
        _by_class=by_class,
        _summary=summary,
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
        remedy = " To leave ties out instead, pass ignore_index=0.5." * (task.problem == "binary")
        yield f"Some outcomes are fractions, so ranking and decisions are left out.{remedy}"
    elif task.problem == "multiclass" and summary.rows is None:
        yield "ROC AUC is left out, since ranking each class needs all the rows at once."
