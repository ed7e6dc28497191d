"""A population given as a table."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from poprisk._inputs.alignment import check_indexes
from poprisk._inputs.containers import as_array
from poprisk._inputs.groups import group_sums
from poprisk._inputs.options import check_choice
from poprisk._inputs.precision import widened
from poprisk._names import shown_apart
from poprisk._populations.containers import as_rows, columns_of, row_text, take
from poprisk._populations.described import require_support
from poprisk._populations.laws import Classes, ClassLaw, Law, RowLaw, class_law
from poprisk._populations.outcomes import class_codes, plain_binary, present_rows, real_values
from poprisk._populations.points import Points
from poprisk._populations.population import Population
from poprisk._populations.predictions import check_callable, truths
from poprisk._populations.support import Support, number_rows, support_of
from poprisk._results import brief, frozen
from poprisk._types import Array, ArrayLike, Label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CELLS = 2**28


class DiscretePopulation(Population):
    """These rows, taken as the whole population: nothing is estimated, and nothing generalises.

    Where most values of x occur once, the Bayes risk is near 0 and says little about new data.
    `x` is a column or a table. Numbers in `y` other than {0, 1} or {-1, 1} need `target`.

    >>> pop = pr.DiscretePopulation(["a", "a", "b", "b"], [0, 1, 1, 1])
    >>> pop.posterior(["a", "b"]), pop.bayes_risk("zero_one")
    (array([0.5, 1. ]), 0.25)
    """

    _measure: Points
    _rows: Array  # how many each value of x has

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        weights: ArrayLike = None,
        target: Literal["classes", "real"] | None = None,
        classes: ArrayLike = None,
        pos_label: Label | None = None,
        ignore_index: Label | None = None,
    ) -> None:
        check_choice(target, "target", ("classes", "real", None))
        check_indexes(x=x, y=y, weights=weights)
        table = as_rows(x)
        codes, first = number_rows(table)
        rows = present_rows(y, weights, ignore_index, len(codes))
        if rows.kept is not None:
            codes = codes[rows.kept]
        labelled = classes is not None or pos_label is not None
        named: Classes | None = None
        if target == "real":
            if labelled:
                raise TypeError('classes= and pos_label= are for target="classes"')
            outcomes = real_values(rows)
            sums = group_sums(codes, len(first), outcomes, weights=rows.weights)
        else:
            guessed = target is None and not labelled and rows.labels.names is None
            coded = plain_binary(rows) if guessed else class_codes(rows, classes, pos_label)
            if coded is None:
                real_values(rows)
                raise ValueError(
                    'y holds numbers that are not binary; pass target="classes" or target="real"'
                )
            outcomes, named = coded
            sums = _class_sums(codes, len(first), outcomes, len(named.labels), rows.weights)
        with np.errstate(over="ignore", invalid="ignore"):
            sizes, total = sums[:, 0] if named is None else sums.sum(1), sums.sum()
        counts = sizes if weights is None else group_sums(codes, len(first))[:, 0]
        occurs = np.flatnonzero(counts)
        support, ranks = support_of(take(table, first[occurs]))
        if ranks.min() < 0:
            row = rows.given_row(np.isin(codes, occurs[ranks < 0]).argmax())
            raise ValueError(
                f"x is missing at row {row}; fill it with a value of its own, or drop the row"
            )
        if not np.isfinite(total):
            raise ValueError("the weighted sums overflow; scale weights or y down")
        positions = np.full(len(first), -1, np.int32)
        positions[occurs] = ranks
        sums = np.stack([np.bincount(ranks, column) for column in sums[occurs].T], 1)
        mass = sums[:, 0] if named is None else sums.sum(1)
        law: Law
        if named is None:
            law = RowLaw(sums[:, 1] / mass, outcomes, rows.weights, codes, positions)
        else:
            law = ClassLaw(sums / mass[:, None], named)
        example = np.empty(len(mass), np.intp)
        example[ranks] = first[occurs]
        super().__init__(
            _classes=named,
            _measure=Points(take(table, example), mass / mass.sum(), law, negligible=0),
            _rows=np.bincount(ranks, counts[occurs]),
            _support=support,
        )

    @cached_property
    def _support(self) -> Support:
        return support_of(self._measure.values)[0]

    @property
    def support(self) -> Any:
        """The distinct values of x, ascending, in the kind of container that was given."""
        return self._measure.x

    @property
    def masses(self) -> Array:
        """`P(x)` for each value of the support."""
        return frozen(self._measure.mass.view())

    def to_dict(self) -> dict[str, Any]:
        """A table with a row for each value of x: its columns, its mass and what y is there."""
        columns = columns_of(self.support).items()
        table = {"x" if name is None else f"x[{name}]": as_array(c, "x") for name, c in columns}
        law = self._measure.law
        table["mass"] = self.masses
        if not isinstance(law, ClassLaw):
            return table | {"mean": law.mean.copy(), "std": np.sqrt(law.var)}
        return table | {f"P({c})": p for c, p in zip(self.classes, law.probs.T.copy(), strict=True)}

    def __repr__(self) -> str:
        rows, single = int(self._rows.sum()), np.count_nonzero(self._rows == 1)
        y = "real y" if self._classes is None else f"base rates {brief(self.base_rates)}"
        text = f"{rows:,} rows as the whole population, {len(self._rows):,} distinct x, {y}"
        if 2 * single > len(self._rows):
            text += f"; {single:,} x occur once, so the Bayes risk says little about new data"
        return f"DiscretePopulation({text})"

    def _values(self, x: ArrayLike) -> Any:
        return as_rows(x)

    def _law_at(self, x: Any) -> Law:
        ranks = self._support.find(x)
        require_support(ranks >= 0, x)
        return self._measure.law.take(ranks)

    def _derived(self, points: Points, kept: Array) -> Self:
        other = object.__new__(type(self))
        other.__dict__.update(
            _classes=self._classes, _measure=points.subset(kept), _rows=self._rows[kept]
        )
        return other

    def where(self, condition: Callable[[Any], Any]) -> Self:
        """The rows whose x satisfies `condition`, which is called on the support."""
        check_callable(condition, "condition")
        return self._derived(self._measure, truths(condition, self.support))

    def _reweighted(self, rates: Array) -> Self:
        points, law = self._measure, class_law(self._measure.law, "with_base_rates")
        joint = law.probs * self._factors(rates)
        total = joint.sum(1)
        law = ClassLaw(joint / np.where(total > 0, total, 1)[:, None], law.classes)
        return self._derived(
            Points(points.values, points.mass * total, law, negligible=0), total > 0
        )

    def _draw(self, count: int, rng: np.random.Generator) -> tuple[Any, Array]:
        points, law = self._measure, self._measure.law
        if isinstance(law, RowLaw):
            at, y, weights = law.rows
            row = rng.choice(len(y), count, p=None if weights is None else weights / weights.sum())
            return take(points.values, at[row]), y[row]
        law = class_law(law, "sample")
        joint = law.probs * points.mass[:, None]
        at, column = np.divmod(rng.choice(joint.size, count, p=joint.ravel()), joint.shape[1])
        return take(points.values, at), law.classes.array[column]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw `P(y | x)` or `E[y | x]`: along one numeric x, else for the 30 commonest values."""
        from poprisk._plots import populations

        points, law = self._measure, self._measure.law
        if not isinstance(law, ClassLaw):
            curves, names = law.mean[:, None], None
        else:
            first = 1 if law.is_binary else 0
            curves, names = law.probs[:, first:], self.classes[first:]
        (name, column), *others = columns_of(points.values).items()
        values = widened(as_array(column, "x"))
        if not others and values.dtype.kind in "iufM":
            name = getattr(column, "name", name) or "x"
            return populations.draw_conditional(ax, values, curves, names, name)
        shown = np.sort(np.argsort(-points.mass, kind="stable")[:30])
        ticks = shown_apart(row_text(points.values, row).removeprefix("x = ") for row in shown)
        return populations.draw_categories(ax, ticks, curves[shown], names, len(curves))


def _class_sums(
    codes: Array, count: int, columns: Array, classes: int, weights: Array | None
) -> Array:
    """The weight of each class at each code."""
    if count * classes > MAX_CELLS:
        raise ValueError(
            f"{count:,} values of x by {classes:,} classes is more than {MAX_CELLS:,} cells; "
            'if y is a quantity, pass target="real"'
        )
    cells = codes * np.int32(classes)
    cells += columns
    return group_sums(cells, count * classes, weights=weights).reshape(count, classes)
