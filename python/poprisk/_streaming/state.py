"""What an accumulator knows. States never change, so they are shared freely and replaced whole."""

from typing import Any, NamedTuple

from poprisk._streaming.label_pairs import LabelPair, joined
from poprisk._streaming.runs import Binning, Run, absorbed, check_mergeable
from poprisk._types import Array
from poprisk._uncertainty.rows import MAX_GROUPS, Rows, Task, split_rows
from poprisk._uncertainty.steps import steps_of
from poprisk._uncertainty.summary import add_sums, sums_of


class Part(NamedTuple):
    """The sums and the ranking of all rows, or of one group's."""

    sums: Array
    runs: tuple[Run, ...]

    @property
    def nbytes(self) -> int:
        return self.sums.nbytes + sum(run.nbytes for run in self.runs)


class Form(NamedTuple):
    """What all batches must have in common."""

    task: Task
    classes: tuple[Any, ...] | None
    grouped: bool
    clustered: bool


class State(NamedTuple):
    form: Form
    dtype: str  # of the scores, which decides how thresholds are rounded
    whole: Part
    groups: dict[Any, Part]
    labels: LabelPair = ()

    @property
    def parts(self) -> list[Part]:
        return [self.whole, *self.groups.values()]


def _form_of(rows: Rows) -> Form:
    classes = None if rows.class_names is None else tuple(rows.class_names)
    return Form(rows.task, classes, rows.groups is not None, rows.clusters is not None)


def state_of(rows: Rows, capacity: int) -> State:
    form = _form_of(rows)
    binning = binning_of(form, capacity)
    if rows.scores is not None:
        check_mergeable(rows.scores, form.task.kind)
    parts = {key: _part_of(group, binning) for key, group in split_rows(rows).items()}
    return State(form, rows.dtype, _part_of(rows, binning), parts)


def binning_of(form: Form, capacity: int) -> Binning:
    return Binning(capacity, form.task.problem == "binary" and form.task.kind == "logits")


def _part_of(rows: Rows, binning: Binning) -> Part:
    if rows.scores is None or rows.outcomes is None or not rows.count:
        return Part(sums_of(rows), ())
    scores, *masses = steps_of(rows.scores, rows.outcomes, rows.weights)
    run = Run(scores, tuple(mass for mass in masses if mass is not None))
    return Part(sums_of(rows), absorbed((), run, binning))


def combined(a: State | None, b: State | None, capacity: int) -> State | None:
    """The state of both sets of rows."""
    if a is None or b is None:
        return a or b
    _check_alike(a.form, b.form)
    labels = joined(a.labels, b.labels)
    binning = binning_of(a.form, capacity)

    def add(first: Part, second: Part) -> Part:
        runs = first.runs
        for run in second.runs:
            runs = absorbed(runs, run, binning)
        return Part(add_sums(a.form.task, first.sums, second.sums), runs)

    groups = a.groups | b.groups
    if len(groups) > MAX_GROUPS:
        raise ValueError(f"there are more than {MAX_GROUPS:,} groups; combine the rare ones")
    groups |= {key: add(a.groups[key], part) for key, part in b.groups.items() if key in a.groups}
    dtype = a.dtype if a.dtype == b.dtype else "float64"
    return State(a.form, dtype, add(a.whole, b.whole), groups, labels)


def _check_alike(a: Form, b: Form) -> None:
    if a == b:
        return
    first, second = (
        {
            "the problem": form.task.problem,
            "the kind of predictions": form.task.kind,
            "the number of classes": form.task.width,
            "classes=": form.classes,
            "groups=": "given" if form.grouped else None,
            "clusters=": "given" if form.clustered else None,
            "the list of sums": form.task.columns,
            "the threshold": form.task.threshold,
        }
        for form in (a, b)
    )
    name = next(name for name in first if first[name] != second[name])
    raise ValueError(
        f"these rows cannot join the earlier ones: {name} was {first[name]!r} and is now "
        f"{second[name]!r}. Pass the same arguments with every batch, or use two accumulators"
    )
