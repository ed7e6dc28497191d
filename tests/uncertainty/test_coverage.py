"""A quick version of the simulation in bench/coverage.py."""

import runpy
from pathlib import Path

import pytest

SAMPLES = 400


@pytest.mark.parametrize("design", ["plain", "weighted", "clustered"])
def test_intervals_hold_the_exact_value(design):
    simulation = runpy.run_path(str(Path(__file__).parents[2] / "bench" / "coverage.py"))
    shares = simulation["coverage"](design, 2000, 0.3, SAMPLES)
    four_errors = 4 * (0.95 * 0.05 / SAMPLES) ** 0.5
    assert shares == pytest.approx(dict.fromkeys(simulation["METRICS"], 0.95), abs=four_errors)
