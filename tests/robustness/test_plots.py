"""Whatever result a call gives can be drawn, and odd options of a plot give a clear error."""

import inspect
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

import poprisk as pr
from robustness.calls import BINARY, CALLS, COSTS, Call
from robustness.contract import examples, outcome
from robustness.draws import one
from robustness.oddities import DAMAGE, VALUES, with_entry

Figure = pytest.importorskip("matplotlib.figure").Figure

DRAWN = (
    "reliability",
    "fit_calibrator",
    "gaussian_cal",
    "calibration_line",
    "group_cal",
    "compare",
)
SOURCES = {name: call for name, call in CALLS.items() if name.startswith((*DRAWN, "evaluate"))}
SOURCES |= {
    "confusion": Call(pr.confusion, ("probs", "class_probs")),
    "DiscretePopulation": Call(pr.DiscretePopulation, ("predicted", "logits")),
    "real DiscretePopulation": Call(partial(pr.DiscretePopulation, target="real"), ("mean",)),
    "sweep": Call(pr.sweep, BINARY),
}
# Damage that most calls accept, and that leaves little to draw.
DEGENERATE = {
    name: DAMAGE[name] for name in ("one row", "constant", "zeros", "ones", "huge", "tiny")
} | {str(value): partial(with_entry, position=3, value=value) for value in (np.inf, -np.inf, 0, 1)}


def plots_of(result):
    if isinstance(result, pr.Sweep):
        kinds = ("roc", "precision_recall", "decision")
        cost = partial(result.plot, kind="cost", costs=COSTS)
        return [cost, *(partial(result.plot, kind=kind) for kind in kinds)]
    return [getattr(result, name) for name in ("plot", "plot_pit") if hasattr(result, name)]


def drawn(plot, **options):
    """Limits and ticks are worked out, as they would be to show the picture."""
    figure = Figure()
    result = outcome(plot, **{"ax": figure.add_subplot()} | options)
    for ax in figure.axes:
        assert np.isfinite([ax.get_xlim(), ax.get_ylim()]).all()
        assert np.isfinite([*ax.get_xticks(), *ax.get_yticks()]).all()
    return result


@pytest.mark.parametrize("name", SOURCES)
@examples(6)
@given(st.data())
def test_degenerate_results_are_drawn(name, data):
    call, damage = SOURCES[name], one(data, DEGENERATE)
    arguments = call.arguments(one(data, call.problems))
    for key in arguments if damage == "one row" else [one(data, arguments)]:
        arguments[key] = DEGENERATE[damage](arguments[key])
    result = outcome(call.function, **arguments)
    if not isinstance(result, Exception):
        error = drawn(one(data, plots_of(result)))
        assert not isinstance(error, Exception) or isinstance(result, (pr.Sweep, pr.Report)), error


def test_a_sweep_without_rows_is_drawn():
    sweep = outcome(pr.sweep, [0, 1], probs=[0.25, 0.75], weights=[0, 0])
    assert drawn(sweep.plot, kind="decision").get_ylim()[1] > 1


def clean_result(name):
    if name == "MixturePopulation":
        return pr.MixturePopulation([norm(), norm(1)], 0.5)
    if name == "RegressionPopulation":
        return pr.RegressionPopulation(norm(), mean=np.sin, std=1)
    call = SOURCES[name]
    return call.function(**call.arguments(call.problems[0]))


@pytest.mark.parametrize("name", [*SOURCES, "MixturePopulation", "RegressionPopulation"])
@examples(4)
@given(st.data())
def test_odd_options_give_a_picture_or_a_clear_error(name, data):
    plot = one(data, plots_of(clean_result(name)))
    key = one(data, inspect.signature(plot).parameters)
    value = one(data, [value for value in VALUES if value is not None])
    result = drawn(plot, **{key: value})
    assert key != "ax" or isinstance(result, TypeError)


CROWD = 300
CROWDED = {
    "outputs": lambda: pr.gaussian_calibration(np.eye(CROWD), mean=0, std=1),
    "groups": lambda: pr.fit_calibrator(
        [0, 1] * CROWD,
        probs=[0.2, 0.7] * CROWD,
        method="isotonic",
        groups=np.arange(2 * CROWD) // 2,
    ),
    "classes along x": lambda: pr.DiscretePopulation(range(CROWD), range(CROWD), target="classes"),
    "classes by x": lambda: pr.DiscretePopulation(["a"] * CROWD, range(CROWD), target="classes"),
}


@pytest.mark.parametrize("name", CROWDED)
def test_a_crowd_of_curves_is_cut_short_and_says_so(name):
    for plot in plots_of(CROWDED[name]()):
        ax = drawn(plot)
        assert ax.get_title("right").startswith("The first 100 of 300")
        assert len(ax.lines) + len(ax.patches) in (100, 101)  # with the reference line
