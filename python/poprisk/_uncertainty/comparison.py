"""Models on the same rows, ranked, with their paired differences."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from poprisk._inputs.labels import listing
from poprisk._names import ON_AXIS, shown, shown_apart
from poprisk._results import Result
from poprisk._types import Array
from poprisk._uncertainty.formatting import Table, in_notebook, number, span, strict_json
from poprisk._uncertainty.intervals import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Comparison(Result):
    """A table of models, best first. A difference is the model's value less the first one's.

    `adjusted_pvalue` is Holm's over all pairs, since which model comes first depends on the rows.
    `comparison[name]` is a model's own estimate.
    """

    model: list[Any]
    value: Array
    low: Array
    high: Array
    stderr: Array
    difference_from_best: Array
    difference_low: Array
    difference_high: Array
    pvalue: Array
    adjusted_pvalue: Array
    _fields = (
        "model",
        "value",
        "low",
        "high",
        "stderr",
        "difference_from_best",
        "difference_low",
        "difference_high",
        "pvalue",
        "adjusted_pvalue",
    )

    metric: str
    level: float
    notes: tuple[str, ...]
    _estimates: list[Estimate]
    _pairs: dict[str, Array]  # fields of the difference of each row's model and each column's
    _note: str | None  # on every difference

    @property
    def best(self) -> Any:
        """The name of the first model."""
        return self.model[0]

    def __getitem__(self, name: Any) -> Estimate:
        return self._estimates[self._position(name, KeyError)]

    def difference(self, first: Any, second: Any) -> Estimate:
        """`first` minus `second`, paired, with `pvalue` and `adjusted_pvalue`."""
        pair = self._position(first), self._position(second)
        return Estimate(
            metric=self.metric,
            level=self.level,
            method=self._estimates[0].method,
            note=self._note,
            **{name: matrix.item(pair) for name, matrix in self._pairs.items()},
        )

    def covariance(self, first: Any, second: Any) -> float:
        """The covariance of two models' values."""
        gap = self.difference(first, second)
        return (self[first].stderr ** 2 + self[second].stderr ** 2 - gap.stderr**2) / 2

    def to_json(self, indent: int | None = None) -> str:
        """Strict JSON: null stands for NaN, and "inf" for infinity."""
        about = {"metric": self.metric, "level": self.level, "notes": self.notes}
        data = {"format": "poprisk.comparison", "version": 1, **about, "table": self.to_dict()}
        return strict_json(data, indent)

    def plot(self, ax: Axes | None = None, *, differences: bool = True) -> Axes:
        """A forest plot of the paired differences from the best model, or else of the values."""
        from poprisk._plots.forest import draw_forest

        # A value that is not finite has no mark, so its name says it.
        names = [
            name + ("" if math.isfinite(value) else f" ({number(value)})")
            for name, value in zip(shown_apart(self.model, ON_AXIS), self.value, strict=True)
        ]
        interval = f"with {100 * self.level:g}% intervals"
        if not differences:
            label = f"{self.metric}, {interval}"
            return draw_forest(ax, names, self.value, self.low, self.high, label, None)
        ends = self.difference_low, self.difference_high
        label = f"{self.metric} less that of {names[0]},\n{interval}"
        return draw_forest(ax, names, self.difference_from_best, *ends, label, 0.0)

    def __repr__(self) -> str:
        return self._table().to_text()

    def _repr_html_(self) -> str:
        return in_notebook(self._table().to_html())

    def _position(self, name: Any, error: type[Exception] = ValueError) -> int:
        if name not in self.model:
            raise error(f"{name!r} is not one of the models; choose from {listing(self.model, 10)}")
        return self.model.index(name)

    def _table(self) -> Table:
        interval = f"{100 * self.level:g}% interval"
        rows = []
        for k, (name, own) in enumerate(zip(shown_apart(self.model), self._estimates, strict=True)):
            ends = span(own.low, own.high) if own.noise is None else f"noise {number(own.noise)}"
            paired = [
                number(self.difference_from_best[k]),
                span(self.difference_low[k], self.difference_high[k]),
                _probability(self.adjusted_pvalue[k]),
            ]
            rows.append([name, number(own.value), ends, *(paired if k else [""] * 3)])
        header = ["model", shown(self.metric), interval, "vs first", interval, "p (Holm)"]
        return Table(header, rows, footnote="\n".join(self.notes))


def _probability(pvalue: float) -> str:
    if math.isnan(pvalue):
        return ""
    return "<0.0001" if pvalue < 1e-4 else f"{pvalue:.4f}"
