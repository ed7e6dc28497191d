"""How often the calibration tests raise a false alarm, and how often a true one.

Run `python -m bench.calibration_size`. The test suite runs the same scenarios fewer times.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

import poprisk as pr

LEVEL = 0.05
ROWS = 2000


class Scenario(NamedTuple):
    name: str
    rejects: Callable[[Generator], bool]
    low: float
    high: float


def independent(rng: Generator, values: int = 0, weight_spread: float = 0) -> bool:
    probs = rng.random(ROWS)
    if values:
        probs = (np.floor(probs * values) + 0.5) / values
    weights = rng.lognormal(0, weight_spread, ROWS) if weight_spread else None
    y = rng.random(ROWS) < probs
    return pr.calibration_test(y, probs=probs, weights=weights).pvalue <= LEVEL


def clustered(rng: Generator, correlation: float, named: bool = True) -> bool:
    """200 clusters. At correlation 1 a cluster is one forecast, repeated."""
    clusters = np.arange(ROWS) // 10
    probs = rng.random(200)[clusters] if correlation == 1 else rng.random(ROWS)
    shared, own = rng.standard_normal(200)[clusters], rng.standard_normal(ROWS)
    y = ndtr(correlation**0.5 * shared + (1 - correlation) ** 0.5 * own) < probs
    return pr.calibration_test(y, probs=probs, clusters=clusters if named else None).pvalue <= LEVEL


def races(rng: Generator) -> bool:
    """200 races, each forecast five times for both candidates, so that differences cancel."""
    chances = rng.random(200)
    won = rng.random(200) < chances
    y, probs = np.r_[won, ~won].repeat(5), np.r_[chances, 1 - chances].repeat(5)
    return pr.calibration_test(y, probs=probs, clusters=np.arange(ROWS) // 5 % 200).pvalue <= LEVEL


def small_groups(rng: Generator, rate: float, weight_spread: float = 0, repeats: int = 1) -> bool:
    probs = rng.beta(2, 2 / rate - 2, ROWS // repeats)
    y = rng.random(len(probs)) < probs
    table = pr.group_calibration(
        y.repeat(repeats),
        probs=probs.repeat(repeats),
        groups=np.arange(ROWS) // 40,
        weights=rng.lognormal(0, weight_spread, ROWS) if weight_spread else None,
        clusters=np.arange(ROWS) // repeats if repeats > 1 else None,
    )
    return bool(table.pvalue[0] <= LEVEL)


def opposite_groups(rng: Generator) -> bool:
    """Pooled, these rows are calibrated. Both groups must be flagged."""
    probs, groups = rng.uniform(0.1, 0.9, ROWS), np.arange(ROWS) % 2
    y = rng.random(ROWS) < probs + np.where(groups, 0.1, -0.1)
    return bool((pr.group_calibration(y, probs=probs, groups=groups).pvalue <= LEVEL).all())


SCENARIOS = [
    Scenario("distinct forecasts", independent, 0.03, 0.07),
    Scenario("log-normal weights", partial(independent, weight_spread=1), 0.03, 0.07),
    Scenario("10 distinct forecasts", partial(independent, values=10), 0.03, 0.07),
    Scenario("2 distinct forecasts", partial(independent, values=2), 0.03, 0.07),
    Scenario("5 distinct, weighted", partial(independent, values=5, weight_spread=1), 0.03, 0.07),
    Scenario("200 clusters of repeats", partial(clustered, correlation=1), 0, 0.07),
    Scenario("200 correlated clusters", partial(clustered, correlation=0.5), 0, 0.07),
    Scenario("200 two-way races", races, 0, 0.07),
    Scenario("repeats, clusters not named", partial(clustered, correlation=1, named=False), 0.5, 1),
    Scenario("50 groups of 40", partial(small_groups, rate=0.5), 0, 0.07),
    Scenario("50 groups, 2% base rate", partial(small_groups, rate=0.02), 0, 0.07),
    Scenario("50 groups, 2%, weighted", partial(small_groups, rate=0.02, weight_spread=1), 0, 0.07),
    Scenario("50 groups, 10%, clustered", partial(small_groups, rate=0.1, repeats=5), 0, 0.07),
    Scenario("2 groups off by 0.1", opposite_groups, 0.95, 1),
]


def rejection_rate(scenario: Scenario, runs: int) -> float:
    rng = np.random.default_rng(0)
    return sum(scenario.rejects(rng) for _ in range(runs)) / runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    runs = parser.parse_args().runs
    missed = []
    for scenario in SCENARIOS:
        rate = rejection_rate(scenario, runs)
        print(f"{scenario.name:30} {rate:7.2%}   wanted {scenario.low:.0%} to {scenario.high:.0%}")
        if not scenario.low <= rate <= scenario.high:
            missed.append(scenario.name)
    if missed:
        raise SystemExit(f"outside the wanted range: {', '.join(missed)}")


if __name__ == "__main__":
    main()
