"""A state as `evaluate`'s report."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from poprisk._inputs.labels import listing
from poprisk._reports.build import report_of
from poprisk._streaming.runs import auc_bounds, merged
from poprisk._streaming.settings import LIGHTEST, Settings
from poprisk._streaming.state import Part, State, binning_of
from poprisk._uncertainty.steps import Steps
from poprisk._uncertainty.summary import Summary
from poprisk._undefined import warn_user

if TYPE_CHECKING:
    from poprisk._reports import Report


def report_from(state: State, settings: Settings, level: float) -> Report:
    keys = list(state.groups)
    with suppress(TypeError):
        keys = sorted(keys, key=_missing_last)
    whole = _summary_of(state.whole, state, settings)
    groups = {key: _summary_of(state.groups[key], state, settings) for key in keys}
    if _is_too_light(whole):
        raise ValueError(
            f"weights average under {LIGHTEST:g}, too little for their squares to be summed; "
            "multiply all of them by one constant, which changes no rate"
        )
    if light := [key for key, summary in groups.items() if _is_too_light(summary)]:
        warn_user(
            f"weights average under {LIGHTEST:g} in the groups {listing(light)}, too little for "
            "their squares to be summed, so the intervals there are wrong",
            UserWarning,
        )
    if settings.auc_tolerance is not None:
        _warn_if_loose([whole, *groups.values()], settings.auc_tolerance)
    return report_of(whole, groups=groups if state.form.grouped else None, level=level)


def _is_too_light(summary: Summary) -> bool:
    return summary.totals["weight"] < LIGHTEST * summary.count


def _missing_last(key: Any) -> Any:
    return tuple(map(_missing_last, key)) if isinstance(key, tuple) else (key is None, key)


def _summary_of(part: Part, state: State, settings: Settings) -> Summary:
    task, classes, _, clustered = state.form
    steps = bounds = None
    notes: tuple[str, ...] = ()
    if task.problem == "binary" or task.kind in ("probs", "logits"):
        run = merged(part.runs, binning_of(state.form, settings.capacity))
        steps = Steps(run.scores, *run.masses)
        if task.problem == "binary" and settings.auc_tolerance is not None:
            bounds = auc_bounds(run)
        if run.level:
            notes = (
                f"Scores were pooled into {run.size:,} bins, so ranking and calibration are "
                "approximate. Losses and counts are exact.",
            )
    return Summary(
        task,
        part.sums,
        steps,
        clustered=clustered,
        class_names=None if classes is None else list(classes),
        dtype=state.dtype,
        bounds=None if bounds is None else {"roc_auc": bounds},
        notes=notes,
    )


def _warn_if_loose(summaries: list[Summary], tolerance: float) -> None:
    pairs = [summary.bounds["roc_auc"] for summary in summaries if summary.bounds]
    widest = max((high - low for low, high in pairs), default=0.0)
    if widest > tolerance:
        warn_user(
            f"the bounds of ROC AUC are {widest:.2g} apart, more than auc_tolerance={tolerance:g}, "
            "because many scores crowd into few bins. They still hold; a smaller auc_tolerance, "
            "or exact=True, narrows them",
            UserWarning,
        )
