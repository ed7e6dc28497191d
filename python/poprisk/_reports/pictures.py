"""The panels of a report's figure."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from poprisk._calibration.diagram import reliability_of
from poprisk._calibration.gaussian import gaussian_calibration_of
from poprisk._names import ON_AXIS, shown_apart
from poprisk._plots.confusion import draw_matrix
from poprisk._plots.forest import draw_forest, draw_histogram
from poprisk._plots.panels import Figure, draw_panels, upright_labels
from poprisk._plots.style import Axes
from poprisk._reports import layout
from poprisk._reports.contents import CALIBRATION_BINS
from poprisk._undefined import hushed

if TYPE_CHECKING:
    from poprisk._reports.report import Report

Panels = dict[str, Callable[[Axes], object]]


def figure_of(report: Report, ax: Axes | None) -> Figure:
    if not (panels := panels_of(report)):
        raise ValueError(f"this report has nothing to draw. {' '.join(report.notes)}".strip())
    with hushed():
        return draw_panels(ax, panels, layout.headline(report))


def panels_of(report: Report) -> Panels:
    """What draws each panel, by its title."""
    summary, panels = report._summary, Panels()
    if not summary.count:
        return panels
    sweep = report.sweep
    if sweep is not None and sweep.positives and sweep.negatives:
        panels["ROC curve"] = partial(sweep.plot, kind="roc")
        panels["Precision and recall"] = partial(sweep.plot, kind="precision_recall")
    if "calibration_error" in report:
        title = "Reliability" + " of the top label" * (report.problem == "multiclass")
        panels[title] = partial(_reliability, report)
    if report.classes is not None:
        if len(report.classes.label) <= layout.MOST_CLASSES:
            if len(report.classes.label) > 2:
                panels["Confusion"] = partial(_confusion, report)
        else:
            recalls = report.classes.recall
            panels["Recall by class"] = partial(
                draw_histogram,
                shares=recalls[~np.isnan(recalls)],
                xlabel="Recall",
                ylabel="Classes",
            )
    if "z_square" in summary.totals:
        calibration = gaussian_calibration_of(summary.tail[None, 2:])
        panels["Coverage"] = calibration.plot
        panels["Where outcomes fall in their forecasts"] = calibration.plot_pit
    if report.groups:
        names = layout.group_metrics(report)
        gaps = [name for name in names if name in ("fpr", "observed_over_expected", "std_scale")]
        for name in names[:1] + gaps:
            title = f"{layout.title_of(report, name)} by group"
            panels[title] = partial(_by_group, report, name)
    return panels


def _reliability(report: Report, ax: Axes) -> None:
    summary = report._summary
    # A band for independent rows would be too narrow for clusters.
    level = None if summary.clustered else report.level
    reliability_of(
        summary.ranked.forecasts,
        method="binned",
        bins=CALIBRATION_BINS,
        strategy="quantile",
        level=level,
    ).plot(ax)


def _confusion(report: Report, ax: Axes) -> None:
    names = shown_apart(report.confusion.classes, ON_AXIS)
    draw_matrix(ax, report.confusion.matrix, names, None)
    upright_labels(ax)


def _by_group(report: Report, name: str, ax: Axes) -> None:
    groups = {key: each[name] for key, each in layout.shown_groups(report).items() if name in each}
    ends = np.array([(each.value, each.low, each.high) for each in groups.values()]).reshape(-1, 3)
    label = f"With {100 * report.level:g}% intervals; dashed: all rows"
    values, lows, highs = ends.T
    draw_forest(ax, shown_apart(groups, ON_AXIS), values, lows, highs, label, report[name].value)
