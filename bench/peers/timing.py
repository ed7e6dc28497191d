"""Median times of calls that take turns on the same cores."""

import statistics
import time
import timeit
from collections.abc import Mapping
from dataclasses import dataclass

from .case import Call

IDLE_SECONDS = 0.025  # Longer than OpenMP's workers spin after a call.
BATCH_SECONDS = 0.001  # Shorter calls are timed in batches, to hide the cost of the clock.
OUTCLASSED_RATIO = 2.5  # A peer this far behind the best will not become the best.


@dataclass(frozen=True)
class Pace:
    rounds: int = 5
    turn_seconds: float = 0.015
    slow_seconds: float = 0.4  # A peer's call this long varies little, and gets two runs.
    very_slow_seconds: float = 2.0  # More than the imports and set-up of a first call can explain.


THOROUGH = Pace()


def median_seconds(
    ours: Mapping[str, Call],
    peers: Mapping[str, Call],
    first_seconds: Mapping[str, float],
    pace: Pace = THOROUGH,
) -> dict[str, float]:
    """Times `ours` in every round, and each of `peers` for as long as it might be the fastest.

    `first_seconds` holds the time of each peer's first call. That one is cold, so it stands in for
    a measurement only if the peer is both very slow and outclassed.
    """
    calls = {**ours, **peers}
    samples: dict[str, list[float]] = {name: [] for name in calls}

    def estimate(name: str) -> float:
        return statistics.median(samples[name]) if samples[name] else first_seconds[name]

    def turns_deserved(peer: str) -> int:
        seconds = estimate(peer)
        if seconds <= OUTCLASSED_RATIO * min(map(estimate, peers)):
            return 2 if seconds > pace.slow_seconds else pace.rounds
        if seconds > pace.very_slow_seconds:
            return 0
        return 1 if seconds > pace.turn_seconds else 2

    for _ in range(pace.rounds):
        for name, call in calls.items():
            if name in ours or len(samples[name]) < turns_deserved(name):
                samples[name].append(take_turn(call, pace))
    return {name: estimate(name) for name in calls}


def take_turn(call: Call, pace: Pace = THOROUGH) -> float:
    """Seconds per call, once the threads of whatever ran before have gone idle."""
    timer = timeit.Timer(call)
    time.sleep(IDLE_SECONDS)
    waking_seconds = timer.timeit(1)
    if waking_seconds > pace.turn_seconds:  # Waking threads and caches is lost in a call this long.
        return waking_seconds
    batch = max(1, int(BATCH_SECONDS / timer.timeit(1)))
    samples: list[float] = []
    deadline = time.perf_counter() + pace.turn_seconds
    while not samples or time.perf_counter() < deadline:
        samples.append(timer.timeit(batch) / batch)
    return statistics.median(samples)
