"""Checks and times one case. What goes wrong is recorded, and does not end the run."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..peers.agreement import require_agreement
from ..peers.case import Array, Call, Case, Contest, as_side
from ..peers.floor import floor_calls
from ..peers.speed import SpeedResult
from ..peers.timing import Pace, median_seconds, take_turn
from .draw import Draw
from .jobs import JOBS
from .match import Match, widened

QUICK = Pace(rounds=2, turn_seconds=0.004, slow_seconds=0.03, very_slow_seconds=0.2)
# A peer's first call this long is its only one, unless the case is so small that it was imports.
ONCE_SECONDS, ONCE_MIN_VALUES = 0.25, 10**6


@dataclass
class Outcome:
    draw: Draw
    agreeing: dict[str, float] = field(default_factory=dict)  # The seconds of each first call.
    problems: list[str] = field(default_factory=list)
    speed: SpeedResult | None = None


def run_case(draw: Draw, pace: Pace | None) -> Outcome:
    """Times nothing without a `pace`."""
    outcome = Outcome(draw)
    try:
        contest = _vetted(JOBS[draw.job].match(draw), outcome)
        if pace and contest.peers:
            outcome.speed = _timed(contest, outcome, pace)
    except Exception as error:
        outcome.problems.append(_describe("poprisk or the set-up", error))
    return outcome


def loop_case(draw: Draw, seconds: float) -> None:
    call = as_side(JOBS[draw.job].match(draw).ours).call
    print(f"looping  {draw.id} {draw.description}", flush=True)
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or not calls:
        call()
        calls += 1
    print(f"{calls:,} calls, {1e3 * elapsed / calls:.4g} ms each")


def _vetted(match: Match, outcome: Outcome) -> Contest:
    """The contest with those peers that run and agree."""
    ours = as_side(match.ours)
    expected = _as_arrays(ours.unpack(ours.call()))
    peers: dict[str, Call] = {}
    for name, prepare in match.peers.items():
        if prepare is None:
            continue
        try:
            side = as_side(prepare())
            start = time.perf_counter()
            result = side.call()
            seconds = time.perf_counter() - start
            require_agreement(name, expected, _as_arrays(side.unpack(result)), match.tolerance)
        except KeyboardInterrupt, SystemExit:
            raise
        except BaseException as error:  # A panic in a peer written in Rust is no Exception.
            outcome.problems.append(_describe(name, error))
        else:
            peers[name], outcome.agreeing[name] = side.call, seconds
    reads = [column.array for column in match.columns]
    allocates = [] if match.overwrites else [part for part in expected if part.ndim]
    return Contest(ours.call, peers, reads, match.overwrites, allocates)


def _timed(contest: Contest, outcome: Outcome, pace: Pace) -> SpeedResult:
    draw, first = outcome.draw, outcome.agreeing
    hurried = pace is QUICK and draw.values * draw.slowness >= ONCE_MIN_VALUES
    once = {name for name in first if hurried and first[name] > ONCE_SECONDS}
    peers = {name: as_side(peer).call for name, peer in contest.peers.items() if name not in once}
    seconds = first | median_seconds({"poprisk": as_side(contest.ours).call}, peers, first, pace)
    our_seconds = seconds.pop("poprisk")
    # Results outlive their case, so they must not hold on to its arrays.
    case = Case(draw.id, draw.shape, lambda: _vetted(JOBS[draw.job].match(draw), Outcome(draw)))
    speed = SpeedResult(case, our_seconds, seconds, None)
    if pace is QUICK and speed.met_by_ratio:
        return speed
    # Twice, since the first turn of a floor also starts its threads.
    floors = [take_turn(call, pace) for call in [*floor_calls(contest).values()] * 2]
    return replace(speed, floor_seconds=min(floors, default=None))


def _as_arrays(result: Any) -> list[Array]:
    parts = result if isinstance(result, tuple | list) else [result]
    return [widened(np.asarray(_untracked(part))) for part in parts]


def _untracked(part: Any) -> Any:
    if not hasattr(part, "detach"):
        return part
    return part.detach().float() if part.itemsize == 2 else part.detach()


def _describe(side: str, error: BaseException) -> str:
    return f"{side}: {type(error).__name__}: {' '.join(str(error).split())[:300]}"
