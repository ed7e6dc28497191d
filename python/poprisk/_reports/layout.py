"""A report's headline, tables and notes, which the terminal, the notebook and the page share."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from poprisk._names import shown_apart
from poprisk._reports.contents import BY_GROUP, CALIBRATION_BINS, DECISIONS, SECTIONS
from poprisk._uncertainty.formatting import Cell, Table, amount, number, span, tag
from poprisk._uncertainty.intervals import Estimate
from poprisk._uncertainty.metrics import METRICS

if TYPE_CHECKING:
    from poprisk._reports.report import Report

MOST_GROUPS = 30
MOST_CLASSES = 20
_SCALES = {"probs": "probability", "logits": "logit", "scores": "score"}
# Short enough for a table of groups to fit a terminal.
_SHORT = {"observed_over_expected": "obs/exp", "calibration_error": "cal_error"}


def as_text(report: Report) -> str:
    tables = [table.to_text() for table in (metric_table(report), *detail_tables(report, False))]
    notes = "\n".join(textwrap.fill(note, 88, subsequent_indent="  ") for note in notes_of(report))
    return "\n\n".join(filter(None, [headline(report), *tables, notes]))


def as_markup(report: Report) -> str:
    tables = (table.to_html() for table in (metric_table(report), *detail_tables(report, True)))
    return tag("p", headline(report)) + "".join(tables) + notes_markup(report)


def notes_markup(report: Report) -> str:
    return "".join(tag("p", note, "note") for note in notes_of(report))


def headline(report: Report) -> str:
    summary = report._summary
    task, weighted = summary.task, summary.totals["weight"] != summary.count
    size = f"{summary.count:,} {'weighted ' * weighted}row{'s' * (summary.count != 1)}"
    if summary.clustered:
        size += f" in {summary.units:,} cluster{'s' * (summary.units != 1)}"
    if task.problem == "regression":
        return f"{'Gaussian' if 'z_square' in task.columns else 'Point'} predictions: {size}"
    if task.problem == "multiclass":
        return f"Multiclass predictions: {size}, {task.width:,} classes"
    share = f", {100 * report['base_rate'].value:.3g}% positive" if summary.count else ""
    return f"Binary predictions: {size}{share}"


def title_of(report: Report, name: str) -> str:
    return METRICS[report.problem][name].title


def metric_table(report: Report) -> Table:
    rows: list[str | list[Cell | str]] = []
    for heading, names in SECTIONS[report.problem].items():
        present = [name for name in names if name in report]
        if present and heading == DECISIONS and report.threshold is not None:
            rows.append(
                f"{heading} at {_SCALES[report._summary.task.kind]} >= {report.threshold:.6g}"
            )
        elif present:
            rows.append(heading)
        for name in present:
            each = report[name]
            label = Cell(title_of(report, name), plain=name)
            rows.append(
                [label, number(each.value), span(each.low, each.high), _reference(report, each)]
            )
    return Table(["", "value", f"{100 * report.level:g}% interval", "reference"], rows)


def detail_tables(report: Report, spacious: bool) -> list[Table]:
    tables = confusion_table(report), class_table(report, spacious), group_table(report, spacious)
    return [table for table in tables if table is not None]


def confusion_table(report: Report) -> Table | None:
    if report.problem != "binary" or (c := report.confusion) is None:
        return None
    rows = [["positive", amount(c.tp), amount(c.fn)], ["negative", amount(c.fp), amount(c.tn)]]
    return Table(["truth", "selected", "rejected"], rows, "Confusion")


def class_table(report: Report, spacious: bool) -> Table | None:
    if (table := report.classes) is None:
        return None
    names = ["precision", "recall", "f1", *report._by_class]
    chosen, footnote = np.arange(len(table.label)), ""
    if len(chosen) > MOST_CLASSES:
        chosen = np.lexsort((-table.support, table.recall))[: MOST_CLASSES // 2]
        footnote = (
            f"The {len(chosen)} of {len(table.label):,} classes with the lowest recall; "
            "report.classes has them all."
        )
    rows = [
        [
            label,
            amount(table.support[k]),
            *(number(getattr(table, name)[k], 3) for name in names),
        ]
        for k, label in zip(chosen, shown_apart(table.label[k] for k in chosen), strict=True)
    ]
    header = [METRICS["binary"][name].title if spacious else name for name in names]
    return Table(["class", "support", *header], rows, "By class", footnote)


def shown_groups(report: Report) -> dict[Any, Report]:
    """The groups that there is room for: the largest, in their own order."""
    sizes = {key: each.rows for key, each in report.groups.items()}
    largest = set(sorted(sizes, key=sizes.__getitem__, reverse=True)[:MOST_GROUPS])
    return {key: report.groups[key] for key in sizes if key in largest}


def group_metrics(report: Report) -> list[str]:
    return [name for name in BY_GROUP[report.problem] if name in report]


def group_table(report: Report, spacious: bool) -> Table | None:
    if not (groups := shown_groups(report)):
        return None
    names, notes = group_metrics(report), []
    rows: list[list[Cell | str]] = []
    for key, group in zip(shown_apart(groups), groups.values(), strict=True):
        cells = [_group_cell(group, name) for name in names]
        if cells and not spacious:
            cells[1:1] = [Cell(cells[0].detail)]
        rows.append([key + " *" * bool(group._summary.caution), f"{group.rows:,}", *cells])
    header = [title_of(report, name) if spacious else _SHORT.get(name, name) for name in names]
    if header and not spacious:
        header[1:1] = [f"{100 * report.level:g}% interval"]
    if any(group._summary.caution for group in groups.values()):
        notes.append("* Few rows, clusters, positives or negatives: intervals may be too narrow.")
    if len(groups) < len(report.groups):
        notes.append(
            f"The {len(groups)} largest of {len(report.groups):,} groups; "
            "report.groups has them all."
        )
    return Table(["group", "rows", *header], rows, "By group", "\n".join(notes))


def notes_of(report: Report) -> list[str]:
    """What is left out, then each remark on estimates once, with the metrics that it concerns."""
    remarks: dict[str, list[str]] = {}
    for name, each in report.items():
        if each.bounds is not None and each.bounds[0] != each.bounds[1]:
            text = f"the exact value lies from {each.bounds[0]:.6f} to {each.bounds[1]:.6f}"
            remarks.setdefault(text, []).append(name)
        if each.note:
            remarks.setdefault(each.note, []).append(name)
    if "calibration_error" in report:
        text = f'in {CALIBRATION_BINS} bins of equal weight, as with strategy="quantile"'
        remarks[text] = ["calibration_error"]
    return [*report.notes] + [
        f"{', '.join(names) if len(names) < 5 else f'{len(names)} metrics'}: {text}."
        for text, names in remarks.items()
    ]


def _reference(report: Report, each: Estimate) -> str:
    references = {
        "constant": each.baseline,
        "noise": each.noise,
        "ideal": METRICS[report.problem][each.metric].ideal,
    }
    return next((f"{word} {number(x)}" for word, x in references.items() if x is not None), "")


def _group_cell(group: Report, name: str) -> Cell:
    if name not in group:
        return Cell(number(math.nan))
    each = group[name]
    value = number(each.value, 3)
    if each.noise is None:
        return Cell(value, span(each.low, each.high, 3))
    noise = number(each.noise, 3)
    return Cell(value, f"noise {noise}", f"{value} (noise {noise})")
